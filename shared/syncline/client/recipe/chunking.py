"""Cuts what the server lacks into pushes, and a push into chunks, across files."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple, TypeVar

from syncline.client.recipe.offer import ItemOffer
from syncline.model.blocks import Block
from syncline.model.translations import Value
from syncline.wire.blocks import MAX_PUSH_ITEMS, MAX_PUSH_STRINGS
from syncline.wire.sync_pb2 import SyncChunk

# Before compression, and under the limit even if nothing compresses.
_CHUNK_BYTES = 1_900_000
_RECORD_BYTES = 32  # tags, lengths and a block's type

T = TypeVar("T")


class Piece(NamedTuple):
    """One file's share of a push."""

    item: ItemOffer
    language: str | None  # None for the source


def in_parts(items: list[ItemOffer], *, may_rename: bool) -> list[list[Piece]]:
    """Nearly always one. A rename shows only within a push, so `may_rename` keeps the sources together."""
    sources = [Piece(item, None) for item in items if item.blocks is not None]
    targets = [Piece(item, language) for item in items for language in item.translations]
    parts: list[list[Piece]] = [[]]
    size = 0
    for piece in (*sources, *targets):
        item, language = piece
        # A translation counts in full, and a file as some strings, which keeps within the other limits too.
        strings = len(item.translations[language] if language else item.blocks or ())
        weight = max(strings, MAX_PUSH_STRINGS // MAX_PUSH_ITEMS)
        if size and size + weight > MAX_PUSH_STRINGS and (language or not may_rename):
            parts.append([])
            size = 0
        parts[-1].append(piece)
        size += weight
    return parts


def fill_chunks(pieces: Iterable[Piece]) -> Iterator[SyncChunk]:
    filler = _Filler()
    for item, language in pieces:
        name = item.document.name
        if language:
            filler.add_translations(name, language, item.translations[language])
        else:
            filler.add_blocks(name, item.blocks or [])
            if not item.is_new:
                filler.add_layout(name, bytes.fromhex("".join(item.digests)))
        yield from filler.full
        filler.full.clear()
    filler.close()
    yield from filler.full


class _Filler:
    """Fields are assigned, because keywords take half as long again."""

    def __init__(self) -> None:
        self.full: list[SyncChunk] = []
        self._chunk, self._size = SyncChunk(content_type="blocks"), 0

    def add_blocks(self, name: str, blocks: list[Block]) -> None:
        texts = [f"{it.key}{it.name or it.key}{it.text}" for it in blocks]
        for run in self._fitted(name, blocks, map(str.encode, texts)):
            add = self._chunk.blocks.add
            for block in run:
                message = add()
                message.item_name, message.key, message.source_text = name, block.key, block.text
                message.name = block.key if block.name is None else block.name
                message.translatable = block.translatable
                if block.type:
                    message.type = block.type

    def add_layout(self, name: str, digests: bytes) -> None:
        for _ in self._fitted(name, [digests], [digests]):
            self._chunk.layouts.add(item_name=name, digests=digests)

    def add_translations(self, name: str, language: str, values: dict[str, Value]) -> None:
        texts = [f"{language}{key}{it.text}{it.spelling}" for key, it in values.items()]
        for run in self._fitted(name, list(values), map(str.encode, texts)):
            add = self._chunk.translations.add
            for key in run:
                row, value = add(), values[key]
                row.item_name, row.locale, row.key, row.text = name, language, key, value.text
                if value.draft or value.spelling or value.uncommitted:
                    row.draft, row.spelling, row.uncommitted = value.draft, value.spelling, value.uncommitted

    def close(self) -> None:
        if self._size:
            self._chunk.record_count = len(self._chunk.blocks)
            self.full.append(self._chunk)
            self._chunk, self._size = SyncChunk(content_type="blocks"), 0

    def _fitted(self, name: str, records: list[T], contents: Iterable[bytes]) -> Iterator[list[T]]:
        """Runs of records, each of which the chunk of that moment has room for."""
        overhead = len(name.encode()) + _RECORD_BYTES
        weights = [overhead + length for length in map(len, contents)]
        ends, start = list(accumulate(weights, initial=0)), 0
        while start < len(records):
            if self._size + weights[start] > _CHUNK_BYTES:
                self.close()
            stop = max(start + 1, bisect(ends, ends[start] + _CHUNK_BYTES - self._size) - 1)
            self._size += ends[stop] - ends[start]
            yield records[start:stop]
            start = stop
