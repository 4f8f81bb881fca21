"""What JSON and YAML share: a tree of strings, and working out what to add to it."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from syncline.formats.catalog import MAX_DEPTH, TOO_DEEP, Catalog, FormatError, Place, Splice, Unit, splice
from syncline.model.blocks import PLURAL_FORMS
from syncline.model.translations import Value

# A key repeats the names of all its parents, so a small file can have gigabytes of them.
_MAX_KEY_CHARACTERS = 50_000_000

# What a file says, as `json` gives it: strings, lists and dicts. Any other scalar is only ever copied.
Data = Any
_Wanted = dict[str | int, "_Wanted | str"]


class Node(Struct, gc=False):
    """Where a piece of the data is written."""

    start: int
    end: int
    text: str | None = None  # set for a string
    members: dict[str | int, "Node"] | None = None  # set for a mapping or a list
    is_list: bool = False
    is_null: bool = False
    style: str = ""  # YAML's
    key_start: int = 0
    key_end: int = 0


class NestedCatalog(Catalog):
    data: Data
    list_name = "{}[{}]"
    _key_characters = 0

    @property
    @abstractmethod
    def root(self) -> Node: ...

    @abstractmethod
    def replace(self, node: Node, parent: Node | None, place: Place, new: Data) -> Splice[str]: ...

    @abstractmethod
    def insert(self, parent: Node, after: Node | None, place: Place, new: Data) -> Splice[str]:
        """Into a parent that has members."""

    def collect(self, data: Data, place: Place, name: str) -> None:
        members = _members(data)
        if isinstance(data, list):
            self._spend(place, len(self.list_name.format(name, len(data))) * len(data))
            names = [self.list_name.format(name, index).removeprefix(".") for index in members]
        else:
            prefix = name and f"{name}."
            self._spend(place, len(prefix) * len(members) + sum(map(len, members)))
            names = [prefix + key for key in members]
        units, is_target = self.units, self.source is not self
        for key, child_name, child in zip(members, names, members.values(), strict=True):
            here = place + (key,)  # noqa: RUF005 (twice as fast as unpacking)
            if type(child) is str:
                units[here] = Unit(child_name, child, Value(child) if is_target else None)
            elif isinstance(child, dict | list):
                self.collect(child, here, child_name)

    def _spend(self, place: Place, key_characters: int) -> None:
        self._key_characters += key_characters
        if len(place) >= MAX_DEPTH:
            raise FormatError.at(self.text, self.start_of(place), TOO_DEEP)
        if self._key_characters > _MAX_KEY_CHARACTERS:
            cause = f"its keys, written in full, have over {_MAX_KEY_CHARACTERS} characters"
            raise FormatError.at(self.text, self.start_of(place), cause)

    def node_at(self, place: Place) -> Node:
        node = self.root
        for key in place:
            node = (node.members or {})[key]
        return node

    def start_of(self, place: Place) -> int:
        return self.node_at(place).start

    def unfit(self, values: dict[Place, Value]) -> list[Place]:
        """A plural form cannot take the name of a group."""
        strings = self.source.units
        return [place for place in values if place not in strings and self._is_group(place)]

    def _is_group(self, place: Place) -> bool:
        group = self.source.data
        for key in place[:-1]:
            group = group[key]
        return bool(_members(_members(group).get(place[-1])))

    def edited(self, values: dict[Place, Value]) -> str:
        wanted: _Wanted = {}
        group: Place = ()
        level: Any = wanted
        for place, value in values.items():
            if place[:-1] != group:
                group, level = place[:-1], wanted
                for key in group:
                    level = level.setdefault(key, {})
            level[place[-1]] = value.text
        return splice(self.text, self._edits(self.root, None, (), self.source.data, wanted))

    def _edits(
        self, node: Node, parent: Node | None, place: Place, source: Data, wanted: _Wanted | str
    ) -> Iterator[Splice[str]]:
        is_vacant = node.is_null or node.members == {}
        if is_vacant or (isinstance(wanted, str) and node.text is not None):
            yield self.replace(node, parent, place, _new(source, wanted, fill=False))
        elif isinstance(wanted, dict) and node.members and node.is_list == isinstance(source, list):
            # A list has no holes, so what comes before a new element is filled from the source.
            last = max((key for key in wanted if isinstance(key, int)), default=-1)
            after, added = None, []
            for key, model in _models(source, wanted).items():
                if key in node.members:
                    after = node.members[key]
                    if key in wanted:
                        yield from self._edits(after, node, (*place, key), model, wanted[key])
                elif key in wanted or (isinstance(key, int) and key < last):
                    new = _new(model, wanted.get(key, {}), fill=node.is_list)
                    added.append(self.insert(node, after, (*place, key), new))
            yield from added


def _members(data: Data) -> dict[Any, Data]:
    return data if isinstance(data, dict) else dict(enumerate(data)) if isinstance(data, list) else {}


def _new(source: Data, wanted: _Wanted | str, *, fill: bool) -> Data:
    """The wanted strings in the shape of the source. `fill` keeps the source's other members too."""
    if isinstance(wanted, str):
        return wanted
    if not isinstance(source, dict | list):
        return source
    fill = fill or isinstance(source, list)
    members = {
        key: below if type(below := wanted.get(key)) is str else _new(model, below or {}, fill=fill)
        for key, model in _models(source, wanted).items()
        if fill or key in wanted
    }
    return list(members.values()) if isinstance(source, list) else members


def _models(source: Data, wanted: _Wanted) -> dict[str | int, Data]:
    """The source's members. Wanted plural forms that it lacks come before their `other`."""
    members = _members(source)
    if wanted.keys() <= members.keys():
        return members
    models: dict[str | int, Data] = {}
    for key, model in members.items():
        for form in PLURAL_FORMS if str(key).endswith("other") else ():
            if (sibling := key.removesuffix("other") + form) in wanted and sibling not in members:
                models[sibling] = model
        models[key] = model
    return models
