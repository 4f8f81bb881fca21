"""Fills chunks with what the server lacks, across files."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import TypeVar

import zstandard

from syncline.client.recipe.offer import ItemOffer
from syncline.wire.sync_pb2 import SyncChunk

# Before compression, and under the limit even if nothing compresses.
_CHUNK_BYTES = 1_900_000
_RECORD_BYTES = 32  # tags, lengths and a block's type

T = TypeVar("T")


def fill_chunks(items: Iterable[ItemOffer]) -> Iterator[tuple[bytes, int]]:
    """Each chunk's body, and its count of blocks."""
    filler = _Filler()
    for item in items:
        filler.add(item)
        yield from filler.sealed
        filler.sealed.clear()
    filler.seal()
    yield from filler.sealed


class _Filler:
    def __init__(self) -> None:
        self.sealed: list[tuple[bytes, int]] = []
        self._chunk, self._size = SyncChunk(content_type="blocks"), 0

    def add(self, item: ItemOffer) -> None:
        name = item.document.name
        overhead = len(name.encode()) + _RECORD_BYTES
        blocks = item.blocks or []
        weights = [overhead + len(f"{it.key}{it.name or it.key}{it.text}".encode()) for it in blocks]
        for part in self._fitted(blocks, weights):
            add_block = self._chunk.blocks.add
            for block in part:
                # Assigning takes half as long as keywords do.
                message = add_block()
                message.item_name, message.key, message.source_text = name, block.key, block.text
                message.name = block.key if block.name is None else block.name
                message.translatable = block.translatable
                if block.type:
                    message.type = block.type
        if item.blocks is not None and not item.is_new:
            layout = bytes.fromhex("".join(item.digests))
            for _ in self._fitted([layout], [overhead + len(layout)]):
                self._chunk.layouts.add(item_name=name, digests=layout)
        for language, values in item.translations.items():
            weights = [
                overhead + len(f"{language}{key}{it.text}{it.spelling}".encode())
                for key, it in values.items()
            ]
            for keys in self._fitted(list(values), weights):
                add_row = self._chunk.translations.add
                for key in keys:
                    row, value = add_row(), values[key]
                    row.item_name, row.locale, row.key, row.text = name, language, key, value.text
                    if value.draft or value.spelling or value.uncommitted:
                        row.draft, row.spelling, row.uncommitted = (
                            value.draft,
                            value.spelling,
                            value.uncommitted,
                        )

    def seal(self) -> None:
        if self._size:
            self._chunk.record_count = count = len(self._chunk.blocks)
            self.sealed.append((zstandard.compress(self._chunk.SerializeToString(), level=1), count))
            self._chunk, self._size = SyncChunk(content_type="blocks"), 0

    def _fitted(self, records: list[T], weights: list[int]) -> Iterator[list[T]]:
        """Runs of records, each of which the chunk of that moment has room for."""
        ends, start = list(accumulate(weights, initial=0)), 0
        while start < len(records):
            if self._size + weights[start] > _CHUNK_BYTES:
                self.seal()
            stop = max(start + 1, bisect(ends, ends[start] + _CHUNK_BYTES - self._size) - 1)
            self._size += ends[stop] - ends[start]
            yield records[start:stop]
            start = stop
