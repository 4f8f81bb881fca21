"""Decides what a batch of changes does to a stream's files.

    the server's file is   an edit                        a delete
    the base               replaces it                    deletes it
    edited                 merges, or becomes a copy      is dropped
    renamed                follows the file               is dropped
    deleted                brings it back                 does nothing

A rename moves whatever the file has become. Where a file and a folder want one name, the folder
keeps it and the file becomes a conflict copy.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Protocol

from msgspec.structs import replace

from syncline.model.changes import Change, Departures, FileState, Outcome
from syncline.model.hashes import content_hash
from syncline.model.merge import merge
from syncline.model.paths import ancestors, conflict_names

_REMEMBERED_DEPARTURES = 8
_CHECKED_VERSIONS = 32


class Files(Protocol):
    """The stream as it is before the batch."""

    def get(self, path: str) -> FileState | None: ...

    def count_under(self, folder: str) -> int: ...

    def read(self, hash: str, version: int = 0) -> bytes | None:
        """Content that is live, came with the batch, or was recorded by the commit `version`."""

    def past(self, path: str, since: int) -> Iterator[FileState]:
        """What the path has held, newest first, back to the commit `since`."""

    def landed(self, path: str, version: int) -> str:
        """Where an edit that was sent for `path` went in the commit `version`."""

    def was_set_aside(self, path: str, version: int) -> bool:
        """Whether what was sent for `path` became a conflict copy in the commit `version`."""

    def fits(self, content: bytes) -> bool: ...


@dataclass
class Resolution:
    writes: dict[str, FileState] = field(default_factory=dict)
    merged: dict[str, bytes] = field(default_factory=dict)  # new content, by hash
    outcomes: list[Outcome] = field(default_factory=list)


def resolve(files: Files, changes: list[Change], version: int, device: str, date: str) -> Resolution:
    """`version` is the commit being made. `device` and `date` go into conflict copies' names."""
    resolver = _Resolver(files, version, device, date, {change.path for change in changes if change.hash})
    for change in sorted(changes, key=lambda c: (c.hash is not None, c.moved_from is None)):
        if change.hash is None:
            resolver.delete(change)
        elif change.moved_from:
            resolver.rename(change, change.hash, change.moved_from)
        else:
            resolver.edit(change, change.hash)
    return resolver.result


def with_departure(departures: Departures, version: int, moved_to: str | None) -> Departures:
    departures = (*(d for d in departures if d[0] != version), (version, moved_to))
    if len(departures) > _REMEMBERED_DEPARTURES:
        return ((departures[1][0], None), *departures[2:])  # older edits stay at this path
    return departures


class _Resolver:
    def __init__(self, files: Files, version: int, device: str, date: str, written: set[str]) -> None:
        self._files = files
        self._written = written  # by the batch itself, which would replace what another change put there
        self._version = version
        self._tag = (device, date)
        self._added_under: Counter[str] = Counter()
        self.result = Resolution()

    def delete(self, change: Change) -> None:
        current = self._hash_at(change.path)
        if current and current == change.base and not self._drops_restored_text(change, None):
            self._write(change.path, None)
        elif current:
            self.result.outcomes.append(Outcome(change.path, "kept"))

    def rename(self, change: Change, hash: str, moved_from: str) -> None:
        path, is_same_file = self._follow(moved_from, change.base_version)
        source = self._state(path)
        if source and source.hash not in (None, change.base) and is_same_file:
            # After a conflict the device moves its own version, and not the one that kept the name.
            is_same_file = not self._files.was_set_aside(moved_from, change.base_version)
        if source is None or source.hash is None or not (is_same_file or source.hash == change.base):
            self._merge_into(change.path, change, hash, base=None)
            return
        target = change.path
        if source.path != target:
            self._write(source.path, None)
            if self._hash_at(target) in (None, source.hash):
                target = self._place(target, source.hash, source.mtime, moved_from=source.path)
            else:
                target = self._copy(target, source.hash, source.mtime)
            # A conflict copy may have taken the old name just now, so only the departure is changed.
            left = self.result.writes[source.path]
            departures = with_departure(left.departures, self._version, target)
            self.result.writes[source.path] = replace(left, departures=departures)
        if target != change.path:
            self.result.outcomes.append(Outcome(change.path, "conflict", target))
        if hash != change.base:
            self._merge_into(target, change, hash, change.base)

    def edit(self, change: Change, hash: str) -> None:
        if hash != change.base:
            self._merge_into(self._target_of(change), change, hash, change.base)

    def _target_of(self, edit: Change) -> str:
        """Where its file has gone, unless it may be another file of this name, which would replace it."""
        if not edit.base or edit.unsure:
            return edit.path
        target = self._follow(edit.path, edit.base_version)[0]
        if target == edit.path or target in self._written:
            return edit.path
        is_moved_back = (there := self._files.get(target)) and there.hash == edit.hash
        return edit.path if is_moved_back else target

    def _merge_into(self, target: str, change: Change, hash: str, base: str | None) -> None:
        current = self._state(target)
        if self._drops_restored_text(change, hash):
            self._keep_both(target, change, hash)
            return
        if current is None or current.hash in (None, base, hash):
            landed = self._place(target, hash, change.mtime)
            if landed != change.path:
                outcome = Outcome(change.path, "moved" if landed == target else "conflict", landed)
                self.result.outcomes.append(outcome)
            return
        old, ours, theirs = self._read(base, change.base_version), self._read(current.hash), self._read(hash)
        merged = (
            None
            if old is None or ours is None or theirs is None
            else merge(target, old, ours, theirs, unsure=change.unsure)
        )
        if merged is None or not self._files.fits(merged):
            self._keep_both(target, change, hash)
            return
        self.result.merged[merged_hash := content_hash(merged)] = merged
        self._place(target, merged_hash, max(change.mtime, current.mtime))
        self.result.outcomes.append(Outcome(change.path, "merged", target))

    def _keep_both(self, target: str, change: Change, hash: str) -> None:
        self.result.outcomes.append(Outcome(change.path, "conflict", self._copy(target, hash, change.mtime)))

    def _drops_restored_text(self, change: Change, hash: str | None) -> bool:
        """Whether an unsure change lacks a line of its base that left the file and has come back.

        Its author may have worked on a version without that line, and then has not removed it.
        """
        if not (change.unsure and change.base):
            return False
        current = self._hash_at(change.path)
        past = list(islice(self._files.past(change.path, change.base_version), _CHECKED_VERSIONS + 1))
        if not (between := [state for state in past if state.hash not in (change.base, current)]):
            return False
        dropped = self._lines(change.base, change.base_version) - self._lines(hash)
        if not (dropped := dropped and dropped & self._lines(current)):
            return False
        return len(past) > _CHECKED_VERSIONS or any(
            dropped - self._lines(state.hash, state.version) for state in between
        )

    def _lines(self, hash: str | None, version: int = 0) -> set[bytes]:
        return set((self._read(hash, version) or b"").splitlines())

    def _follow(self, path: str, since: int) -> tuple[str, bool]:
        """Where the file that was at `path` in the commit `since` went, and whether it is still there."""
        if (state := self._state(path)) and state.departures and state.departures[0][0] <= since:
            # The device may not have heard of the rename yet, though its last edit already followed it.
            path = self._files.landed(path, since)
        while state := self._state(path):
            left = next((departure for departure in state.departures if departure[0] > since), None)
            if left is None:
                return path, True
            if left[1] is None:
                break
            since, path = left[0], left[1]
        return path, False

    def _place(self, path: str, hash: str, mtime: int, moved_from: str | None = None) -> str:
        """Put content at `path`, or beside it if that is a folder. Returns where it went."""
        if self._is_folder(path):
            return self._copy(path, hash, mtime)
        for folder in ancestors(path):
            if self._is_folder(folder):
                break
            if (blocker := self._state(folder)) and blocker.hash:
                self._write(folder, None, moved_to=self._copy(folder, blocker.hash, blocker.mtime))
        if self._hash_at(path) != hash:
            self._write(path, hash, mtime, moved_from=moved_from)
        return path

    def _copy(self, path: str, hash: str, mtime: int) -> str:
        name = next(
            name
            for name in conflict_names(path, *self._tag)
            if self._hash_at(name) is None or (self._hash_at(name) == hash and name not in self._written)
            if not self._is_folder(name)
        )
        if self._hash_at(name) is None:
            self._write(name, hash, mtime, conflict_of=path)
        return name

    def _write(
        self,
        path: str,
        hash: str | None,
        mtime: int = 0,
        *,
        moved_from: str | None = None,
        conflict_of: str | None = None,
        moved_to: str | None = None,
    ) -> None:
        old = self._state(path)
        if added := bool(hash) - bool(old and old.hash):
            for folder in ancestors(path):
                self._added_under[folder] += added
        departures = old.departures if old else ()
        if hash is None:
            departures = with_departure(departures, self._version, moved_to)
        self.result.writes[path] = FileState(
            path, hash, self._version, 0, mtime, moved_from, conflict_of, departures
        )

    def _state(self, path: str) -> FileState | None:
        return self.result.writes.get(path) or self._files.get(path)

    def _hash_at(self, path: str) -> str | None:
        state = self._state(path)
        return state.hash if state else None

    def _is_folder(self, path: str) -> bool:
        return self._files.count_under(path) + self._added_under.get(path, 0) > 0

    def _read(self, hash: str | None, version: int = 0) -> bytes | None:
        if hash is None:
            return None
        return self.result.merged[hash] if hash in self.result.merged else self._files.read(hash, version)
