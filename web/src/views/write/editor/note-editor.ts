import { Compartment, EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { type Bytes, utf8 } from "../../../live/bytes";
import type { Folder, Reading } from "../../../live/folder";
import { OpenFile, type Screen } from "../../../live/open-file";
import { Store } from "../../../store";
import { decodeExactly, decodeSomehow } from "../../common/text";
import { attach } from "../attach";
import { isImage, isMarkdown, nameOf } from "../paths";
import { markdownEditing, readOnly, textEditing, writable } from "./extensions";
import { fileLayout, putTogether, takeApart } from "./layout";
import { fromServer, showing } from "./remote";

/** CodeMirror, showing one open file. */
export class NoteEditor implements Screen {
  readonly view: EditorView;
  readonly file: OpenFile;
  /** Counts changes of the text. */
  readonly edits = new Store(0);
  readonly isUtf8 = new Store(true);
  private readonly access = new Compartment();
  private canWrite = false;

  constructor(
    parent: HTMLElement,
    private readonly folder: Folder,
    path: string,
    reading: Reading,
  ) {
    const { text, layout } = takeApart(this.decode(reading.bytes));
    const extensions = [
      fileLayout.init(() => layout),
      this.access.of(readOnly),
      isMarkdown(path) ? markdownEditing(() => folder.paths.value ?? []) : [],
      textEditing,
      EditorView.updateListener.of(({ docChanged, transactions }) => {
        if (!docChanged) return;
        if (!transactions.some((it) => it.annotation(fromServer))) this.file.typed();
        this.edits.set(this.edits.value + 1);
      }),
      EditorView.domEventHandlers({
        // Word processors put a picture of the copied text beside it.
        paste: ({ clipboardData: data }) =>
          !(data?.getData("text/plain") && data.getData("text/html")) && this.attach(data?.files),
        drop: (event, view) => this.attach(event.dataTransfer?.files, view.posAtCoords(event)),
        compositionend: () => void setTimeout(() => this.file.catchUp(), 100),
      }),
    ];
    this.view = new EditorView({ parent, state: EditorState.create({ doc: text, extensions }) });
    this.file = new OpenFile(folder, path, reading, this);
  }

  bytes(): Bytes {
    return utf8(putTogether(this.view.state));
  }

  show(bytes: Bytes): void {
    this.view.dispatch(showing(this.view.state, this.decode(bytes)));
    this.allowWriting(this.canWrite);
  }

  isComposing(): boolean {
    return this.view.compositionStarted;
  }

  allowWriting(canWrite: boolean): void {
    this.canWrite = canWrite;
    const access = canWrite && this.isUtf8.value ? writable : readOnly;
    if (access !== this.access.get(this.view.state))
      this.view.dispatch({ effects: this.access.reconfigure(access) });
  }

  goToLine(number: number): void {
    const { doc } = this.view.state;
    const { from } = doc.line(Math.min(Math.max(1, number), doc.lines));
    this.view.dispatch({
      selection: { anchor: from },
      effects: EditorView.scrollIntoView(from, { y: "center" }),
    });
  }

  /** The line at the top of the window, counted from 0, with the share of it that has scrolled away. */
  topLine(): number {
    const height = this.view.scrollDOM.scrollTop - this.view.documentPadding.top;
    const block = this.view.lineBlockAtHeight(height);
    return this.view.state.doc.lineAt(block.from).number - 1 + (height - block.top) / block.height;
  }

  close(): void {
    this.file.close();
    this.view.destroy();
  }

  private decode(bytes: Bytes): string {
    const text = decodeExactly(bytes);
    this.isUtf8.set(text !== null);
    return text ?? decodeSomehow(bytes);
  }

  private attach(files: FileList | undefined, at: number | null = null): boolean {
    if (!files?.length || this.view.state.readOnly) return false;
    if (at !== null) this.view.dispatch({ selection: { anchor: at } });
    attach(this.folder, this.file.path, [...files]).then((paths) => {
      if (!paths.length || this.folder.opened !== this.file) return;
      this.view.dispatch(this.view.state.replaceSelection(paths.map(linkTo).join("\n")), {
        scrollIntoView: true,
      });
      this.view.focus();
    });
    return true;
  }
}

function linkTo(path: string): string {
  const label = nameOf(path).replace(/[[\]\\*_<`]/g, "\\$&");
  const target = nameOf(path)
    .replace(/[\s%#?:&<>]/g, encodeURIComponent)
    .replace(/[()]/g, "\\$&");
  return `${isImage(path) ? "!" : ""}[${label}](${target})`;
}
