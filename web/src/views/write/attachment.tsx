import { useEffect } from "preact/hooks";
import type { Folder } from "../../live/folder";
import { useStore } from "../../store";
import { Loaded, useLoad } from "../../ui/load";
import { bytes as size } from "../common/format";
import { download, mediaUrl } from "./media";
import { mediaType, nameOf } from "./paths";

export function Attachment({ folder, path }: { folder: Folder; path: string }) {
  const kind = mediaType(path).split("/")[0];
  const load = useLoad(
    async () => {
      const { bytes } = await folder.read(path);
      return { bytes, url: kind ? await mediaUrl(path, bytes) : "" };
    },
    [path],
    `${folder.replica.files.get(path)?.hash} ${useStore(folder.link.state)}`,
  );
  const url = load.value?.url;
  useEffect(() => () => url && URL.revokeObjectURL(url), [url]);
  const Player = kind === "audio" || kind === "video" ? kind : null;
  return (
    <Loaded load={load}>
      {({ bytes }) => (
        <div class="attachment">
          {kind === "image" && <img src={url} alt={nameOf(path)} />}
          {Player && <Player src={url} controls />}
          <button type="button" onClick={() => download(path, bytes)}>
            Download ({size(bytes.length)})
          </button>
        </div>
      )}
    </Loaded>
  );
}
