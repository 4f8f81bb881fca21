import { useEffect, useMemo } from "preact/hooks";
import type { ViewProps } from "../../session";
import { Dialog } from "../../ui/dialog";
import { Loaded, useLoad } from "../../ui/load";
import { bytes } from "./format";
import { contentAt } from "./past";
import { decodeExactly } from "./text";

const SHOWN_CHARACTERS = 200_000;
const PICTURE = /\.(png|jpe?g|gif|webp|avif)$/i;

interface Props {
  place: ViewProps;
  path: string;
  version?: number;
  onClose(): void;
}

/** A file as it was at a version or, with none, as it last was. */
export function FileDialog({ place, path, version, onClose }: Props) {
  const content = useLoad(() => contentAt(place, path, version), [path, version]);
  return (
    <Dialog title={version ? `${path}, version ${version}` : path} class="file-dialog" onClose={onClose}>
      <Loaded load={content}>{(data) => <Content data={data} path={path} onClose={onClose} />}</Loaded>
    </Dialog>
  );
}

function Content({ data, path, onClose }: { data: Uint8Array<ArrayBuffer>; path: string; onClose(): void }) {
  // The type keeps a browser from running the file, if its link is opened in a tab.
  const url = useMemo(
    () => URL.createObjectURL(new Blob([data], { type: "application/octet-stream" })),
    [data],
  );
  useEffect(() => () => URL.revokeObjectURL(url), [url]);
  const text = useMemo(() => decodeExactly(data), [data]);
  const isWhole = text === null ? PICTURE.test(path) : text.length <= SHOWN_CHARACTERS;
  return (
    <>
      {text !== null && (
        <textarea readOnly aria-label="Content" dir="auto" value={text.slice(0, SHOWN_CHARACTERS)} />
      )}
      {text === null && isWhole && <img src={url} alt={path} />}
      {!isWhole && <p class="muted">Download the file to see all of it.</p>}
      <div class="actions">
        <a class="button" href={url} download={path.split("/").pop()}>
          Download ({bytes(data.length)})
        </a>
        <button type="button" class="primary" onClick={onClose}>
          Close
        </button>
      </div>
    </>
  );
}
