import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError, DEVICE_NAME } from "../../api";
import { href } from "../../router";
import { isLocked, mayChangeFiles, type ViewProps } from "../../session";
import { useStore } from "../../store";
import { useLoad } from "../../ui/load";
import { Problem, useAction } from "../common/action";
import { ChangedWords, SplitDiff } from "../common/diff";
import type { Drafts } from "../common/drafts";
import { FileDialog } from "../common/file-dialog";
import { moment, withLineEndsOf } from "../common/format";
import { mayTranslate, writing } from "../common/language";
import { history, type Revision } from "../common/past";
import { bothSides, type Choice, type Conflict, idOf, settle } from "./conflict";

/** In place of a draft's version, once its writer has been told to look again: what is shown counts as seen. */
const WARNED = -1;

interface Props {
  place: ViewProps;
  conflict: Conflict;
  drafts: Drafts<number>;
  onSettled(): void;
  onOutdated(): void;
}

export function Comparison({ place, conflict, drafts, onSettled, onOutdated }: Props) {
  const { path, copy, locale, key, current, others, diff, seen } = conflict;
  const id = idOf(conflict);
  const action = useAction();
  const [viewed, setViewed] = useState<string>();
  const editor = useRef<HTMLTextAreaElement>(null);
  useStore(drafts.changes);
  const draft = drafts.get(id);
  useEffect(() => editor.current?.focus(), [Boolean(draft)]);

  const authors = useLoad(
    async () => Promise.all(copy ? [path, copy].map((it) => author(place, it)) : []),
    [seen],
  );
  const mine = copy ? whoseIsMine(place, authors.value ?? []) : "current";
  const mayResolve = copy ? mayChangeFiles(place) : mayTranslate(place.user, locale) && !isLocked(place);
  const other = others.at(-1) ?? "";

  const choose = (choice: Choice, version = seen) =>
    action.run(async () => {
      await settle(place, conflict, choice, version).catch((error) => {
        if (!(error instanceof ApiError && error.code === "conflict" && /meanwhile/.test(error.message)))
          throw error;
        const typed = drafts.get(id);
        if (typed) drafts.set(id, { ...typed, seen: WARNED });
        onOutdated();
        throw new Error("This has changed meanwhile, so nothing was resolved. Look at it again.");
      });
      drafts.delete(id);
      onSettled();
    });

  const edit = () => action.run(async () => drafts.set(id, { text: await bothSides(place, conflict), seen }));

  const sides = [
    { side: "current", file: path, title: copy ? "The file" : "Edited in Syncline" },
    { side: "other", file: copy, title: copy ? "The conflict copy" : "From the repository" },
  ] as const;

  return (
    <section class="comparison" aria-label="Comparison">
      <header>
        <h2>
          <bdi>{key || path}</bdi>
        </h2>
        <bdi class="muted">{copy || path}</bdi>
      </header>
      <div class="halves sides">
        {sides.map(({ side, file, title }, index) => (
          <div key={side}>
            <h3>
              {authors.value && (side === mine ? "Mine · " : "Theirs · ")}
              {title}
            </h3>
            <Author revision={authors.value?.[index]} />
            <div class="row">
              {mayResolve && authors.value && !draft && (
                <button type="button" onClick={() => choose({ keep: side })}>
                  {side === mine ? "Keep mine" : "Keep theirs"}
                </button>
              )}
              {copy && (
                <button type="button" class="quiet" onClick={() => setViewed(file)}>
                  View
                </button>
              )}
            </div>
          </div>
        ))}
      </div>
      {diff ? (
        <SplitDiff diff={diff.lines.length || diff.note ? diff : { lines: [], note: "They are the same" }} />
      ) : (
        <div class="diff split halves texts">
          {(["before", "after"] as const).map((side) => (
            <p key={side} {...writing(locale)}>
              <ChangedWords before={current} after={other} show={side} />
            </p>
          ))}
        </div>
      )}
      <footer>
        {others.slice(0, -1).map((text) => (
          <p key={text} class="muted">
            The repository also had: <bdi {...writing(locale)}>{text}</bdi>
          </p>
        ))}
        {draft && (
          <label class="field">
            Resolved text
            <small>It starts with the lines of both sides. Delete what should go.</small>
            <textarea
              ref={editor}
              dir="auto"
              value={withLineEndsOf("", draft.text)}
              onInput={({ currentTarget }) =>
                drafts.set(id, { ...draft, text: withLineEndsOf(draft.text, currentTarget.value) })
              }
            />
          </label>
        )}
        <Problem text={action.problem} />
        <div class="row">
          {!mayResolve && <span class="muted">You can look at this conflict, but not resolve it.</span>}
          {mayResolve && !copy && (
            <a class="button" href={href("translate", locale, { filter: "conflicting", item: path, key })}>
              Edit
            </a>
          )}
          {mayResolve && copy && !draft && (
            <button type="button" onClick={edit}>
              Edit
            </button>
          )}
          {draft && (
            <>
              <button
                type="button"
                class="primary"
                onClick={() => choose({ text: draft.text }, draft.seen === WARNED ? seen : draft.seen)}
              >
                Save and resolve
              </button>
              <button type="button" onClick={() => drafts.delete(id)}>
                Discard edit
              </button>
            </>
          )}
        </div>
      </footer>
      {viewed && (
        <FileDialog place={place} path={viewed} version={seen} onClose={() => setViewed(undefined)} />
      )}
    </section>
  );
}

function Author({ revision }: { revision?: Revision }) {
  return revision ? (
    <p class="muted">
      <bdi>{revision.user}</bdi>
      {revision.device && " on "}
      <bdi>{revision.device}</bdi>, {moment(revision.time)}
    </p>
  ) : null;
}

const author = (place: ViewProps, path: string) =>
  history(place, { path, limit: 1 }).then(
    (page) => page.revisions[0],
    () => undefined,
  );

/** The copy, which holds the edit that came second, unless the file is more plainly this user's. */
function whoseIsMine({ user }: ViewProps, [file, copy]: (Revision | undefined)[]) {
  const nearness = (it?: Revision) => (it?.user !== user.id ? 0 : it.device === DEVICE_NAME ? 2 : 1);
  return nearness(file) > nearness(copy) ? "current" : "other";
}
