import { useState } from "preact/hooks";
import { href, navigate } from "../../router";
import { mayChangeFiles, type ViewProps } from "../../session";
import { Loaded } from "../../ui/load";
import "../common/common.css";
import { UnifiedDiff } from "../common/diff";
import { FileDialog } from "../common/file-dialog";
import { counted, moment } from "../common/format";
import { Heading } from "../common/heading";
import { More, usePages } from "../common/pages";
import { history, type PathChange, type Revision } from "../common/past";
import "./history.css";
import { RestoreDialog, type Undoable, UndoNotice } from "./restore";

const FIRST_CHANGES = 8;
const TONES = { added: "success", deleted: "error", modified: "", renamed: "warning" };

export default function HistoryView(props: ViewProps) {
  return <History key={`${props.route.path} ${props.route.query}`} {...props} />;
}

/** Of the whole stream or, with diffs, of a file, a folder or one string. */
function History(props: ViewProps) {
  const { path, query } = props.route;
  const [key, locale] = [query.get("key"), query.get("locale")];
  const pages = usePages(async (cursor) => {
    const page = await history(props, { path, key, locale, diff: path !== "", cursor });
    return { items: page.revisions, next: page.next };
  }, []);
  const [restoring, setRestoring] = useState<number>();
  const [restored, setRestored] = useState<Undoable>();
  const [viewed, setViewed] = useState<{ path: string; version: number }>();

  function changed(undoable?: Undoable) {
    setRestored(undoable);
    pages.reload();
  }

  function actions({ version, changes }: Revision, isLatest: boolean) {
    const files = changes.filter((it) => it.kind === "file");
    const isFolder = files.some((it) => it.path.startsWith(`${path}/`));
    const file = isFolder ? undefined : files.find((it) => it.action !== "deleted");
    if (!path || !(isFolder || file)) return null;
    return (
      <div class="row">
        {isLatest && <span class="badge success">Current</span>}
        {file && (
          <button type="button" onClick={() => setViewed({ path: file.path, version })}>
            View
          </button>
        )}
        {!isLatest && mayChangeFiles(props) && (
          <button type="button" onClick={() => setRestoring(version)}>
            Restore
          </button>
        )}
      </div>
    );
  }

  return (
    <div class="page history">
      <Heading
        title={
          <>
            History{path && " of "}
            <bdi>{key ?? path}</bdi>
          </>
        }
        about={
          path ? (
            <a href={href("history")}>All changes</a>
          ) : (
            "Choose a file to see its differences and restore it."
          )
        }
      >
        <PathForm path={path} />
      </Heading>
      {restored && <UndoNotice place={props} {...restored} onUndone={changed} />}
      <Loaded load={pages}>
        {({ items }) => (
          <>
            {!items.length && <p class="empty">Nothing has been saved yet.</p>}
            {items.map((revision, index) => (
              <article key={revision.version} aria-label={`Version ${revision.version}`}>
                <header>
                  <div>
                    <h2>{moment(revision.time)}</h2>
                    <span class="muted">
                      Version {revision.version} · <bdi>{revision.user}</bdi>
                      {revision.device && " on "}
                      <bdi>{revision.device}</bdi>
                    </span>
                  </div>
                  {actions(revision, index === 0)}
                </header>
                <Changes revision={revision} />
              </article>
            ))}
          </>
        )}
      </Loaded>
      <More pages={pages} />
      {viewed && <FileDialog place={props} {...viewed} onClose={() => setViewed(undefined)} />}
      {restoring !== undefined && (
        <RestoreDialog
          place={props}
          path={path}
          version={restoring}
          onRestored={changed}
          onClose={() => setRestoring(undefined)}
        />
      )}
    </div>
  );
}

function PathForm({ path }: { path: string }) {
  return (
    <form
      class="row"
      onSubmit={(event) => {
        event.preventDefault();
        navigate(
          href("history", String(new FormData(event.currentTarget).get("path")).replace(/^\/+|\/+$/g, "")),
        );
      }}
    >
      <input
        name="path"
        aria-label="File or folder"
        placeholder="File or folder"
        dir="auto"
        defaultValue={path}
      />
      <button type="submit">Show</button>
    </form>
  );
}

function Changes({ revision: { changes, change_count } }: { revision: Revision }) {
  const [isWhole, setWhole] = useState(false);
  const shown = isWhole ? changes : changes.slice(0, FIRST_CHANGES);
  const rest = counted(change_count - shown.length, "more change");
  return (
    <>
      {shown.map((change) => (
        <Change key={`${change.kind} ${change.locale} ${change.path}`} {...change} />
      ))}
      {shown.length < changes.length ? (
        <button type="button" class="quiet rest" onClick={() => setWhole(true)}>
          Show {rest}
        </button>
      ) : (
        shown.length < change_count && <p class="change muted">And {rest}</p>
      )}
    </>
  );
}

function Change({ kind, path, action, locale, moved_from, diff }: PathChange) {
  return (
    <>
      <p class="change">
        <span class={`badge ${TONES[action]}`}>{action}</span>
        {kind === "context" ? (
          "Collections and voices"
        ) : (
          <a href={href("history", path)} dir="auto">
            {path}
          </a>
        )}
        <span class="muted">
          {kind === "source" && "source strings "}
          {kind === "translations" && `${locale} translations `}
          {moved_from && "from "}
          <bdi>{moved_from}</bdi>
        </span>
      </p>
      {diff && <UnifiedDiff diff={diff} />}
    </>
  );
}
