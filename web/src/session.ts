import { ApiError, api, type Options, token } from "./api";
import { clearCache } from "./live/cache";
import type { Route } from "./router";
import { forgetAll, recall, remember } from "./server";
import { Store } from "./store";

export type Role = "reader" | "translator" | "editor" | "owner";

export interface User {
  id: string;
  name: string;
  workspace: string;
  role: Role;
  languages: string[];
  project: string | null;
  token_id: string;
}

export interface ListedProject {
  id: string;
  name: string;
}

export interface Project extends ListedProject {
  workspace_id: string;
  default_source_language: string;
  target_languages: string[];
  ws_url: string;
  allowlist: string[];
  max_file_bytes: number;
  can_write: boolean;
}

export interface Stream {
  name: string;
  parent: string;
  locked: boolean;
}

export interface Account {
  user: User;
  projects: ListedProject[];
}

/** What the shell gives each view of a project. It mounts the view anew for another project or stream. */
export interface ViewProps extends Account {
  project: Project;
  streams: Stream[];
  stream: string;
  route: Route;
}

/** `path` is a project's route, as in `/history`. */
export const projectPath = (project: Project, path = "") => `/${project.workspace_id}/${project.id}${path}`;

export const revision = new Store(0);

/** Has the shell ask again for the user, the projects and the streams. */
export const refreshSession = () => revision.set(revision.value + 1);

export function signIn(secret: string): void {
  forgetAll();
  remember("token", secret);
  token.set(secret);
  refreshSession();
}

export function signOut(): void {
  token.set(null);
  forgetAll();
  clearCache(); // Edits that were not sent stay, for when their writer signs in again.
}

/** Without the server, its last answer will do, so that writing goes on offline. */
async function lastKnown<T>(path: string, options?: Options): Promise<T> {
  const key = `GET ${path} ${JSON.stringify(options ?? {})}`;
  try {
    const answer = await api<T>("GET", path, options);
    remember(key, answer);
    return answer;
  } catch (error) {
    const isAway = error instanceof ApiError && (error.code === "offline" || error.status >= 500);
    const known = isAway ? recall<T>(key) : null;
    if (known === null) throw error;
    return known;
  }
}

export async function loadAccount(): Promise<Account> {
  const user = await lastKnown<User>("/auth/me");
  const projects: ListedProject[] = [];
  for (let start: string | null = ""; start !== null; ) {
    type Page = { projects: ListedProject[]; next: string | null };
    const page: Page = await lastKnown(`/${user.workspace}/projects`, { query: { start } });
    projects.push(...page.projects);
    start = page.next ?? null;
  }
  return { user, projects };
}

export async function loadProject(id: string): Promise<{ project: Project; streams: Stream[] }> {
  const path = `/projects/${encodeURIComponent(id)}`;
  const [project, streams] = await Promise.all([
    lastKnown<Project>(path),
    lastKnown<Stream[]>(`${path}/streams`),
  ]);
  remember("project", id);
  return { project, streams };
}

export function usualProject({ projects }: Account): string | undefined {
  return (projects.find((it) => it.id === recall("project")) ?? projects[0])?.id;
}

export const isLocked = ({ streams, stream }: ViewProps) =>
  streams.some((it) => it.name === stream && it.locked);

export const mayChangeFiles = (props: ViewProps) => props.project.can_write && !isLocked(props);
