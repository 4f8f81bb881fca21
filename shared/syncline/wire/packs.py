"""Packs: how content travels and rests.

A pack is a run of records, and a record is one zstd frame behind a skippable frame that gives its
length. So any run of whole records is a pack too, one blob can be read by a byte range, and `zstd -d`
reads it all. A record names no hash: its reader computes one.
"""

import os
import struct
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import zstandard

from syncline.model.errors import Code, Refusal

PACK_BYTES = 8 * 2**20

_THREADS, _THREAD_BYTES = 4, 2**19
_FRAME_HEADER_BYTES = 18  # at most
_HEADER = struct.Struct("<III")
_FORMAT_1 = 0x184D2A51  # one of the 16 magic numbers of skippable frames

T = TypeVar("T")


class Codec:
    """Makes and opens records. Use one per thread."""

    def __init__(self, level: int = 3) -> None:
        self._compressor = zstandard.ZstdCompressor(level=level)
        self._decompressor = zstandard.ZstdDecompressor()

    def seal(self, content: bytes) -> bytes:
        frame = self._compressor.compress(content)
        return _HEADER.pack(_FORMAT_1, 4, len(frame)) + frame

    def open(self, record: bytes, limit: int) -> bytes:
        size = stated_size(record, limit)
        try:
            # Not `decompress`, which skips every check on a frame that claims to be empty.
            reader = self._decompressor.stream_reader(record[_HEADER.size :], read_across_frames=True)
            content = reader.read(size + 1)
        except zstandard.ZstdError as error:
            raise _damaged(str(error)) from error
        if len(content) != size:
            raise _damaged("a frame is not of its stated size")
        return content


def stated_size(record: bytes, limit: int) -> int:
    try:
        size = zstandard.frame_content_size(record[_HEADER.size : _HEADER.size + _FRAME_HEADER_BYTES])
    except zstandard.ZstdError as error:
        raise _damaged(str(error)) from error
    if size > limit:
        raise Refusal(Code.TOO_LARGE, f"Content of {size} bytes is over the limit of {limit}.")
    if size < 0:
        raise _damaged("a frame does not state its size")
    return size


def across_cores(work: Callable[[Codec, bytes], T], items: list[bytes]) -> list[T]:
    """The results in order. zstd and SHA-256 release the interpreter's lock, so threads share a large job."""

    def work_on(group: list[bytes]) -> list[T]:
        codec = Codec()
        return [work(codec, item) for item in group]

    if len(groups := list(in_groups(items, _THREAD_BYTES))) < 2:
        return work_on(items)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _THREADS)) as pool:
        return [result for results in pool.map(work_on, groups) for result in results]


def split(pack: bytes) -> Iterator[bytes]:
    at = 0
    while at < len(pack):
        if len(pack) - at < _HEADER.size:
            raise _damaged("it is cut short")
        magic, four, length = _HEADER.unpack_from(pack, at)
        end = at + _HEADER.size + length
        if (magic, four) != (_FORMAT_1, 4) or end > len(pack):
            raise _damaged("it is cut short, or of an unknown format")
        yield pack[at:end]
        at = end


def in_groups(records: Iterable[bytes], limit: int = PACK_BYTES) -> Iterator[list[bytes]]:
    """Runs of at most `limit` bytes. A larger record goes alone."""
    group: list[bytes] = []
    size = 0
    for record in records:
        if group and size + len(record) > limit:
            yield group
            group, size = [], 0
        group.append(record)
        size += len(record)
    if group:
        yield group


def _damaged(cause: str) -> Refusal:
    return Refusal(Code.BAD_REQUEST, f"The pack is damaged: {cause}.")
