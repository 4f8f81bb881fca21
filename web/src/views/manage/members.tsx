import { useState } from "preact/hooks";
import { api } from "../../api";
import { SERVER } from "../../server";
import type { Role, ViewProps } from "../../session";
import { Loaded, useLoad } from "../../ui/load";
import { type Fields, FormDialog, Problem, useAction } from "../common/action";
import { day, listed } from "../common/format";
import { Heading } from "../common/heading";
import { actsAs, RoleFields, type Secret, SecretDialog } from "./parts";

interface Member {
  user: string;
  role: Role;
  languages: string[];
}

type Task = { kind: "invite" } | { kind: "change" | "remove"; member: Member };

export function Members({ user }: ViewProps) {
  const path = `/${user.workspace}/members`;
  const pathOf = (name: string) => `${path}/${encodeURIComponent(name)}`;
  const members = useLoad(() => api<Member[]>("GET", path), []);
  const [task, setTask] = useState<Task>();
  const [link, setLink] = useState<Secret>();
  const action = useAction();
  const isOwner = actsAs(user, "owner");
  const onClose = () => setTask(undefined);

  const set = (name: string, { role, languages = "" }: Fields) =>
    api("PUT", pathOf(name), { body: { role, languages: listed(languages) } }).then(members.reload);

  async function makeLink(name: string) {
    const made = await api<{ code: string; expires_at: number }>("POST", `${pathOf(name)}/invitation`);
    setLink({
      title: `Send this to ${name}`,
      label: "Invitation link",
      value: `${SERVER}/app/#/join/${made.code}`,
      advice: `It works once, until ${day(made.expires_at)}: in a browser, or with “syncline login LINK”. Any earlier link of theirs has ended.`,
    });
  }

  async function invite(fields: Fields) {
    const { name = "" } = fields;
    // Or a slip would change a member's role, and hand their account to someone else.
    if ((await api<Member[]>("GET", path)).some((it) => it.user === name)) {
      throw new Error(`${name} is a member already. Choose another name, or use “New link” in the list.`);
    }
    await set(name, fields);
    await makeLink(name);
  }

  const row = (member: Member) => (
    <li key={member.user} aria-label={member.user}>
      <div>
        <strong>{member.user}</strong> {member.user === user.id && <span class="badge">You</span>}
        <small>
          {member.role}
          {member.languages.length > 0 && ` into ${member.languages.join(", ")}`}
        </small>
      </div>
      {isOwner && (
        <button type="button" onClick={() => action.run(() => makeLink(member.user))}>
          New link
        </button>
      )}
      {isOwner && member.user !== user.id && (
        <>
          <button type="button" onClick={() => setTask({ kind: "change", member })}>
            Change role
          </button>
          <button type="button" class="danger" onClick={() => setTask({ kind: "remove", member })}>
            Remove
          </button>
        </>
      )}
    </li>
  );

  return (
    <>
      <Heading title="Members" about={`They work on every project in ${user.workspace}.`}>
        {isOwner && (
          <button type="button" class="primary" onClick={() => setTask({ kind: "invite" })}>
            Invite someone
          </button>
        )}
      </Heading>
      <Problem text={action.problem} />
      <Loaded load={members}>
        {(all) => (
          <ul class="listing" aria-label="Members">
            {all.map(row)}
          </ul>
        )}
      </Loaded>
      {task?.kind === "invite" && (
        <FormDialog title="Invite someone" verb="Make a link" onSubmit={invite} onClose={onClose}>
          <label class="field">
            Name
            <input name="name" required pattern="\w[\w.@+\-]{0,99}" autocomplete="off" />
            <small>Letters from A to Z, digits and . @ + - _</small>
          </label>
          <RoleFields highest="owner" />
        </FormDialog>
      )}
      {task?.kind === "change" && (
        <FormDialog
          title={`The role of ${task.member.user}`}
          verb="Save"
          onSubmit={(fields) => set(task.member.user, fields)}
          onClose={onClose}
        >
          <RoleFields {...task.member} highest="owner" />
        </FormDialog>
      )}
      {task?.kind === "remove" && (
        <FormDialog
          title={`Remove ${task.member.user}?`}
          verb="Remove"
          isDangerous
          onSubmit={() => api("DELETE", pathOf(task.member.user)).then(members.reload)}
          onClose={onClose}
        >
          <p>All their tokens end at once. What they wrote stays.</p>
        </FormDialog>
      )}
      {link && !task && <SecretDialog {...link} onClose={() => setLink(undefined)} />}
    </>
  );
}
