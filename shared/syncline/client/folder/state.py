"""A folder's sync state: SQLite in `.syncline/`, held in memory and saved in transactions."""

import hashlib
import secrets
import shutil
import sqlite3
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from syncline.client.folder.hold import Deletes
from syncline.client.folder.plan import Tracked
from syncline.client.folder.problems import Problem
from syncline.client.folder.rules import STATE_FOLDER
from syncline.model.changes import FileState
from syncline.model.errors import SynclineError
from syncline.model.hashes import START
from syncline.system.files import write_whole
from syncline.wire.live import Push
from syncline.wire.project import ProjectInfo

_FORMAT = 1
_PAST_VERSIONS = 500_000
_INLINE_PACK_BYTES = 2**18  # a larger pack rests in a file: SQLite would write it four times over
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE link (id INTEGER PRIMARY KEY, json BLOB);
CREATE TABLE files (
    path TEXT PRIMARY KEY, base TEXT, base_version INTEGER, stamp TEXT,
    remote TEXT, remote_version INTEGER, size INTEGER, mtime INTEGER
) WITHOUT ROWID;
CREATE TABLE batch (part INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE past (digest BLOB);
PRAGMA user_version = {_FORMAT};
COMMIT;
"""


def new_device_id() -> str:
    return secrets.token_hex(8)


class Link(Struct):
    """What the folder is linked to, and how far it has come."""

    url: str
    project: ProjectInfo
    device: str = msgspec.field(default_factory=new_device_id)
    stream: str = "main"
    batches: int = 0
    cursor: str = START
    rules: tuple[str, ...] = ()  # the ignore rules, as they last stood for a while
    deletes: Deletes = msgspec.field(default_factory=Deletes)
    # For `status`, which runs in another process.
    last_contact: int = 0
    offline: str | None = None
    degraded: str | None = None
    setbacks: dict[str, Problem] = msgspec.field(default_factory=dict)


class Batch(NamedTuple):
    """The push in flight. It is sent again, unchanged, until it is answered."""

    push: Push
    packs: list[bytes]


def state_path(root: Path) -> Path:
    return root / STATE_FOLDER / "state.db"


def _open(root: Path) -> sqlite3.Connection:
    db = sqlite3.connect(state_path(root), timeout=10)
    # A small cache, since all that is read stays in memory anyway.
    db.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -256")
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found > _FORMAT:
        raise SynclineError(f"{state_path(root)} was written by a later release. Upgrade Syncline.")
    if found == 0:
        db.executescript(_SCHEMA)
    return db


def _link_in(db: sqlite3.Connection) -> Link | None:
    row = db.execute("SELECT json FROM link").fetchone()
    return msgspec.json.decode(row[0], type=Link) if row else None


def read_link(root: Path) -> Link | None:
    if not state_path(root).exists():
        return None
    db = _open(root)
    try:
        return _link_in(db)
    finally:
        db.close()


class State:
    def __init__(self, root: Path, if_new: Link) -> None:
        self._db = _open(root)
        self._outbox = root / STATE_FOLDER / "outbox"
        with self._db:
            self._db.execute("BEGIN")  # one snapshot, though a watcher may be writing
            stored = _link_in(self._db)
            self.tracked = {
                # Paths and hashes are most of a watcher's memory, so equal ones are shared.
                sys.intern(path): Tracked(base, version, stamp, base if remote == base else remote, *rest)
                for path, base, version, stamp, remote, *rest in self._db.execute("SELECT * FROM files")
            }
            parts = [data for (data,) in self._db.execute("SELECT data FROM batch ORDER BY part")]
        self.link = stored or if_new
        self.batch = (
            Batch(msgspec.json.decode(parts[0], type=Push), self._packs(parts[1:])) if parts else None
        )
        self._saved_batch = self.batch
        self._saved_link = msgspec.json.encode(stored)
        self._unsaved: set[str] = set()
        self._past: list[tuple[bytes]] = []

    def of(self, path: str) -> Tracked:
        return self.tracked.get(path) or Tracked()

    def set_remote(self, file: FileState) -> None:
        tracked = self._edit(file.path)
        tracked.remote, tracked.remote_version = file.hash, file.version
        tracked.size, tracked.mtime = file.size, file.mtime

    def set_base(self, path: str, hash: str | None, version: int, stamp: str | None = None) -> None:
        tracked = self.of(path)
        if (tracked.base, tracked.base_version, tracked.stamp) == (hash, version, stamp):
            return
        if tracked.base not in (None, hash):
            self._past.append((_digest(path, tracked.base),))
        tracked = self._edit(path)
        tracked.base, tracked.base_version, tracked.stamp = hash, version, stamp

    def restart_from(self, files: list[FileState]) -> None:
        """Take on a history that does not continue ours, as after the server was restored.

        A file that we once held in the server's version is newer here, and goes up as an edit. For
        any other there is no base, so nothing is deleted or overwritten on either side.
        """
        past = {digest for (digest,) in (*self._db.execute("SELECT digest FROM past"), *self._past)}
        listed = {file.path: file for file in files}
        for path in {*self.tracked, *listed}:
            file = listed.get(path) or FileState(path, None, 0)
            self.set_remote(file)
            base = self.tracked[path].base
            is_ancestor = base and (base == file.hash or _digest(path, file.hash) in past)
            self.set_base(path, file.hash if is_ancestor else None, file.version)

    def save(self) -> None:
        link = msgspec.json.encode(self.link)
        if link == self._saved_link and not self._unsaved and self.batch is self._saved_batch:
            return
        rows = [(path, *msgspec.structs.astuple(self.tracked[path])) for path in sorted(self._unsaved)]
        gone = {path for path in self._unsaved if not (self.tracked[path].base or self.tracked[path].remote)}
        parts = self._parts(self.batch) if self.batch and self.batch is not self._saved_batch else []
        with self._db as db:
            db.execute("INSERT OR REPLACE INTO link VALUES (1, ?)", (link,))
            db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
            db.executemany("DELETE FROM files WHERE path = ?", [(path,) for path in gone])
            if self._past:
                db.executemany("INSERT INTO past VALUES (?)", self._past)
                db.execute("DELETE FROM past WHERE rowid <= last_insert_rowid() - ?", (_PAST_VERSIONS,))
            if self.batch is not self._saved_batch:
                db.execute("DELETE FROM batch")
                db.executemany("INSERT INTO batch VALUES (?, ?)", enumerate(parts))
        if self._saved_batch and not self.batch:
            shutil.rmtree(self._outbox, ignore_errors=True)
        for path in gone:
            del self.tracked[path]
        self._saved_link, self._saved_batch, self._unsaved, self._past = link, self.batch, set(), []

    def close(self) -> None:
        self._db.close()

    def _parts(self, batch: Batch) -> list[bytes | str]:
        """The push, and then each pack or the name of its file."""
        parts: list[bytes | str] = [msgspec.json.encode(batch.push)]
        for pack in batch.packs:
            if len(pack) <= _INLINE_PACK_BYTES:
                parts.append(pack)
            else:
                parts.append(name := f"{batch.push.batch}-{len(parts)}")
                write_whole(self._outbox / name, pack)
        return parts

    def _packs(self, parts: list[bytes | str]) -> list[bytes]:
        packs = []
        for part in parts:
            # A watcher may just have finished with it. If it is lost, its changes are refused and sent anew.
            with suppress(FileNotFoundError):
                packs.append((self._outbox / part).read_bytes() if isinstance(part, str) else part)
        return packs

    def _edit(self, path: str) -> Tracked:
        self._unsaved.add(path)
        return self.tracked.setdefault(path, Tracked())


def _digest(path: str, hash: str | None) -> bytes:
    return hashlib.sha256(f"{hash}{path}".encode()).digest()[:12]
