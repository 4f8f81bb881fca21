"""What a device asks for, what the server holds, and what came of it."""

import posixpath
from collections import defaultdict
from typing import Annotated, Literal

from msgspec import Meta, Struct

from syncline.model.errors import Code
from syncline.model.hashes import EMPTY_HASH, Hash

LATEST_TIME = 253_402_300_799_000  # the year 9999

Version = Annotated[int, Meta(ge=0, lt=10**12)]
Milliseconds = Annotated[int, Meta(ge=0, le=LATEST_TIME)]
# When files left a path, oldest first, and where to (None: deleted). For late edits to follow.
Departures = tuple[tuple[int, str | None], ...]


class Change(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """`path` held `base`, and now holds `hash`. None means no file."""

    path: str
    hash: Hash | None
    base: Hash | None = None
    base_version: Version = 0
    mtime: Milliseconds = 0
    moved_from: str | None = None  # for a rename: the path that held `base`
    unsure: bool = False  # it may have been made on a later version than `base`, or on another file


class FileState(Struct, frozen=True, omit_defaults=True, gc=False):
    """A path on the server, as of the commit `version`. No `hash` means deleted."""

    path: str
    hash: Hash | None
    version: Version
    size: int = 0
    mtime: Milliseconds = 0
    moved_from: str | None = None
    conflict_of: str | None = None
    departures: Departures = ()


class Outcome(Struct, frozen=True, omit_defaults=True):
    """What became of a change that did not simply land as it was sent."""

    path: str
    result: Literal["merged", "moved", "conflict", "kept", "refused"]
    now_at: str | None = None
    code: Code | None = None
    message: str | None = None


def pair_renames(changes: list[Change]) -> list[Change]:
    """Join each delete with a new file of the same content. Deletes and renames come first."""
    gone: dict[str | None, dict[str, list[Change]]] = defaultdict(lambda: defaultdict(list))
    for change in changes:
        if change.hash is None:
            gone[change.base][posixpath.basename(change.path)].append(change)
    if not gone:
        return changes

    renames: list[Change] = []
    writes = [change for change in changes if change.hash]
    # Equal files are told apart by name first, as when their folder was renamed.
    for by_name in (True, False):
        unpaired = []
        for change in writes:
            # Being empty says nothing about which file it is.
            is_telling = change.base is None and (by_name or change.hash != EMPTY_HASH)
            sources = gone.get(change.hash, {}) if is_telling else {}
            name = posixpath.basename(change.path) if by_name else next(reversed(sources), "")
            if name not in sources:
                unpaired.append(change)
                continue
            old = sources[name].pop()
            if not sources[name]:
                del sources[name]
            renames.append(Change(change.path, old.base, old.base, old.base_version, change.mtime, old.path))
        writes = unpaired
    deletes = [change for sources in gone.values() for group in sources.values() for change in group]
    return deletes + renames + writes
