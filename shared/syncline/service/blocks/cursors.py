"""The pull cursor: one positive 63-bit integer, because that is what `kapi` stores.

    finished    0 | commit (26 bits) | check on its history (24) | check on the languages asked for (12)
    mid-pull    1 | commit (26 bits) | item in that commit (16) | part of that item (8) | check (12)

A cursor that fails a check gets a full pull. The second check is there because `kapi` keeps one
cursor whatever it asks for, and would miss the older translations of a language that it adds.
"""

from typing import NamedTuple

from syncline.model.blocks import digest
from syncline.service.blocks.content import subject_of
from syncline.service.blocks.memo import Memo
from syncline.store.log import Log, Logged

MAX_PARTS = 2**8

_MID_PULL = 1 << 62
_ITEMS_IN = Memo[list[str]]()


class Place(NamedTuple):
    """Everything before this has been delivered. Items are in order of their last commit, then name."""

    version: int
    item: str = ""
    part: int = 0


def finished(log: Log, version: int, locales: list[str]) -> int:
    logged = log.read(version)
    return version << 36 | int(logged.hash[:6], 16) << 12 | _languages_check(locales) if logged else 0


def mid_pull(log: Log, place: Place) -> int:
    logged = log.read(place.version)
    assert logged
    index = _items_in(log, logged).index(place.item)
    return _MID_PULL | place.version << 36 | index << 20 | place.part << 12 | int(logged.hash[:3], 16)


def place_of(log: Log, cursor: int, locales: list[str]) -> Place | None:
    """None if the cursor is not one of this history's."""
    version, low = cursor >> 36 & (2**26 - 1), cursor & 0xFFF
    if not 0 < cursor < 2**63 or (logged := log.read(version)) is None:
        return None
    if cursor & _MID_PULL:
        items, index = _items_in(log, logged), cursor >> 20 & 0xFFFF
        is_ours = low == int(logged.hash[:3], 16) and index < len(items)
        return Place(version, items[index], cursor >> 12 & 0xFF) if is_ours else None
    # `kapi status` names no languages, and a pull of all languages covers any later choice.
    covers = not locales or low in (0, _languages_check(locales))
    return Place(version + 1) if covers and cursor >> 12 & 0xFFFFFF == int(logged.hash[:6], 16) else None


def _languages_check(locales: list[str]) -> int:
    return int(digest(",".join(sorted(locales))), 16) % 0xFFF + 1 if locales else 0


def _items_in(log: Log, logged: Logged) -> list[str]:
    def names() -> list[str]:
        subjects = (subject_of(entry.key) for entry in log.payload(logged.commit).entries)
        return sorted({subject[0] for subject in subjects if subject})

    return _ITEMS_IN.get(logged.hash, names)
