"""Cuts what the server lacks into pushes, and a push into chunks, across files."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeVar

from syncline.client.recipe.offer import ItemOffer
from syncline.model.blocks import Block
from syncline.model.translations import Value
from syncline.wire.blocks import MAX_PUSH_ITEMS, MAX_PUSH_STRINGS
from syncline.wire.sync_pb2 import Layout, SyncChunk

# Before compression, and under the limit even if nothing compresses.
_CHUNK_BYTES = 1_900_000
_RUN = 1000  # records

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


def fill_chunks(pieces: Iterable[Piece]) -> Iterator[tuple[bytes, int]]:
    """Each chunk before compression, and its count of blocks. Joined messages are one message."""
    parts: list[bytes] = []
    size = count = 0
    for data, blocks in chain.from_iterable(map(_encoded, pieces)):
        if parts and size + len(data) > _CHUNK_BYTES:
            yield _joined(parts, count)
            parts, size, count = [], 0, 0
        parts.append(data)
        size, count = size + len(data), count + blocks
    if parts:
        yield _joined(parts, count)


def _joined(parts: list[bytes], count: int) -> tuple[bytes, int]:
    return b"".join([SyncChunk(content_type="blocks", record_count=count).SerializeToString(), *parts]), count


def _encoded(piece: Piece) -> Iterator[tuple[bytes, int]]:
    item, language = piece
    name = item.document.name
    if language:
        yield from _fitted(partial(_translations, name, language), list(item.translations[language].items()))
        return
    yield from _fitted(partial(_blocks, name), item.blocks or [])
    if not item.is_new:
        layout = Layout(item_name=name, digests=bytes.fromhex("".join(item.digests)))
        yield SyncChunk(layouts=[layout]).SerializeToString(), 0


def _fitted(
    fill: Callable[[list[T]], SyncChunk], records: list[T], run: int = _RUN
) -> Iterator[tuple[bytes, int]]:
    """In runs that each fit a chunk."""
    for at in range(0, len(records), run):
        data = (message := fill(some := records[at : at + run])).SerializeToString()
        if len(data) > _CHUNK_BYTES and len(some) > 1:
            yield from _fitted(fill, some, len(some) // 2)
        else:
            yield data, len(message.blocks)


def _blocks(name: str, blocks: list[Block]) -> SyncChunk:
    chunk = SyncChunk()
    add = chunk.blocks.add
    for block in blocks:
        message = add()  # keywords would take half as long again
        message.item_name, message.key, message.source_text = name, block.key, block.text
        message.name = block.key if block.name is None else block.name
        message.translatable = block.translatable
        if block.type:
            message.type = block.type
    return chunk


def _translations(name: str, language: str, values: list[tuple[str, Value]]) -> SyncChunk:
    chunk = SyncChunk()
    add = chunk.translations.add
    for key, value in values:
        row = add()
        row.item_name, row.locale, row.key, row.text = name, language, key, value.text
        if value.draft or value.spelling or value.uncommitted:
            row.draft, row.spelling, row.uncommitted = value.draft, value.spelling, value.uncommitted
    return chunk
