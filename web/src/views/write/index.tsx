import type { ComponentProps } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Folder } from "../../live/folder";
import { openFolder } from "../../live/folders";
import { route as currentRoute, href, navigate } from "../../router";
import { recall, remember } from "../../server";
import { mayChangeFiles, type ViewProps } from "../../session";
import { useStore } from "../../store";
import { Icon } from "../../ui/icon";
import { lazy } from "../../ui/load";
import { attach } from "./attach";
import { Attachment } from "./attachment";
import { Delete, NewNote, Rename } from "./file-dialogs";
import { QuickOpen, TextSearch } from "./finder";
import type { Mode } from "./note";
import { folderOf, isAttachment, isMarkdown, nameOf } from "./paths";
import { Notices, SaveState } from "./save-state";
import { type Entry, Tree } from "./tree";
import "./write.css";
import "./prose.css";

const Note = lazy(() => import("./note"));
const DIALOGS = { NewNote, Rename, Delete, QuickOpen, TextSearch };
const MODES: Mode[] = ["Edit", "Split", "Read"];
const MOD = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";

type Ask = (name: keyof typeof DIALOGS, entry?: Entry) => void;

export default function WriteView(props: ViewProps) {
  const { project, stream, route } = props;
  const { path } = route;
  const folder = useMemo(() => openFolder(props), [project, stream]);
  const paths = useStore(folder.paths);
  const canWrite = mayChangeFiles(props);
  const [mode, setMode] = useState<Mode>(
    () => recall("mode") ?? (!canWrite ? "Read" : innerWidth > 1000 ? "Split" : "Edit"),
  );
  const [dialog, setDialog] = useState<{ name: keyof typeof DIALOGS; entry: Entry }>();
  const ask: Ask = (name, entry = { path: currentRoute.value.path, isFolder: false }) =>
    setDialog({ name, entry });
  const AskedDialog = dialog && DIALOGS[dialog.name];
  const visit = useVisit(folder, path);
  const exists = paths?.has(path) || folder.opened?.path === path;

  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      const key =
        (event.ctrlKey || event.metaKey) && `${event.shiftKey ? "shift " : ""}${event.key?.toLowerCase()}`;
      if (key === "p") ask("QuickOpen");
      else if (key === "shift f") ask("TextSearch");
      else if (key === "s") folder.sendNow();
      else return;
      event.preventDefault();
      event.stopPropagation();
    };
    addEventListener("keydown", onKeyDown, true);
    return () => removeEventListener("keydown", onKeyDown, true);
  }, [folder]);

  const chooseMode = (chosen: Mode) => {
    remember("mode", chosen);
    setMode(chosen);
  };

  return (
    <div class={`write ${path ? "with-file" : ""}`}>
      <Sidebar {...{ folder, path, canWrite, ask }} />
      <div class="desk">
        <div class="bar">
          <a class="button quiet icon to-files" href={href("write")} aria-label="All files">
            <Icon name="back" />
          </a>
          <h1 title={path} class={path ? "" : "unseen"}>
            <bdi class="muted">{folderOf(path)}</bdi>
            <bdi>{nameOf(path) || "Write"}</bdi>
          </h1>
          <SaveState folder={folder} canWrite={canWrite} />
          {exists && (
            <div class="tools">
              {isMarkdown(path) &&
                MODES.map((it) => (
                  <button
                    key={it}
                    type="button"
                    class={`quiet to-${it.toLowerCase()}`}
                    aria-pressed={it === mode}
                    onClick={() => chooseMode(it)}
                  >
                    {it === "Edit" && !canWrite ? "Source" : it}
                  </button>
                ))}
              <a
                class="button quiet icon"
                href={href("history", path)}
                aria-label="Earlier versions"
                title="Earlier versions"
              >
                <Icon name="clock" />
              </a>
              {canWrite && <Tool icon="pencil" label="Rename" onClick={() => ask("Rename")} />}
              {canWrite && <Tool icon="trash" label="Delete" onClick={() => ask("Delete")} />}
            </div>
          )}
        </div>
        <Notices folder={folder} path={path} />
        {!paths ? null : !exists ? (
          <Start {...{ path, canWrite, ask }} />
        ) : isAttachment(path) ? (
          <Attachment folder={folder} path={path} />
        ) : (
          <Note
            key={visit}
            {...{ folder, path, canWrite }}
            query={route.query}
            mode={isMarkdown(path) ? mode : "Edit"}
          />
        )}
      </div>
      {AskedDialog && (
        <AskedDialog folder={folder} entry={dialog.entry} onClose={() => setDialog(undefined)} />
      )}
    </div>
  );
}

/** Counts the files opened. When the open file moves, the address follows it and the count stays. */
function useVisit(folder: Folder, path: string): number {
  const visit = useRef({ count: 0, path });
  const { current } = visit;
  if (current.path !== path && folder.opened?.path !== path) current.count++;
  current.path = path;
  useEffect(() => {
    let [known, knownPath] = [folder.opened, folder.opened?.path];
    return folder.revision.subscribe(() => {
      const { opened } = folder;
      const from = opened === known ? knownPath : undefined;
      [known, knownPath] = [opened, opened?.path];
      if (opened && from !== opened.path && from === currentRoute.value.path) {
        navigate(href("write", opened.path), { replace: true });
      }
    });
  }, [folder]);
  return current.count;
}

function Tool({
  icon,
  label,
  onClick,
}: {
  icon: ComponentProps<typeof Icon>["name"];
  label: string;
  onClick(): void;
}) {
  return (
    <button type="button" class="quiet icon" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

interface PartProps {
  path: string;
  canWrite: boolean;
  ask: Ask;
}

function Sidebar({ folder, path, canWrite, ask }: PartProps & { folder: Folder }) {
  const paths = useStore(folder.paths);
  const picker = useRef<HTMLInputElement>(null);
  const add = async (files?: FileList | null) => {
    const [first] = canWrite ? await attach(folder, path, [...(files ?? [])]) : [];
    if (first) navigate(href("write", first));
  };
  return (
    <aside
      class="sidebar"
      aria-label="Project files"
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => {
        event.preventDefault();
        add(event.dataTransfer?.files);
      }}
    >
      <div class="bar">
        <button type="button" class="go-to" onClick={() => ask("QuickOpen")}>
          Open a file…
        </button>
        <Tool icon="search" label="Search the text" onClick={() => ask("TextSearch")} />
        {canWrite && <Tool icon="upload" label="Add files" onClick={() => picker.current?.click()} />}
        {canWrite && <Tool icon="plus" label="New note" onClick={() => ask("NewNote")} />}
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            add(currentTarget.files);
            currentTarget.value = "";
          }}
        />
      </div>
      {!paths && <div class="spinner" role="status" aria-label="Loading" />}
      {paths?.size === 0 && <p class="empty">No files yet.</p>}
      {paths && paths.size > 0 && (
        <Tree
          paths={paths}
          current={path}
          onOpen={(it) => navigate(href("write", it))}
          onRename={canWrite ? (entry) => ask("Rename", entry) : undefined}
          onDelete={canWrite ? (entry) => ask("Delete", entry) : undefined}
        />
      )}
    </aside>
  );
}

function Start({ path, canWrite, ask }: PartProps) {
  const keys = [
    ["Open a file", `${MOD} P`],
    ["Search the text", `${MOD} Shift F`],
    ...(canWrite
      ? [
          ["Link to a note", "[["],
          ["Rename in the tree", "F2"],
        ]
      : []),
  ];
  return (
    <div class="empty start">
      <h2>{path ? "There is no such file" : "Choose a note to open"}</h2>
      {canWrite && (
        <button type="button" class="primary" onClick={() => ask("NewNote")}>
          {path ? "Create it" : "Start a note"}
        </button>
      )}
      {!path && (
        <dl>
          {keys.map(([action, key]) => (
            <div key={key}>
              <dt>{action}</dt>
              <dd>
                <kbd>{key}</kbd>
              </dd>
            </div>
          ))}
        </dl>
      )}
    </div>
  );
}
