"""Commits a batch of file changes. Both protocol versions end here."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from syncline.model.changes import Change, FileState, Outcome
from syncline.model.errors import Code
from syncline.model.paths import Allowlist, path_fault
from syncline.model.resolve import resolve
from syncline.service.accounts.grants import Caller
from syncline.service.core import Core
from syncline.service.live.files import entry_of, file_count, files_among, key_of, live_blob, state_of
from syncline.service.live.intake import Intake
from syncline.service.streams.state import require_writable
from syncline.store.records import Blob, Entry, Expense, Origin, Payload
from syncline.store.stream import Stream
from syncline.store.tree import Tree


class Committed(NamedTuple):
    version: int  # 0 if every change was refused
    outcomes: list[Outcome]


class _Recorded(NamedTuple):
    blobs: dict[str, Blob]
    outcomes: dict[str, Outcome]
    entries: dict[str, Entry]


def commit_changes(
    core: Core, caller: Caller, stream: Stream, origin: Origin, changes: list[Change], intake: Intake
) -> Committed:
    batch = _Batch(core, caller, stream, intake)
    committed = stream.commit(origin, lambda tree: batch.build(tree, changes, origin.device_name))
    if committed is None:
        return Committed(0, batch.refused)
    version, payload = committed
    return Committed(version, _outcomes(payload))


def _outcomes(payload: Payload) -> list[Outcome]:
    return msgspec.json.decode(payload.answer, type=list[Outcome]) if payload.answer.startswith("[") else []


class _Batch:
    """One batch against the store. To `resolve`, it is the stream's `Files`."""

    def __init__(self, core: Core, caller: Caller, stream: Stream, intake: Intake) -> None:
        self._core = core
        self._grant = caller.grant
        self._allowlist = Allowlist(caller.project.patterns)
        self._max_file_bytes = caller.project.file_limit(core.settings)
        self._stream = stream
        self._intake = intake
        self._tree = Tree()
        # These three outlive a lost race, so that a second attempt reads and writes nothing twice.
        self._stored: dict[str, Blob] = {}
        self._history: dict[int, _Recorded] = {}
        self._added_bytes = 0
        self.refused: list[Outcome] = []

    def build(self, tree: Tree, changes: list[Change], device_name: str) -> Payload | None:
        require_writable(self._stream, self._grant)
        self._core.quotas.require_write(self._grant.workspace)
        self._tree = tree
        accepted = self._screen(changes)
        if not accepted:
            return None
        date = datetime.fromtimestamp(self._core.ports.clock.time(), UTC).date().isoformat()
        resolution = resolve(self, accepted, tree.version + 1, device_name, date)
        for content in resolution.merged.values():
            self._intake.add(content)

        written = dict.fromkeys(state.hash for state in resolution.writes.values() if state.hash)
        # The device's next change is based on what it sent, so history keeps that too.
        inputs = dict.fromkeys(c.hash for c in accepted if c.hash and c.hash not in written)
        blobs = self._store([*written, *inputs])
        outcomes = self.refused + resolution.outcomes
        return Payload(
            [entry_of(s, blobs[s.hash] if s.hash else None) for s in resolution.writes.values()],
            tuple(blobs[hash] for hash in inputs),
            msgspec.json.encode(outcomes).decode() if outcomes else "",
            Expense(self._added_bytes),
        )

    def get(self, path: str) -> FileState | None:
        entry = self._tree.get(key_of(path))
        return replace(state_of(entry), departures=entry.departures) if entry else None

    def count_under(self, folder: str) -> int:
        return self._tree.count_under(key_of(folder))

    def read(self, hash: str, version: int = 0) -> bytes | None:
        if hash in self._intake.sealed:
            return self._intake.read(hash)
        blob = self._locate(hash, version)
        return self._stream.packs.read(blob) if blob else None

    def past(self, path: str, since: int) -> Iterator[FileState]:
        entry = self._tree.get(key_of(path))
        while entry:
            yield state_of(entry)
            if entry.version <= since or not entry.previous:
                return
            entry = self._recorded_by(entry.previous).entries.get(entry.key)

    def landed(self, path: str, version: int) -> str:
        recorded = self._recorded_by(version)
        if key_of(path) in recorded.entries or self.was_set_aside(path, version):
            return path
        return (path in recorded.outcomes and recorded.outcomes[path].now_at) or path

    def was_set_aside(self, path: str, version: int) -> bool:
        outcome = self._recorded_by(version).outcomes.get(path)
        return outcome is not None and outcome.result == "conflict"

    def fits(self, content: bytes) -> bool:
        return len(content) <= self._max_file_bytes

    def _screen(self, changes: list[Change]) -> list[Change]:
        accepted = []
        self.refused = []
        limit = self._core.settings.max_files
        freed = {c.path for c in changes if c.hash is None and c.base and self._hash_at(c.path) == c.base}
        room = limit - file_count(self._tree) + len(freed)
        for change in changes:
            fault = self._fault(change)
            is_new = not (change.base and self._tree.get(key_of(change.moved_from or change.path)))
            if not fault and change.hash and is_new and (room := room - 1) < 0:
                fault = Code.TOO_LARGE, f"the project has reached its limit of {limit} files"
            if fault:
                self.refused.append(Outcome(change.path, "refused", code=fault[0], message=fault[1]))
            else:
                accepted.append(change)
        return accepted

    def _hash_at(self, path: str) -> str | None:
        entry = self._tree.get(key_of(path))
        return entry.blob.hash if entry and entry.blob else None

    def _fault(self, change: Change) -> tuple[Code, str] | None:
        if fault := self._allowlist.fault(change.path):
            return Code.FORBIDDEN, fault
        if change.moved_from is not None and (path_fault(change.moved_from) or not change.base):
            return Code.BAD_REQUEST, "a rename needs a valid old path and its base"
        hash = change.hash
        if hash and hash not in self._intake.sealed and not self._locate(hash, change.base_version):
            if self._intake.sealed and not change.moved_from:
                return Code.HASH_MISMATCH, "no content in the push has its hash"
            return Code.NOT_FOUND, "the server does not hold its content"
        return None

    def _locate(self, hash: str, version: int = 0) -> Blob | None:
        blob = self._stored.get(hash) or live_blob(self._tree, hash)
        if blob is None and version and (blob := self._recorded_by(version).blobs.get(hash)):
            self._stored[hash] = blob
        return blob

    def _recorded_by(self, version: int) -> _Recorded:
        if version not in self._history:
            logged = self._stream.log.read(version)
            payload = self._stream.log.payload(logged.commit) if logged else Payload([])
            blobs = [entry.blob for entry in files_among(payload.entries) if entry.blob]
            self._history[version] = _Recorded(
                {blob.hash: blob for blob in (*blobs, *payload.inputs)},
                {outcome.path: outcome for outcome in _outcomes(payload)},
                {entry.key: entry for entry in payload.entries},
            )
        return self._history[version]

    def _store(self, hashes: list[str]) -> dict[str, Blob]:
        found = {hash: blob for hash in hashes if (blob := self._locate(hash))}
        new = self._stream.packs.write({h: self._intake.sealed[h] for h in hashes if h not in found})
        self._stored |= new
        self._added_bytes += sum(blob.length for blob in new.values())
        return found | new
