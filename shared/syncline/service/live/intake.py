"""Content that a client sent, hashed by the server and held until a commit needs it."""

from syncline.model.errors import Code, Refusal
from syncline.model.hashes import content_hash
from syncline.store.packs import Sealed
from syncline.wire.live import MAX_BATCH_CHANGES, MAX_PUSH_BYTES
from syncline.wire.packs import Codec, split


class Intake:
    def __init__(self, max_file_bytes: int) -> None:
        self.sealed: dict[str, Sealed] = {}
        self._max_file_bytes = max_file_bytes
        self._codec = Codec()
        self._bytes = 0
        self._records = 0

    def add(self, content: bytes) -> None:
        self.sealed[content_hash(content)] = Sealed(len(content), self._codec.seal(content))

    def add_pack(self, pack: bytes) -> None:
        for record in split(pack):
            content = self._codec.open(record, self._max_file_bytes)
            self.sealed[content_hash(content)] = Sealed(len(content), record)
            self._bytes += max(len(content), len(record))
            self._records += 1
            if self._bytes > MAX_PUSH_BYTES or self._records > MAX_BATCH_CHANGES:
                raise Refusal(
                    Code.TOO_LARGE,
                    f"A push holds at most {MAX_PUSH_BYTES} bytes in {MAX_BATCH_CHANGES} files.",
                )

    def read(self, hash: str) -> bytes:
        return self._codec.open(self.sealed[hash].record, self.sealed[hash].size)
