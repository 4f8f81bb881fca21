import { useState } from "preact/hooks";
import { href } from "../../router";
import { mayChangeFiles, type ViewProps } from "../../session";
import { Loaded } from "../../ui/load";
import { Problem, useAction } from "../common/action";
import { Heading } from "../common/heading";
import "../common/common.css";
import { FileDialog } from "../common/file-dialog";
import { More, usePages } from "../common/pages";
import { read, restore } from "../common/past";
import { type Undoable, UndoNotice } from "../history/restore";

interface DeletedFile {
  path: string;
  version: number;
}

export default function DeletedView(props: ViewProps) {
  const pages = usePages(async (cursor) => {
    const page = await read<{ files: DeletedFile[]; next?: string }>(props, "/history/deleted", { cursor });
    return { items: page.files, next: page.next };
  }, []);
  const [search, setSearch] = useState("");
  const [viewed, setViewed] = useState<string>();
  const [restored, setRestored] = useState<Undoable>();
  const action = useAction();

  function changed(undoable?: Undoable) {
    setRestored(undoable);
    pages.reload();
  }

  const bringBack = (path: string) =>
    action.run(async () => changed({ path, restored: await restore(props, path) }));

  function list(files: DeletedFile[]) {
    const found = files
      .filter((it) => it.path.toLowerCase().includes(search.toLowerCase()))
      .sort((one, other) => other.version - one.version);
    if (!found.length)
      return <p class="empty">{files.length ? "No name matches." : "There are no deleted files."}</p>;
    return (
      <ul class="listing" aria-label="Deleted files">
        {found.map(({ path, version }) => (
          <li key={path}>
            <div>
              <bdi>{path}</bdi>
              <small>
                Deleted in <a href={href("history", path)}>version {version}</a>
              </small>
            </div>
            <button type="button" aria-label={`View ${path}`} onClick={() => setViewed(path)}>
              View
            </button>
            {mayChangeFiles(props) && (
              <button type="button" aria-label={`Restore ${path}`} onClick={() => bringBack(path)}>
                Restore
              </button>
            )}
          </li>
        ))}
      </ul>
    );
  }

  return (
    <div class="page">
      <Heading title="Deleted files" about="They are kept for as long as the project.">
        <input
          type="search"
          aria-label="Filter by name"
          placeholder="Filter by name"
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      </Heading>
      {restored && <UndoNotice place={props} {...restored} onUndone={changed} />}
      <Problem text={action.problem} />
      <Loaded load={pages}>{({ items }) => list(items)}</Loaded>
      <More pages={pages} />
      {viewed && <FileDialog place={props} path={viewed} onClose={() => setViewed(undefined)} />}
    </div>
  );
}
