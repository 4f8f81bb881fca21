"""An item as the rows of a pull, each already encoded."""

import mimetypes
import posixpath
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from syncline.model.blocks import MARKDOWN, Block, text_hash
from syncline.model.translations import Translation, Translations
from syncline.service.blocks.content import Content, item_key, page_key, target_key
from syncline.service.live.files import path_of
from syncline.store.records import Entry
from syncline.wire.blocks import ItemChange
from syncline.wire.chunks import plain_segments

_ROW_CHARACTERS = 200_000


class _Outline(Struct):
    """An `Item`, without the cost of its blocks."""

    format: str = ""
    retired: tuple[Block, ...] = ()


def block_rows(content: Content, name: str, locales: list[str], part: slice = slice(None)) -> Iterator[bytes]:
    """Every block: `kapi` rewrites a target file from one pull alone."""
    by_locale = {locale: content.translations(name, locale).by_key for locale in locales}
    for block in content.item(name).blocks[part]:
        targets = {
            locale: _segments(held[block.key]) for locale, held in by_locale.items() if block.key in held
        }
        yield msgspec.json.encode(_block(name, block) | ({"targets": targets} if targets else {}))


class Changes(NamedTuple):
    """Only what changed after the commit `since`."""

    content: Content
    locales: list[str]
    since: int
    with_pages: bool

    def keys(self, name: str) -> list[str]:
        """Those that its rows are made from."""
        tree = self.content.tree
        keys = [target_key(name, locale) for locale in self.locales]
        # An item's first version has lost nothing.
        if (item := tree.get(item_key(name))) and (item.previous or self.with_pages):
            keys += [item.key, page_key(name)]
        return [key for key in keys if (entry := tree.get(key)) and entry.version > self.since]

    def rows(self, name: str) -> Iterator[bytes]:
        if item_key(name) in self.keys(name):
            yield msgspec.json.encode(_source_row(self.content, name))
        for locale in self.locales:
            if (entry := self.content.tree.get(target_key(name, locale))) and entry.version > self.since:
                yield from map(
                    msgspec.json.encode, _translation_rows(self.content, name, locale, entry, self.since)
                )


def _source_row(content: Content, name: str) -> ItemChange:
    item = content.read(item_key(name), _Outline) or _Outline()
    removed = {block.key for block in item.retired}
    if removed or item.format == MARKDOWN:
        live = {block.key for block in content.item(name).blocks}
        # A page's keys are digests of text. A client that has moved on needs today's too, or it would
        # take an untranslated paragraph of this version for a translation.
        removed = removed | live if item.format == MARKDOWN else removed - live
    entry = None if content.is_pushed(name) else content.tree.get(page_key(name))
    page = (content.data_of(entry) or b"") if entry else None
    return ItemChange(name, removed=tuple(sorted(removed)), page=page)


def _translation_rows(
    content: Content, name: str, locale: str, entry: Entry, since: int
) -> Iterator[ItemChange]:
    is_new = not (since and entry.previous)
    if is_new and (stored := content.data_of(entry)) and len(stored) <= _ROW_CHARACTERS:
        yield ItemChange(name, locale, Raw(stored), is_whole=True)
        return
    held = content.translations(name, locale)
    is_whole = is_new or bool(held.leftovers)  # only there does a key lose its translation
    rows = [Translations()]
    size = 0
    for key, translation in held.by_key.items():
        if is_whole or translation.version > since:
            if (size := size + len(key) + len(translation.text) + 100) > _ROW_CHARACTERS:
                rows.append(Translations())
                size = len(translation.text)
            rows[-1].by_key[key] = translation
    rows[-1] = replace(held, by_key=rows[-1].by_key)
    for number, row in enumerate(rows):
        yield ItemChange(name, locale, Raw(msgspec.json.encode(row)), is_whole and number == 0)


def media_row(entry: Entry) -> bytes:
    assert entry.blob
    path = path_of(entry)
    return msgspec.json.encode(
        {
            "id": path,
            "item_name": path,
            "mime_type": mimetypes.guess_type(path)[0] or "application/octet-stream",
            "filename": posixpath.basename(path),
            "size_bytes": entry.blob.size,
            "blob_key": entry.blob.hash,
        }
    )


def _block(name: str, block: Block) -> dict[str, Any]:
    row = {
        "id": block.id or block.key,
        "key": block.key,
        "item_name": name,
        "name": block.kapi_name,
        "translatable": block.translatable,
        "source": plain_segments(block.text),
        "source_text": block.text,
        "content_hash": text_hash(block.text),
    }
    return row | ({"type": block.type} if block.type else {}) | (block.extra or {})


def _segments(translation: Translation) -> list[dict[str, Any]]:
    first, *rest = translation.segments or plain_segments(translation.text)
    properties = {"__status": "draft" if translation.draft else "translated"} | first.get("properties", {})
    if translation.origin in ("machine", "memory"):
        properties |= {"__origin_kind": translation.origin, "__origin_engine": translation.engine}
    if translation.earlier_source is not None:
        properties |= {"__stale": "true", "__earlier_source": translation.earlier_source}
    if translation.conflicts:
        properties["__conflicts"] = msgspec.json.encode(translation.conflicts).decode()
    return [first | {"properties": properties}, *rest]
