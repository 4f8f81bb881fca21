"""Compresses changed content on another core, while the scan that found it goes on."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from syncline.wire.packs import Codec

_GROUP_BYTES = 2**20
_OFFERED_BYTES = 64 * 2**20


class Sealer:
    """Holds content by its hash, until it is taken as records."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1)
        self.clear()

    def clear(self) -> None:
        self.sizes: dict[str, int] = {}
        self._records: dict[str, bytes] = {}
        self._sealing: list[Future[dict[str, bytes]]] = []
        self._group: dict[str, bytes] = {}
        self._bytes = self._group_bytes = 0

    def offer(self, hash: str, content: bytes) -> None:
        """Content that may be sent soon. What there is no room for is read again then."""
        if self._bytes + len(content) <= _OFFERED_BYTES:
            self.add(hash, content)

    def add(self, hash: str, content: bytes) -> None:
        if hash in self.sizes:
            return
        self.sizes[hash], self._group[hash] = len(content), content
        self._bytes += len(content)
        self._group_bytes += len(content)
        if self._group_bytes >= _GROUP_BYTES:
            self._sealing.append(self._pool.submit(_seal, self._take_group()))

    def take(self, hashes: Iterable[str]) -> list[bytes]:
        self._records |= _seal(self._take_group())
        while self._sealing:
            self._records |= self._sealing.pop().result()
        records = []
        for hash in hashes:
            self._bytes -= self.sizes.pop(hash)
            records.append(self._records.pop(hash))
        return records

    def _take_group(self) -> dict[str, bytes]:
        group, self._group, self._group_bytes = self._group, {}, 0
        return group


def _seal(contents: dict[str, bytes]) -> dict[str, bytes]:
    return dict(zip(contents, Codec().seal_all(list(contents.values())), strict=True))
