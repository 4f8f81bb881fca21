import { api, type Query, transfer } from "../../api";
import { fromBase64 } from "../../live/bytes";
import { projectPath, type ViewProps } from "../../session";

// The bodies of wire/history.py.

export interface Difference {
  lines: string[];
  note: string;
}

export interface PathChange {
  kind: "file" | "source" | "translations" | "context";
  path: string;
  action: "added" | "modified" | "deleted" | "renamed";
  locale: string;
  moved_from?: string | null;
  diff?: Difference | null;
}

export interface Revision {
  version: number;
  time: number;
  user: string;
  device: string;
  changes: PathChange[];
  change_count: number;
}

export interface Restored {
  before: number;
  changes: PathChange[];
  counts: Partial<Record<PathChange["action"], number>>;
}

type Place = Pick<ViewProps, "project" | "stream">;

export const read = <T>({ project, stream }: Place, path: string, query: Query = {}) =>
  api<T>("GET", projectPath(project, path), { query: { stream, ...query } });

export const history = (place: Place, query: Query) =>
  read<{ revisions: Revision[]; next?: string | null }>(place, "/history", query);

/** With no version, a deleted file comes back as it last was. */
export const restore = ({ project, stream }: Place, path: string, version?: number, dry_run = false) =>
  api<Restored>("POST", projectPath(project, "/history/restore"), {
    body: { paths: [path], stream, version, dry_run },
  });

export async function contentAt(place: Place, path: string, version?: number) {
  const file = await read<{ content?: string; url?: string }>(place, "/history/content", { path, version });
  return file.url ? transfer(file.url) : fromBase64(file.content);
}
