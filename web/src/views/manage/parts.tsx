import { useRef, useState } from "preact/hooks";
import type { Role, User } from "../../session";
import { Dialog } from "../../ui/dialog";

const ROLES: Record<Role, string> = {
  reader: "Reads projects and their history.",
  translator: "Also edits translations, in their languages.",
  editor: "Also changes files and strings, and creates projects.",
  owner: "Also manages members, everyone's tokens and settings.",
};
const RANKED = Object.keys(ROLES) as Role[];

/** For the whole workspace, which a token for one project is not. */
export const actsAs = (user: User, role: Role) =>
  !user.project && RANKED.indexOf(user.role) >= RANKED.indexOf(role);

/** The fields `role` and, for a translator, `languages`. */
export function RoleFields(props: { role?: Role; highest: Role; languages?: string[] }) {
  const [role, setRole] = useState(props.role ?? "editor");
  return (
    <>
      <label class="field">
        Role
        <select name="role" value={role} onChange={(event) => setRole(event.currentTarget.value as Role)}>
          {RANKED.slice(0, RANKED.indexOf(props.highest) + 1).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <small>{ROLES[role]}</small>
      </label>
      {role === "translator" && (
        <label class="field">
          Languages
          <input name="languages" required placeholder="fr, de" defaultValue={props.languages?.join(", ")} />
        </label>
      )}
    </>
  );
}

export interface Secret {
  title: string;
  label: string;
  value: string;
  advice: string;
}

export function SecretDialog({ title, label, value, advice, onClose }: Secret & { onClose(): void }) {
  const field = useRef<HTMLInputElement>(null);
  const [isCopied, setCopied] = useState(false);
  function copy() {
    field.current?.select();
    setCopied(document.execCommand("copy")); // `navigator.clipboard` is missing on a LAN's plain HTTP
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <label class="field">
        {label}
        <input ref={field} class="secret" readOnly value={value} onFocus={() => field.current?.select()} />
      </label>
      <p class="muted">{advice}</p>
      <div class="actions">
        <button type="button" aria-live="polite" onClick={copy}>
          {isCopied ? "Copied" : "Copy"}
        </button>
        <button type="button" class="primary" onClick={onClose}>
          Done
        </button>
      </div>
    </Dialog>
  );
}
