"""A push's chunks, between their upload and the commit."""

import re
import secrets
from collections.abc import Iterator
from typing import NamedTuple

from syncline.model.errors import Code, Refusal
from syncline.model.hashes import content_hash
from syncline.service.core import Core
from syncline.store.ports import TEMPORARY
from syncline.wire import sync_pb2 as proto
from syncline.wire.blocks import ChunkRef
from syncline.wire.chunks import decode_chunk, parse_chunk, unpack_chunk
from syncline.wire.live import MAX_PUSH_BYTES


class Basis(NamedTuple):
    """What a negotiation saw. Nothing is stored for an upload, so its id names this."""

    last_push: int
    fork: int | None = None  # for a stream that is yet to be made: main's version, if not its head

    def new_upload_id(self) -> str:
        return f"{self.last_push}{f'.{self.fork}' if self.fork else ''}-{secrets.token_hex(12)}"

    def upload_id_after(self, upload_id: str) -> str:
        """The same for a repeated request."""
        return f"{self.last_push}-{upload_id.partition('-')[2]}"

    @classmethod
    def of(cls, upload_id: str) -> "Basis":
        if not (found := re.fullmatch(r"([0-9]{1,12})(?:\.([1-9][0-9]{0,11}))?-[0-9a-f]{24}", upload_id)):
            raise Refusal(Code.BAD_REQUEST, "The upload_id is not one that push/init gave.")
        return cls(int(found[1]), int(found[2]) if found[2] else None)


class Upload:
    def __init__(self, core: Core, project: str, upload_id: str) -> None:
        Basis.of(upload_id)
        self._ports = core.ports
        self._prefix = f"{TEMPORARY}{project}/chunks/{upload_id}-"

    def put(self, index: int, body: bytes) -> None:
        decode_chunk(body)
        self._ports.blobs.put(f"{self._prefix}{index}", body)

    def chunks(self, refs: list[ChunkRef]) -> Iterator[proto.SyncChunk]:
        """One at a time: a parsed chunk takes several times its size."""
        too_large = Refusal(Code.TOO_LARGE, f"A push holds at most {MAX_PUSH_BYTES} bytes of chunks.")
        if sum(ref.byte_size for ref in refs) > MAX_PUSH_BYTES:
            raise too_large
        if len({ref.index for ref in refs}) < len(refs):
            raise Refusal(Code.BAD_REQUEST, "The manifest names a chunk twice.")
        size = 0
        for body in self._ports.each(self._get, sorted(refs, key=lambda ref: ref.index)):
            if (size := size + len(unpacked := unpack_chunk(body))) > MAX_PUSH_BYTES:
                raise too_large
            yield parse_chunk(unpacked)

    def _get(self, ref: ChunkRef) -> bytes:
        body = self._ports.blobs.get(f"{self._prefix}{ref.index}")
        if body is None:
            raise Refusal(
                Code.BAD_REQUEST, f"Chunk {ref.index} was not uploaded, or has expired. Push again."
            )
        if (content_hash(body), len(body), "blocks") != (ref.hash, ref.byte_size, ref.content_type):
            raise Refusal(Code.BAD_REQUEST, f"Chunk {ref.index} is not what the manifest says. Push again.")
        return body
