"""What every format of keyed strings provides, and the one routine that edits them all."""

import re
from abc import ABC, abstractmethod
from bisect import bisect
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import AnyStr, Self, TypeVar

from msgspec import Struct

from syncline.model.errors import SynclineError
from syncline.model.translations import Value

MAX_DEPTH = 100
TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"
MAX_EXPANDED_CHARACTERS = 10_000_000  # that aliases or entities add to a file

_LINE_END = re.compile(r"\r?\n")

T = TypeVar("T")

# Where a string sits in a file. It is the same in every language. A number is a place in a list.
Place = tuple[str | int, ...]
Splice = tuple[int, int, AnyStr]


class FormatError(SynclineError):
    """A reader knows the line. Whoever opened the file adds the path."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line

    @classmethod
    def at(cls, text: str, offset: int, cause: str) -> Self:
        return cls(text.count("\n", 0, offset) + 1, cause)


class Unit(Struct, gc=False):
    key: str
    source: str  # what it says if the file is a source
    value: Value | None  # and if it is a target; None is untranslated
    name: str | None = None  # kapi's, where that is not the key
    translatable: bool = True
    is_block: bool = True
    start: int = 0  # of its value, in `positioned`; read it through `start_of`


class Catalog(ABC):
    """One parsed file. `source` is given when the file is a target."""

    def __init__(self, text: str, locale: str, source: Self | None) -> None:
        self.text = text
        self.locale = locale
        self.source = source or self
        self.newline = "\r\n" if "\r" in text and "\r\n" in text else "\n"  # one character is found sooner
        self.units: dict[Place, Unit] = {}
        self.parse()

    @abstractmethod
    def parse(self) -> None:
        """Fill `units`. Of repeated keys, the last counts."""

    @abstractmethod
    def edited(self, values: dict[Place, Value]) -> str:
        """The text with these values set. A missing entry goes where the source has it."""

    @abstractmethod
    def blank(self, locale: str, values: dict[Place, Value]) -> str:
        """A target file with nothing translated, shaped on this source, that can take `values`."""

    @property
    def positioned(self) -> str | bytes:
        """What the units' offsets count in."""
        return self.text

    def start_of(self, place: Place) -> int:
        return self.units[place].start

    def unfit(self, values: dict[Place, Value]) -> list[Place]:
        """Those that this file cannot hold."""
        return [place for place, value in values.items() if not self.can_hold(place, value)]

    def can_hold(self, place: Place, value: Value) -> bool:
        return True

    def with_declarations(self) -> str:
        """The text, with its head declaring what an edit has made it use."""
        return self.text


def splice(text: AnyStr, edits: Iterable[tuple[int, int, AnyStr]]) -> AnyStr:
    """Replace stretches that do not overlap. Insertions at one place keep their order."""
    pieces: list[AnyStr] = []
    done = 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces.append(text[done:start] + new)
        done = end
    return text[:0].join(pieces) + text[done:]


def after_neighbours(
    order: Iterable[T], present: Container[T], wanted: Container[T]
) -> Iterator[tuple[T | None, T]]:
    """Each wanted entry that a file lacks, with the nearest one before it in `order` that the file has."""
    previous = None
    for entry in order:
        if entry in present:
            previous = entry
        elif entry in wanted:
            yield previous, entry


def line_numbers(text: str | bytes, offsets: Mapping[T, int]) -> dict[T, int]:
    breaks = re.finditer("\n", text) if isinstance(text, str) else re.finditer(b"\n", text)
    starts = [0, *(found.end() for found in breaks)]
    return {name: bisect(starts, offset) for name, offset in offsets.items()}


def line_end(text: str, offset: int) -> int:
    """Where the line of `offset` ends, before its line break."""
    found = _LINE_END.search(text, offset)
    return found.start() if found else len(text)
