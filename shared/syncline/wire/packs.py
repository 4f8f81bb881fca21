"""Packs: how content travels and rests.

A pack is a run of records, and a record is one zstd frame behind a skippable frame that gives its
length. So any run of whole records is a pack too, one blob can be read by a byte range, and `zstd -d`
reads it all. A record names no hash: its reader computes one.
"""

import struct
from collections.abc import Iterable, Iterator

import zstandard

from syncline.model.errors import Code, Refusal

PACK_BYTES = 8 * 2**20

_HEADER = struct.Struct("<III")
_FORMAT_1 = 0x184D2A51  # one of the 16 magic numbers of skippable frames


class Codec:
    """Makes and opens records. Use one per thread."""

    def __init__(self, level: int = 3) -> None:
        self._compressor = zstandard.ZstdCompressor(level=level)
        self._decompressor = zstandard.ZstdDecompressor()

    def seal(self, content: bytes) -> bytes:
        return _record(self._compressor.compress(content))

    def seal_all(self, contents: list[bytes]) -> list[bytes]:
        """In one call to zstd, during which other threads run undisturbed."""
        if not any(contents):  # zstd would refuse
            return list(map(self.seal, contents))
        frames = self._compressor.multi_compress_to_buffer([*contents])
        return [_record(frames[at].tobytes()) for at in range(len(frames))]

    def open(self, record: bytes, limit: int) -> bytes:
        frame = record[_HEADER.size :]
        try:
            size = zstandard.frame_content_size(frame)
            if size > limit:
                raise Refusal(Code.TOO_LARGE, f"Content of {size} bytes is over the limit of {limit}.")
            if size < 0:
                raise _damaged("a frame does not state its size")
            if size:
                content = self._decompressor.decompress(frame, allow_extra_data=False)
            else:  # `decompress` skips every check on a frame that claims to be empty
                content = self._decompressor.stream_reader(frame, read_across_frames=True).read(1)
        except zstandard.ZstdError as error:
            raise _damaged(str(error)) from error
        if len(content) != size:
            raise _damaged("a frame is not of its stated size")
        return content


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


def _record(frame: bytes) -> bytes:
    return _HEADER.pack(_FORMAT_1, 4, len(frame)) + frame


def _damaged(cause: str) -> Refusal:
    return Refusal(Code.BAD_REQUEST, f"The pack is damaged: {cause}.")
