"""Writes files at the head by the live door's rules, so that clashes and late edits fare as they do there."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from syncline.model.changes import Change, FileState, pair_renames
from syncline.model.errors import Code, Refusal
from syncline.model.resolve import resolve
from syncline.service.blocks.content import Content
from syncline.service.branch import Branch
from syncline.service.live.files import entry_of, file_count, key_of, state_of
from syncline.store.records import Entry
from syncline.store.tree import Tree


class _Head(NamedTuple):
    """To `resolve`, the stream's `Files`. Every change is based on the head, so nothing is merged."""

    tree: Tree

    def get(self, path: str) -> FileState | None:
        entry = self.tree.get(key_of(path))
        return replace(state_of(entry), departures=entry.departures) if entry else None

    def count_under(self, folder: str) -> int:
        return self.tree.count_under(key_of(folder))

    def read(self, hash: str, version: int = 0) -> bytes | None:
        return None

    def past(self, path: str, since: int) -> Iterator[FileState]:
        return iter(())

    def landed(self, path: str, version: int) -> str:
        return path

    def was_set_aside(self, path: str, version: int) -> bool:
        return False

    def fits(self, content: bytes) -> bool:
        return True

    def hash_at(self, path: str) -> str | None:
        state = self.get(path)
        return state.hash if state else None


def rewrite(branch: Branch, content: Content, wanted: Mapping[str, Entry | None]) -> list[FileState]:
    """Give each path the blob and time of an entry, or delete it. Returns what is written."""
    tree, head = content.tree, _Head(content.tree)
    blobs = {entry.blob.hash: entry.blob for entry in wanted.values() if entry and entry.blob}
    changes = []
    for path, entry in sorted(wanted.items()):
        hash, mtime = (entry.blob.hash, entry.mtime) if entry and entry.blob else (None, 0)
        if hash != (base := head.hash_at(path)):
            changes.append(Change(path, hash, base, tree.version, mtime))
    date = datetime.fromtimestamp(branch.core.ports.clock.time(), UTC).date().isoformat()
    resolution = resolve(head, pair_renames(changes), tree.version + 1, branch.caller.device, date)
    writes = list(resolution.writes.values())

    added = sum(bool(state.hash) - bool(head.hash_at(state.path)) for state in writes)
    if added > 0 and file_count(tree) + added > (limit := branch.core.settings.max_files):
        raise Refusal(Code.TOO_LARGE, f"That would take the project past its limit of {limit} files.")
    for state in writes:
        content.put(entry_of(state, (tree.find(state.hash) or blobs[state.hash]) if state.hash else None))
    return writes
