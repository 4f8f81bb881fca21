"""Blobs as files, with signed URLs that the gateway serves."""

import hmac
import secrets
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

from syncline.store.ports import TEMPORARY, URL_SECONDS
from syncline.system.files import flush, write_whole

_TEMPORARY_SECONDS = 24 * 3600


class FileBlobs:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._secret = secrets.token_bytes(32)  # URLs die with the process; clients ask again
        root.mkdir(exist_ok=True)
        flush([str(root.parent)])

    def path(self, key: str) -> Path:
        return self._root / key

    def put(self, key: str, data: bytes) -> None:
        # A temporary blob is checked by its reader, who can have it sent again.
        write_whole(self.path(key), data, durable=not key.startswith(TEMPORARY), scratch=self.path(TEMPORARY))

    def get(self, key: str, span: tuple[int, int] | None = None) -> bytes | None:
        try:
            with self.path(key).open("rb") as file:
                if span is None:
                    return file.read()
                file.seek(span[0])
                return file.read(span[1] - span[0])
        except FileNotFoundError:
            return None

    def clear(self, folder: str) -> bool:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.path(folder))
        return not self.path(folder).exists()

    def download_url(self, key: str) -> str:
        return self._url("GET", key, {})

    def upload_url(self, key: str, size: int, hash: str) -> tuple[str, dict[str, str]]:
        return self._url("PUT", key, {"size": str(size), "hash": hash}), {}

    def is_signed(self, method: str, key: str, query: Mapping[str, str]) -> bool:
        terms = {name: value for name, value in query.items() if name != "signature"}
        given = query.get("signature", "").encode(errors="replace")
        expected = self._signature(method, key, terms).encode()
        return hmac.compare_digest(given, expected) and time.time() < int(terms["expires"])

    def sweep(self) -> None:
        for path in self.path(TEMPORARY).rglob("*"):
            with suppress(FileNotFoundError):  # it has just been put in its place
                if path.is_file() and path.stat().st_mtime < time.time() - _TEMPORARY_SECONDS:
                    path.unlink()

    def _url(self, method: str, key: str, terms: dict[str, str]) -> str:
        terms = terms | {"expires": str(int(time.time()) + URL_SECONDS)}
        return f"/blobs/{key}?{urlencode(terms | {'signature': self._signature(method, key, terms)})}"

    def _signature(self, method: str, key: str, terms: Mapping[str, str]) -> str:
        return hmac.digest(self._secret, ascii((method, key, sorted(terms.items()))).encode(), "sha256").hex()
