import { useState } from "preact/hooks";
import { api } from "../../api";
import type { Role, ViewProps } from "../../session";
import { Loaded, useLoad } from "../../ui/load";
import { type Fields, FormDialog } from "../common/action";
import { day, listed } from "../common/format";
import { Heading } from "../common/heading";
import { RoleFields, type Secret, SecretDialog } from "./parts";

interface Token {
  id: string;
  kind: "token" | "login" | "invitation";
  name: string;
  user: string;
  role: Role;
  project?: string | null;
  created_at: number;
  expires_at?: number | null;
  token?: string | null;
  makers: string[];
}

const DAY_SECONDS = 24 * 3600;

const nameOf = (it: Token) => it.name || (it.kind === "invitation" ? `For ${it.user}` : it.id);
const describe = (it: Token) => `${nameOf(it)} (${it.user})`;

export function Tokens({ user, projects, project }: ViewProps) {
  const path = `/${user.workspace}/tokens`;
  const tokens = useLoad(() => api<Token[]>("GET", path), []);
  const [isCreating, setCreating] = useState(false);
  const [revoking, setRevoking] = useState<Token>();
  const [made, setMade] = useState<Secret>();
  const madeBy = ({ id }: Token) => (tokens.value ?? []).filter((it) => it.makers.includes(id));

  async function create({ name, role, project, languages = "", days }: Fields) {
    const expires_in = Number(days) * DAY_SECONDS || null;
    const body = { name, role, project: project || null, languages: listed(languages), expires_in };
    const { token } = await api<Token>("POST", path, { body });
    const advice = "Copy it now: it is not shown again. Commands take it from SYNCLINE_TOKEN.";
    setMade({ title: "Your new token", label: "Token", value: token ?? "", advice });
    tokens.reload();
  }

  const row = (it: Token) => (
    <li key={it.id} aria-label={nameOf(it)}>
      <div>
        <strong>
          <bdi>{nameOf(it)}</bdi>
        </strong>{" "}
        {it.kind !== "token" && <span class="badge">{it.kind}</span>}
        {it.id === user.token_id && <span class="badge success">This browser</span>}
        <small>
          {it.user}, as {it.role} in{" "}
          <bdi>
            {it.project ? (projects.find(({ id }) => id === it.project)?.name ?? it.project) : "all projects"}
          </bdi>{" "}
          · made {day(it.created_at)} · {it.expires_at ? `ends ${day(it.expires_at)}` : "does not expire"}
        </small>
      </div>
      <button type="button" class="danger" onClick={() => setRevoking(it)}>
        Revoke
      </button>
    </li>
  );

  return (
    <>
      <Heading title="Tokens" about="Tokens, signed-in devices and open invitations.">
        <button type="button" class="primary" onClick={() => setCreating(true)}>
          New token
        </button>
      </Heading>
      <Loaded load={tokens}>
        {(all) => (
          <ul class="listing" aria-label="Tokens">
            {all.toSorted((one, other) => other.created_at - one.created_at).map(row)}
          </ul>
        )}
      </Loaded>
      {isCreating && (
        <FormDialog title="New token" verb="Create" onSubmit={create} onClose={() => setCreating(false)}>
          <label class="field">
            Name
            <input name="name" required maxLength={100} dir="auto" placeholder="ci" autocomplete="off" />
          </label>
          <RoleFields
            role={user.role === "owner" ? "editor" : user.role}
            highest={user.role}
            languages={user.languages}
          />
          <label class="field">
            Works in
            <select name="project">
              <option value={project.id}>Only {project.name}</option>
              {!user.project && <option value="">All projects</option>}
            </select>
          </label>
          <label class="field">
            Expires
            <select name="days">
              <option value="90">In 90 days</option>
              <option value="7">In a week</option>
              <option value="365">In a year</option>
              <option value="0">Never</option>
            </select>
          </label>
        </FormDialog>
      )}
      {revoking && (
        <FormDialog
          title={`Revoke ${nameOf(revoking)}?`}
          verb="Revoke"
          isDangerous
          onSubmit={({ made }) => api("DELETE", `${path}/${revoking.id}?made=${made}`).then(tokens.reload)}
          onClose={() => setRevoking(undefined)}
        >
          <p>
            {revoking.id === user.token_id
              ? "This signs you out here."
              : "Whatever uses it is signed out at once."}
          </p>
          {madeBy(revoking).length > 0 ? (
            <label class="field">
              It has made <bdi>{madeBy(revoking).map(describe).join(", ")}</bdi>
              <select name="made" required>
                <option value="">Choose what becomes of them</option>
                <option value="revoke">Revoke them too: it may have leaked</option>
                <option value="keep">Keep them: it is only retired</option>
              </select>
            </label>
          ) : (
            <input type="hidden" name="made" value="revoke" />
          )}
        </FormDialog>
      )}
      {made && !isCreating && <SecretDialog {...made} onClose={() => setMade(undefined)} />}
    </>
  );
}
