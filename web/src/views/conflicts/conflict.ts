import { diffArrays } from "diff";
import { ApiError, api } from "../../api";
import { projectPath, type ViewProps } from "../../session";
import { withLineEndsOf } from "../common/format";
import { contentAt, type Difference, read } from "../common/past";
import { decodeExactly } from "../common/text";

const MOST_EDITS = 2000;

export interface Conflict {
  kind: "file" | "translation";
  path: string;
  copy: string;
  locale: string;
  key: string;
  current: string;
  others: string[];
  diff?: Difference | null;
  /** The version that it was read at. */
  seen: number;
}

export type Choice = { keep: "current" | "other" } | { text: string };

export const idOf = ({ path, copy, locale, key }: Conflict) => JSON.stringify([path, copy, locale, key]);

export async function openConflicts(place: ViewProps, cursor?: string) {
  type Page = { conflicts: Conflict[]; version: number; next?: string };
  const page = await read<Page>(place, "/conflicts", { cursor });
  return { items: page.conflicts.map((it) => ({ ...it, seen: page.version })), next: page.next };
}

export function settle({ project, stream }: ViewProps, conflict: Conflict, choice: Choice, seen: number) {
  const { copy, path: item, locale, key } = conflict;
  const subject = copy ? { copy } : { item, locale, key };
  return api("POST", projectPath(project, "/conflicts/resolve"), {
    body: { stream, seen, ...subject, ...choice },
  });
}

/** Every line of a file and of its copy, in order. An edit starts here, so a word goes only if it is deleted. */
export async function bothSides(place: ViewProps, { path, copy, seen }: Conflict): Promise<string> {
  const [current = "", other = ""] = await Promise.all([path, copy].map((name) => textAt(place, name, seen)));
  const [ours, theirs] = [current.split(/\r?\n/), other.split(/\r?\n/)];
  const parts = diffArrays(ours, theirs, { maxEditLength: MOST_EDITS });
  const lines = parts ? parts.flatMap((it) => it.value) : [...ours, ...theirs];
  return withLineEndsOf(current || other, lines.join("\n"));
}

async function textAt(place: ViewProps, path: string, version: number): Promise<string> {
  const data = await contentAt(place, path, version).catch((error) => {
    if (error instanceof ApiError && error.status === 404) return new Uint8Array(); // only the copy is left
    throw error;
  });
  const text = decodeExactly(data);
  if (text === null)
    throw new Error(`${path} is not UTF-8 text, so it cannot be edited here. Keep one side.`);
  return text;
}
