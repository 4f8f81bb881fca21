import type { RefObject } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { ApiError, messageOf } from "../../api";
import { href } from "../../router";
import { isLocked, type ViewProps } from "../../session";
import { useLoad } from "../../ui/load";
import { toast } from "../../ui/toast";
import { Problem } from "../common/action";
import { ChangedWords } from "../common/diff";
import type { Drafts } from "../common/drafts";
import { withLineEndsOf } from "../common/format";
import { languageName, mayTranslate, writing } from "../common/language";
import { useSettled } from "./settled";
import { faultsOf, idOf, type StringRow, saveString } from "./strings";
import { keyName, States } from "./table";

const CHECK_MS = 300;
const COMMAND = /Mac|iP/.test(navigator.userAgent) ? "⌘" : "Ctrl";

interface Props {
  place: ViewProps;
  row: StringRow;
  languages: [string, string];
  drafts: Drafts<string>;
  field: RefObject<HTMLTextAreaElement | null>;
  onChanged(row: StringRow): void;
  onStep(step: number): void;
  onLeave(): void;
}

/** Why the last save of the string `id` did not happen. */
interface Setback {
  id: string;
  problem: string;
  /** Set if only the placeholders stood in the way. */
  overrule?: { asDraft: boolean };
}

/** One text area serves every row, so that focus and a phone's keyboard stay through a run of strings. */
export function Editor({ place, row, languages, drafts, field, onChanged, onStep, onLeave }: Props) {
  const [sourceLanguage, language] = languages;
  const id = idOf(row);
  const draft = drafts.get(id);
  const text = draft?.text ?? row.text ?? "";
  const obstacle = obstacleFor(place, language);
  const check = useCheck(place, row, text);
  const [lastSetback, setSetback] = useState<Setback>();
  const setback = lastSetback?.id === id ? lastSetback : undefined;
  const [saving] = useState(() => new Set<string>());
  const shown = useRef({ id, onStep });
  shown.current = { id, onStep };
  useLayoutEffect(
    () => () => {
      shown.current.id = "";
    },
    [],
  );

  function type(typed: string) {
    if (typed === (row.text ?? "") && !saving.has(id)) drafts.delete(id);
    else drafts.set(id, { text: typed, seen: drafts.get(id)?.seen ?? row.version });
    if (setback?.overrule) setSetback(undefined);
  }

  /** Whatever is typed by now builds on `now`. */
  function rebase(now: StringRow) {
    const typed = drafts.get(id);
    if (typed?.text === now.text) drafts.delete(id);
    else if (typed) drafts.set(id, { ...typed, seen: now.version });
    onChanged(now);
  }

  function fail(problem: string, overrule?: Setback["overrule"]) {
    setSetback({ id, problem, overrule });
    if (shown.current.id !== id) toast(`${keyName(row)}: ${problem}`, { kind: "error" });
  }

  async function save({ asDraft = false, despiteFaults = false } = {}) {
    if (obstacle || saving.has(id)) return;
    const { text, seen } = drafts.get(id) ?? { text: row.text ?? "", seen: row.version };
    saving.add(id);
    setSetback(undefined);
    try {
      if (text && !despiteFaults && (await check.now(text)).length) {
        return fail("Not saved, because of its placeholders.", { asDraft });
      }
      rebase(await saveString(place, language, { ...row, version: seen }, text, asDraft));
      if (shown.current.id === id && !drafts.get(id)) shown.current.onStep(1);
    } catch (error) {
      const now =
        error instanceof ApiError && error.code === "conflict" && (error.details as StringRow | undefined);
      if (!now) return fail(`Not saved. ${messageOf(error)}`);
      rebase(now);
      fail("Not saved: this string has changed since you saw it. Look at it, then save again.");
    } finally {
      saving.delete(id);
    }
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.isComposing) return; // these keys also belong to input methods
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) save({ asDraft: event.shiftKey });
    else if (event.altKey && event.key === "ArrowDown") onStep(1);
    else if (event.altKey && event.key === "ArrowUp") onStep(-1);
    else if (event.key === "Escape") onLeave();
    else return;
    event.preventDefault();
  }

  function use(offered: string) {
    type(offered);
    field.current?.focus();
  }

  const panel = useRef<HTMLElement>(null);
  useLayoutEffect(() => void panel.current?.scrollTo({ top: 0 }), [id]);

  return (
    <section ref={panel} class="string-editor worded" aria-label="String">
      <header>
        <h2>{keyName(row)}</h2>
        <div class="row">
          <a href={href("history", row.item, { key: row.key, locale: row.text == null ? "" : language })}>
            History
          </a>
          <bdi class="muted">{row.item}</bdi>
          <States row={row} isUnsaved={Boolean(draft)} />
        </div>
      </header>
      <h3>Source</h3>
      <p id="string-source" class="text" {...writing(sourceLanguage)}>
        {row.source}
      </p>
      {row.earlier_source != null && (
        <>
          <h3>How the source changed</h3>
          <p class="text" {...writing(sourceLanguage)}>
            <ChangedWords before={row.earlier_source} after={row.source} show="both" />
          </p>
        </>
      )}
      <h3>
        {languageName(language)}
        {row.form && ` · form “${row.form}”`}
        {row.examples.length > 0 && `, as for ${row.examples.join(", ")}`}
      </h3>
      <textarea
        ref={field}
        aria-label="Translation"
        aria-describedby="string-source string-faults"
        aria-invalid={check.faults.length > 0}
        {...writing(language)}
        readOnly={Boolean(obstacle)}
        value={withLineEndsOf("", text)}
        onInput={(event) => type(withLineEndsOf(row.text ?? row.source, event.currentTarget.value))}
        onKeyDown={onKeyDown}
      />
      <ul id="string-faults" class="faults" aria-label="Placeholder faults" aria-live="polite">
        {check.faults.map((fault) => (
          <li key={fault}>{fault}</li>
        ))}
      </ul>
      {obstacle ? (
        <p class="notice inset">{obstacle}</p>
      ) : (
        <div class="row saving">
          <Problem text={setback?.problem} />
          <button type="button" class="primary" onClick={() => save().then(() => field.current?.focus())}>
            {draft || row.text == null ? "Save" : "Approve"}
          </button>
          {setback?.overrule && (
            <button
              type="button"
              class="danger"
              onClick={() => save({ ...setback.overrule, despiteFaults: true })}
            >
              Save anyway
            </button>
          )}
          <button type="button" onClick={() => save({ asDraft: true })}>
            Save as draft
          </button>
          {(draft || !text) && (
            <button type="button" class="quiet" onClick={() => use(draft ? (row.text ?? "") : row.source)}>
              {draft ? "Discard" : "Copy source"}
            </button>
          )}
        </div>
      )}
      {draft && row.text && (
        <>
          <h3>Saved now</h3>
          <p class="text" {...writing(language)}>
            {row.text}
          </p>
        </>
      )}
      {row.conflicts.map((other) => (
        <div key={other}>
          <h3>In conflict: the repository has</h3>
          <p class="text" {...writing(language)}>
            {other}
          </p>
          {!obstacle && (
            <button type="button" onClick={() => use(other)}>
              Use this text
            </button>
          )}
        </div>
      ))}
      {!obstacle && (
        <dl class="keys muted">
          {[
            [`${COMMAND} Enter`, "Save or approve, and go on"],
            [`${COMMAND} Shift Enter`, "Save as draft"],
            ["Alt ↓ ↑", "Next, previous"],
            ["Esc", "Back to the table"],
          ].map(([keys, effect]) => (
            <>
              <dt>
                <kbd>{keys}</kbd>
              </dt>
              <dd>{effect}</dd>
            </>
          ))}
        </dl>
      )}
    </section>
  );
}

function obstacleFor(place: ViewProps, language: string): string {
  if (isLocked(place)) return "This stream is locked.";
  if (mayTranslate(place.user, language)) return "";
  const { role, languages } = place.user;
  return role === "reader" ? "Readers cannot edit." : `You translate only into: ${languages.join(", ")}.`;
}

/** The server's verdict on `text`, asked for in a pause of the typing. `now` asks at once, unless it is known. */
function useCheck(place: ViewProps, row: StringRow, text: string) {
  const subject = `${idOf(row)} ${row.source}`;
  const known = useMemo(() => new Map<string, string[]>([["", []]]), [subject]);
  async function now(wanted: string) {
    const faults = known.get(wanted) ?? (await faultsOf(place, row, wanted));
    known.set(wanted, faults);
    return faults;
  }
  const isPause = useSettled(subject + text, CHECK_MS) === subject + text;
  const last = useRef({ subject, faults: [] as string[] });
  useLoad(async () => isPause && now(text), [isPause, subject, text]);
  // The last verdict stays while the next is on its way, so that the list does not flicker.
  const faults = known.get(text) ?? (last.current.subject === subject ? last.current.faults : []);
  last.current = { subject, faults };
  return { faults, now };
}
