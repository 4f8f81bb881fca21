import type { Bytes } from "../../live/bytes";

/** Null unless it is UTF-8 text, which alone encodes back to the same bytes. A byte-order mark is kept. */
export function decodeExactly(bytes: Bytes): string | null {
  try {
    return bytes.includes(0)
      ? null
      : new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return null;
  }
}

/** For reading only. */
export function decodeSomehow(bytes: Bytes): string {
  const marks: Record<string, string> = { "255,254": "utf-16le", "254,255": "utf-16be" };
  return (
    decodeExactly(bytes) ?? new TextDecoder(marks[bytes.slice(0, 2).join()] ?? "windows-1252").decode(bytes)
  );
}
