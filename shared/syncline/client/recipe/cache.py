"""The sync cache: a stream's mirror, and what push and pull found in files that have not changed since.

It is only a cache: losing it changes no result.
"""

import os
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Struct

from syncline import formats
from syncline.client.recipe.documents import Contents, Document
from syncline.client.recipe.files import Stamp
from syncline.client.recipe.mirror import Mirror
from syncline.model.blocks import MARKDOWN, digest
from syncline.model.hashes import content_hash
from syncline.system.files import write_whole

CACHE_FOLDER = ".kapi/cache"

T = TypeVar("T")


class Cache:
    def __init__(self, root: Path, url: str, stream: str) -> None:
        # Beside kapi's own cache, which means something else by the same words.
        self.folder = root / CACHE_FOLDER / "syncline"
        self._path = self.folder / f"{digest(f'{url} {stream}')}.json"
        self._saved: tuple[Mirror, int] | None = None

    def load(self, empty: Mirror) -> Mirror:
        """The copy that was saved, if it is of the same things as `empty`."""
        mirror: Mirror | None = _read(self._path, msgspec.json, Mirror)
        if mirror is None or (mirror.languages, mirror.with_pages) != (empty.languages, empty.with_pages):
            return empty
        self._saved = mirror, mirror.cursor
        return mirror

    def save(self, mirror: Mirror) -> None:
        if not (self._saved and self._saved[0] is mirror and self._saved[1] == mirror.cursor):
            _write(self._path, msgspec.json, mirror)


class _Finding(Struct, Generic[T], array_like=True, gc=False):
    settings: str
    stamps: list[Stamp | None]  # empty if they cannot be trusted yet
    fingerprint: str
    value: T


class Findings(Generic[T]):
    """What a command made of each document, whatever the stream."""

    def __init__(self, cache: Cache, command: str, kind: type[T]) -> None:
        self._path = cache.folder / command
        by_name = dict[str, _Finding[kind]]  # type: ignore[valid-type]
        self._known: dict[str, _Finding[T]] = _read(self._path, msgspec.msgpack, by_name) or {}
        self._is_changed = False

    def get(self, document: Document) -> T | None:
        """None if a file has changed. Its stamp mostly tells, and else its content."""
        known = self._known.get(document.name)
        if known is None or known.settings != _settings(document):
            return None
        if known.stamps != _stamps(document):
            if known.fingerprint != _fingerprint(document.read()):
                return None
            if stamps := _trusted_stamps(document):
                known.stamps, self._is_changed = stamps, True
        return known.value

    def put(self, document: Document, contents: Contents, value: T, *, is_as_found: bool = True) -> None:
        if document.format != MARKDOWN:  # a page is read with the server's help
            stamps = _trusted_stamps(document) if is_as_found else []
            self._known[document.name] = _Finding(_settings(document), stamps, _fingerprint(contents), value)
            self._is_changed = True

    def save(self, documents: list[Document]) -> None:
        if self._is_changed:
            known = self._known
            if len(known) > len(documents):
                known = {it.name: known[it.name] for it in documents if it.name in known}
            _write(self._path, msgspec.msgpack, known)


def _settings(document: Document) -> str:
    rule = document.rule
    return f"{document.format} {rule.source_language} {','.join(document.targets)} {rule.collection}"


def _stamps(document: Document) -> list[Stamp | None]:
    stamps = [document.source.stamp]
    for file in document.targets.values():
        stamps.append(file.stamp)
    return stamps


def _trusted_stamps(document: Document) -> list[Stamp | None]:
    stamps = _stamps(document)
    return [] if any(it and it.is_racy for it in stamps) else stamps


def _fingerprint(contents: Contents) -> str:
    return content_hash(msgspec.msgpack.encode(contents))[:32]


def _read(path: Path, codec: ModuleType, kind: Any) -> Any:
    with suppress(OSError, msgspec.DecodeError, UnicodeError):
        installed_at, record = codec.decode(path.read_bytes(), type=tuple[int, kind])
        if installed_at == _installed_at():
            return record
    return None


def _write(path: Path, codec: ModuleType, record: object) -> None:
    with suppress(OSError, OverflowError):  # a file's time can be any number
        if not (ignore := path.with_name(".gitignore")).exists():
            write_whole(ignore, b"*\n", durable=False)
        write_whole(path, codec.encode((_installed_at(), record)), durable=False)


def _installed_at() -> int:
    """Another release's parsers may read the same bytes differently."""
    return max(entry.stat().st_mtime_ns for entry in os.scandir(formats.__path__[0]) if entry.is_file())
