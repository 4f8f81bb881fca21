import type { Folder } from "../../live/folder";
import { pacer } from "../../pacing";
import { decodeSomehow } from "../common/text";
import { isAttachment, literal, nameOf } from "./paths";

export const MOST_HITS = 100;
const HITS_PER_FILE = 3;

export interface Hit {
  path: string;
  line?: number;
  /** Before the match, the match, and after it. */
  excerpt?: [string, string, string];
}

const plain = (text: string) =>
  text
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

/** Returns a search of the names: for every word in any order, or else for the letters in their order. */
export function nameFinder(paths: Iterable<string>): (query: string) => Hit[] {
  const known = [...paths].map((path) => ({ path, whole: plain(path), name: plain(nameOf(path)) }));
  return (query) => {
    const words = plain(query).split(/\s+/).filter(Boolean);
    const letters = new RegExp(
      `^${[...words.join("")].map((it) => `[^${literal(it)}]*${literal(it)}`).join("")}`,
      "u",
    );
    const rank = ({ whole, name }: { whole: string; name: string }) =>
      [
        () => name.startsWith(words.join(" ")),
        () => words.every((word) => name.includes(word)),
        () => words.every((word) => whole.includes(word)),
        () => letters.test(name),
      ].findIndex((test) => test());
    return known
      .map((it) => ({ ...it, rank: rank(it) }))
      .filter((it) => it.rank >= 0)
      .sort((a, b) => a.rank - b.rank || a.path.length - b.path.length)
      .slice(0, MOST_HITS)
      .map(({ path }) => ({ path }));
  };
}

const textsByHash = new WeakMap<Folder, Map<string, string>>();

/** Every text file's text, and how many could not be had. The first call downloads what this browser lacks. */
export async function allTexts(folder: Folder): Promise<{ texts: Map<string, string>; lacking: number }> {
  const files = [...folder.replica.files.values()].filter((file) => !isAttachment(file.path));
  const earlier = textsByHash.get(folder);
  const known = new Map<string, string>();
  for (const { hash } of files) if (earlier?.has(hash)) known.set(hash, earlier.get(hash) ?? "");
  textsByHash.set(folder, known);
  const pause = pacer();
  try {
    const wanted = files.filter((file) => !known.has(file.hash));
    for await (const [{ hash }, bytes] of folder.replica.contents(wanted, () => folder.link.connected())) {
      known.set(hash, decodeSomehow(bytes));
      await pause();
    }
  } catch {
    // What has come can be searched, and the count tells of the rest.
  }
  const paths = [...(folder.paths.value ?? [])].filter((path) => !isAttachment(path));
  const texts = new Map<string, string>();
  for (const path of paths) {
    const draft = folder.draftAt(path);
    const hash = (draft?.origin ?? folder.replica.files.get(path))?.hash ?? "";
    const text = draft?.content ? decodeSomehow(draft.content) : known.get(hash);
    if (text !== undefined) texts.set(path, text);
  }
  return { texts, lacking: paths.length - texts.size };
}

export async function findText(texts: Map<string, string>, query: string): Promise<Hit[]> {
  const pattern = new RegExp(literal(query), "gi");
  const hits: Hit[] = [];
  const pause = pacer();
  for (const [path, text] of query ? texts : []) {
    const enough = Math.min(hits.length + HITS_PER_FILE, MOST_HITS);
    for (const { index, 0: match } of text.matchAll(pattern)) {
      const lines = text.slice(0, index).split(/\r\n?|\n/);
      const before = (lines.at(-1) ?? "").replace(/^.+(?=.{30}$)/u, "…");
      const after = /.*/.exec(text.slice(index + match.length, index + match.length + 120))?.[0] ?? "";
      if (hits.push({ path, line: lines.length, excerpt: [before, match, after] }) === enough) break;
    }
    if (hits.length === MOST_HITS) break;
    await pause();
  }
  return hits;
}
