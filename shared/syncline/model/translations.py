"""One translation, and how a repository's value and the server's are reconciled.

CI has no cache, so the server remembers the value that the repository last showed, and those written
on the server since. Any of these is an old copy. Any other value, a revert included, is an edit.

A pulled value that is not committed yet is not what the repository shows. If it counted, the next
fresh clone would seem to revert it.
"""

from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from syncline.model.blocks import digest

TranslationOrigin = Literal["files", "source", "person", "machine", "memory"]

_REMEMBERED = 200
_PAST_TEXTS = 16


class Value(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a target file holds for one key."""

    text: str
    draft: bool = False  # fuzzy in PO, or marked as needing work in XLIFF
    spelling: str = ""  # as the file writes it, where the format has several ways
    uncommitted: bool = False  # git's HEAD has another value


class Translation(Struct, frozen=True, omit_defaults=True, gc=False):
    text: str
    version: int = 0  # the commit that last changed this record
    draft: bool = False
    spelling: str = ""
    origin: TranslationOrigin = "files"
    engine: str = ""  # the machine that made it
    earlier_source: str | None = None  # set while it is stale: what it was made from
    conflicts: tuple[str, ...] = ()  # the repository's values that lost to it
    shown: str | None = None  # digests of texts, like the next three
    since: tuple[str, ...] = ()
    past: tuple[str, ...] = ()  # what it has replaced, so that a merge can tell which side is behind
    embedded: str | None = None  # what `kapi` last found in the source file itself
    seen: bool = False  # a working tree has shown this text, so an edit there builds on it
    segments: list[dict[str, Any]] | None = None  # `kapi`'s runs and properties, in the form of a pull

    def is_old_copy(self, text: str) -> bool:
        return text == self.text or digest(text) in (self.shown, *self.since)


class Translations(Struct, omit_defaults=True):
    """An item in one language. A removed block's translation stays, for the day it comes back."""

    by_key: dict[str, Translation] = msgspec.field(default_factory=dict)
    unpaired: tuple[str, ...] = ()  # Markdown: source blocks that the imported page had no match for
    # By a place in a list: digests of texts that a file may still have there, from the entry before.
    leftovers: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)

    def leftovers_at(self, key: str) -> set[str]:
        current = self.by_key.get(key)
        return set(self.leftovers.get(key, ())) - {current and digest(current.text)}

    def is_leftover(self, key: str, text: str) -> bool:
        return key in self.leftovers and digest(text) in self.leftovers_at(key)


def shown_digest(key: str, text_digest: str | None, draft: bool) -> str:
    """Equal on both sides if the repository has nothing new to say about a key."""
    return digest(f"{text_digest}{draft:d}{key}")


def from_repository(current: Translation | None, value: Value) -> Translation:
    shown = digest(value.text)
    if current is None:
        return Translation(value.text, 0, value.draft, value.spelling, shown=shown)
    if value.uncommitted and current.since and current.is_old_copy(value.text):
        return replace(current, seen=current.seen or value.text == current.text)
    if value.text == current.text:
        # Only the flag changed. A reviewer who takes "fuzzy" off vouches for it against today's source.
        if shown == current.shown and current.origin == "files" and value.draft != current.draft:
            return replace(
                current, draft=value.draft, earlier_source=current.earlier_source if value.draft else None
            )
        return replace(current, shown=shown, since=())
    if shown in current.since:
        return replace(current, shown=shown, since=current.since[current.since.index(shown) + 1 :])
    if shown == current.shown:
        return current
    if current.since and not current.draft and not (current.seen and value.uncommitted):
        return replace(_with_conflict(current, value.text), shown=shown)
    new = Translation(value.text, 0, value.draft, value.spelling, shown=shown, embedded=current.embedded)
    return replace(new, past=_past(current, new))


def old_copies(translation: Translation) -> list[str]:
    """Digests of the texts that a target file may have from it."""
    return [*filter(None, [translation.shown]), *translation.since, digest(translation.text)]


def from_source_file(current: Translation | None, new: Translation) -> Translation:
    """A target that came inside a block of `kapi`'s."""
    embedded = digest(new.text)
    if current and current.text != new.text:
        if embedded == current.embedded:
            return current
        if current.origin == "person":
            return replace(_with_conflict(current, new.text), embedded=embedded)
    elif current and (current.origin != "source" or current.segments == new.segments):
        return replace(current, embedded=embedded)
    return replace(written(current, new), embedded=embedded)


def written(current: Translation | None, new: Translation) -> Translation:
    """A write that the repository's target files have not seen. It settles any conflict."""
    since = (*(current.since if current else ()), digest(new.text))[-_REMEMBERED:]
    shown, embedded = (current.shown, current.embedded) if current else (None, None)
    return replace(new, shown=shown, since=since, embedded=embedded, past=_past(current, new))


def by_person(current: Translation | None, text: str, *, draft: bool) -> Translation:
    """An edit on the server. With the text as it stands, it is an approval, and keeps `kapi`'s runs."""
    new = Translation(text, draft=draft, origin="person")
    if current and current.text == text:
        new = replace(
            new,
            spelling=current.spelling,
            segments=current.segments and list(map(_without_status, current.segments)),
            earlier_source=current.earlier_source if draft else None,
        )
    return written(current, new)


def adopted(current: Translation | None, other: Translation) -> Translation:
    """Another stream's translation, merged in. A git merge may bring any value that its repository showed."""
    new = written(current, replace(other, seen=False))
    since = (*new.since[:-1], *filter(None, [other.shown]), *other.since, new.since[-1])
    conflicts = dict.fromkeys((*(current.conflicts if current else ()), *other.conflicts))
    return replace(
        new,
        since=tuple(reversed(dict.fromkeys(reversed(since))))[-_REMEMBERED:],
        conflicts=tuple(text for text in conflicts if text != other.text),
    )


def _past(current: Translation | None, new: Translation) -> tuple[str, ...]:
    replaced = (*current.past, digest(current.text)) if current else ()
    now = digest(new.text)
    return tuple(text for text in dict.fromkeys((*new.past, *replaced)) if text != now)[-_PAST_TEXTS:]


def _without_status(segment: dict[str, Any]) -> dict[str, Any]:
    others = {name: value for name, value in segment.get("properties", {}).items() if name != "__status"}
    return segment | {"properties": others}


def _with_conflict(current: Translation, text: str) -> Translation:
    return replace(current, conflicts=tuple(dict.fromkeys((*current.conflicts, text))))
