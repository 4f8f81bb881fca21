"""Decides what to do from three trees: local, remote, and last synced (the base). Pure.

local      remote      what to do
unknown    anything    nothing: unreadable and ignored are never absent
= remote               record it as the base
= base     differs     write or remove the local file
differs    anything    send it; the server merges
absent     edited      write it again: an edit beats a delete
"""

from collections.abc import Iterable, Mapping
from enum import Enum

from msgspec import Struct, field

from syncline.model.changes import Change, pair_renames
from syncline.model.hashes import EMPTY_HASH
from syncline.model.paths import ancestors


class Unknown(Enum):
    UNKNOWN = "unknown"


UNKNOWN = Unknown.UNKNOWN


class LocalFile(Struct, frozen=True, gc=False):
    hash: str
    mtime: int
    stamp: str | None  # while the file's status gives this stamp, it need not be read again


class Tracked(Struct, array_like=True, gc=False):
    """A path's base and its state on the server."""

    base: str | None = None
    base_version: int = 0
    stamp: str | None = None  # of the local file, when it held the base
    remote: str | None = None
    remote_version: int = 0
    size: int = 0
    mtime: int = 0


View = tuple[str, LocalFile | None, Tracked]  # a path, and its state in the three trees


class Plan(Struct):
    agreed: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    removals: list[str] = field(default_factory=list)
    postponed: list[str] = field(default_factory=list)


def make_plan(paths: Iterable[tuple[str, LocalFile | Unknown | None, Tracked]], in_flux: set[str]) -> Plan:
    """A path `in_flux` has just vanished or been emptied, which is how many editors begin a save."""
    plan = Plan()
    changed: list[Change] = []
    vanished: dict[str, Tracked] = {}
    for path, local, tracked in paths:
        if local is UNKNOWN:
            continue
        hash = local.hash if local else None
        if hash is None and tracked.base:
            vanished[path] = tracked
            changed.append(Change(path, None, tracked.base, tracked.base_version))
        elif hash == tracked.remote:
            plan.agreed.append(path)
        elif hash == tracked.base:
            (plan.writes if tracked.remote else plan.removals).append(path)
        elif path in in_flux:
            plan.postponed.append(path)
        elif local:
            changed.append(Change(path, hash, tracked.base, tracked.base_version, local.mtime))

    replaced = replaced_by(vanished, [change.path for change in changed if change.hash]) if in_flux else set()
    # If the delete of a file that was moved over another waited, other devices would see two of it.
    written = {change.hash for change in changed if change.base} - {EMPTY_HASH}
    replaced |= {path for path, it in vanished.items() if it.base in written}
    for change in _with_renames(changed, vanished):
        if change.hash:
            plan.changes.append(change)
        elif change.path in in_flux and change.path not in replaced:
            plan.postponed.append(change.path)
        elif (remote := vanished[change.path].remote) == change.base:
            plan.changes.append(change)
        else:
            (plan.writes if remote else plan.agreed).append(change.path)
    return plan


def _with_renames(changes: list[Change], vanished: dict[str, Tracked]) -> list[Change]:
    """Of two equal files that are gone, the moved one is taken to be the one that still has that content."""
    intact = {it.base for it in vanished.values() if it.remote == it.base}
    passed_over = {path for path, it in vanished.items() if it.remote != it.base and it.base in intact}
    paired = pair_renames([change for change in changes if change.path not in passed_over])
    return paired + [change for change in changes if change.path in passed_over]


def replaced_by(vanished: Iterable[str], written: list[str]) -> set[str]:
    """Files that gave way to a folder, or whose folder gave way to a file. Their deletes cannot wait."""
    files = set(written)
    folders = {folder for path in written for folder in ancestors(path)}
    return {path for path in vanished if path in folders or not files.isdisjoint(ancestors(path))}


def last_copies(
    views: list[View], tracked: Mapping[str, Tracked], just_deleted: set[str | None]
) -> list[str]:
    """Files that are about to be removed or replaced, while their only equal was deleted here.

    Its user meant to keep one of the two, or has moved the other onto this one.
    """
    vanished = {path: it.base for path, file, it in views if file is None and it.remote == it.base}
    deleted = {*just_deleted, *vanished.values()} - {EMPTY_HASH}
    found = {
        path: file.hash
        for path, file, it in views
        if file and file.hash == it.base != it.remote and file.hash in deleted
    }
    staying = {it.remote for path, it in tracked.items() if path not in vanished} if found else set()
    return [path for path, hash in found.items() if hash not in staying]
