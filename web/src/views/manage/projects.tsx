import { useState } from "preact/hooks";
import { api } from "../../api";
import { href, navigate } from "../../router";
import { SERVER } from "../../server";
import { type Project, projectPath, refreshSession, type User, type ViewProps } from "../../session";
import { type Fields, FormDialog } from "../common/action";
import { listed } from "../common/format";
import { Heading } from "../common/heading";
import { languageName } from "../common/language";
import { actsAs } from "./parts";

export function Projects({ user, projects, project }: ViewProps) {
  const [isEditing, setEditing] = useState(false);
  const save = (fields: Fields) =>
    api("PATCH", projectPath(project), { body: settings(fields) }).then(refreshSession);
  return (
    <>
      <Heading title="Projects" about={`In the workspace ${user.workspace}.`}>
        <NewProject user={user} />
      </Heading>
      <ul class="listing" aria-label="Projects">
        {projects.map(({ id, name }) =>
          id === project.id ? (
            <li key={id}>
              <div>
                <strong>
                  <bdi>{name}</bdi>
                </strong>{" "}
                <span class="badge success">Open</span>
                <small>
                  {languageName(project.default_source_language)}
                  {project.target_languages.length > 0 && `, into ${project.target_languages.join(", ")}`}
                </small>
                <small>
                  <code>syncline sync FOLDER --url {SERVER + projectPath(project)}</code>
                </small>
              </div>
              {user.role === "owner" && (
                <button type="button" onClick={() => setEditing(true)}>
                  Settings
                </button>
              )}
            </li>
          ) : (
            <li key={id}>
              <a href={href("write", "", { project: id, stream: "main" })}>
                <bdi>{name}</bdi>
              </a>
            </li>
          ),
        )}
      </ul>
      {isEditing && (
        <FormDialog title="Project settings" verb="Save" onSubmit={save} onClose={() => setEditing(false)}>
          <ProjectFields project={project} />
        </FormDialog>
      )}
    </>
  );
}

export function NewProject({ user }: { user: User }) {
  const [isOpen, setOpen] = useState(false);
  async function create(fields: Fields) {
    const { id } = await api<{ id: string }>("POST", `/${user.workspace}/projects`, {
      body: settings(fields),
    });
    refreshSession();
    navigate(href("write", "", { project: id, stream: "main" }));
  }
  return actsAs(user, "editor") ? (
    <>
      <button type="button" class="primary" onClick={() => setOpen(true)}>
        New project
      </button>
      {isOpen && (
        <FormDialog title="New project" verb="Create" onSubmit={create} onClose={() => setOpen(false)}>
          <ProjectFields />
        </FormDialog>
      )}
    </>
  ) : null;
}

const settings = ({ name, source, targets = "" }: Fields) => ({
  name,
  default_source_language: source,
  target_languages: listed(targets),
});

function ProjectFields({ project }: { project?: Project }) {
  return (
    <>
      <label class="field">
        Name
        <input name="name" required dir="auto" defaultValue={project?.name} />
      </label>
      {!project && (
        <label class="field">
          Source language
          <input name="source" required defaultValue="en" />
        </label>
      )}
      <label class="field">
        Target languages
        <input
          name="targets"
          placeholder="fr, de, pt-BR"
          defaultValue={project?.target_languages.join(", ")}
        />
        <small>Leave it empty if nothing is translated.</small>
      </label>
    </>
  );
}
