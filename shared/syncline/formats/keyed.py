"""Gives a catalog's strings their keys, and checks every edit by reading it back."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import chain

from syncline.formats.catalog import Catalog, FormatError, Place, line_numbers
from syncline.model.blocks import Block, plural_form, source_key, unique_keys, with_form
from syncline.model.translations import Translations, Value


class KeyedSource:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._keys = unique_keys([unit.key for unit in catalog.units.values()])

    @cached_property
    def blocks(self) -> list[Block]:
        return [
            Block(
                key,
                unit.source,
                None if (name := unit.name or unit.key) == key else name,
                "",
                unit.translatable,
            )
            for key, unit in zip(self._keys, self.catalog.units.values(), strict=True)
            if unit.is_block
        ]

    @cached_property
    def texts(self) -> dict[str, str]:
        units = zip(self._keys, self.catalog.units.values(), strict=True)
        return {key: unit.source for key, unit in units if unit.translatable and unit.is_block}

    @cached_property
    def keys(self) -> dict[Place, str]:
        return dict(zip(self.catalog.units, self._keys, strict=True))

    @cached_property
    def _places(self) -> dict[str, Place]:
        return dict(zip(self._keys, self.catalog.units, strict=True))

    def target(
        self, text: str | None, locale: str, held: Translations, removed: Iterable[str]
    ) -> "KeyedTarget":
        return KeyedTarget(self, text, locale)

    def takes(self, key: str) -> bool:
        return self._place_of(key) is not None

    def places_of(self, keys: Iterable[str]) -> dict[Place, str]:
        """Without the keys that the source does not take."""
        texts, places = self.texts, self._places
        return {place: key for key in keys if (place := places[key] if key in texts else self._place_of(key))}

    def key_of(self, place: Place, own_key: str) -> str | None:
        """None for an entry that the source does not have, or does not want translated."""
        if (key := self.keys.get(place)) in self.texts:
            return key
        general = place
        if place not in self.keys and (form := plural_form(own_key)):
            general = _with_ending(place, form, "plural 1" if form.startswith("plural") else "other")
        if general not in self.keys or not self.catalog.units[general].translatable:
            return None
        return (
            self.keys[place]
            if general is place
            else with_form(self.keys[general], plural_form(own_key) or "")
        )

    def _place_of(self, key: str) -> Place | None:
        general = source_key(key, self._places)
        if general is None or not self.catalog.units[place := self._places[general]].translatable:
            return None
        return (
            place
            if general == key
            else _with_ending(place, plural_form(general) or "", plural_form(key) or "")
        )


class KeyedTarget:
    unpaired: list[str] | None = None

    def __init__(self, source: KeyedSource, text: str | None, locale: str) -> None:
        self._source, self._locale = source, locale
        self._catalog = None if text is None else self._parse(text)
        self.values: dict[str, Value] = {}
        self.strays = 0
        if self._catalog:
            filler = self._filler(self._catalog)
            for place, unit in self._catalog.units.items():
                if unit.value is None or place in filler:
                    continue
                if (key := source.key_of(place, unit.key)) is not None:
                    self.values[key] = unit.value
                else:
                    self.strays += place not in source.keys

    def lines(self) -> dict[str, int]:
        if self._catalog is None:
            return {}
        keys = {place: self._source.key_of(place, unit.key) for place, unit in self._catalog.units.items()}
        starts = {key: self._catalog.start_of(place) for place, key in keys.items() if key}
        return line_numbers(self._catalog.positioned, starts)

    def edited(self, values: dict[str, Value]) -> tuple[str, list[str]]:
        """The file with these values, and the keys that it cannot take. No other value changes."""
        keys = self._source.places_of(values)
        wanted = {place: values[key] for place, key in keys.items()}
        start = self._catalog or self._parse(self._source.catalog.blank(self._locale, wanted))
        for place in start.unfit(wanted):
            del wanted[place]
        while True:
            catalog, wrong = self._attempt(start, wanted)
            if not wrong.keys() <= wanted.keys():
                raise FormatError(1, "its translations cannot be written without changing other entries")
            if not wrong:
                break
            # What did not read back must leave no trace.
            wanted = {place: value for place, value in wanted.items() if place not in wrong}
        text = catalog.text if catalog is self._catalog else catalog.with_declarations()
        if len(wanted) == len(keys):
            return text, []
        return text, [key for place, key in keys.items() if place not in wanted]

    def _attempt(self, catalog: Catalog, wanted: dict[Place, Value]) -> tuple[Catalog, dict[Place, Value]]:
        """The edited file, and the values that it should have but does not."""
        before = {place: unit.value for place, unit in catalog.units.items() if unit.value}
        expected = before | wanted
        approved = {p: wanted[p] for p, v in before.items() if v.draft and not expected[p].draft}
        wrong = _differing(expected, catalog) | approved if before else wanted
        # A second round, because changing a YAML anchor's value changes its aliases too.
        for _ in range(2):
            if wrong:
                try:
                    catalog = self._parse(catalog.edited(wrong))
                except FormatError as error:
                    raise FormatError(error.line, f"a translation would break it ({error})") from error
                wrong = _differing(expected, catalog)
        return catalog, wrong

    def _parse(self, text: str) -> Catalog:
        return type(self._source.catalog)(text, self._locale, self._source.catalog)

    def _filler(self, catalog: Catalog) -> set[Place]:
        """A list cannot leave an element out. In a translated one, the source's text means untranslated."""
        lists = defaultdict(list)
        for place in catalog.units if int in map(type, chain.from_iterable(catalog.units)) else ():
            if int in map(type, place):
                lists[place[: list(map(type, place)).index(int)]].append(place)
        models = self._source.catalog.units
        filler: set[Place] = set()
        for places in lists.values():
            same = [
                place
                for place in places
                if place in models and models[place].source == catalog.units[place].source
            ]
            filler.update(same if len(same) < len(places) else ())
        return filler


def _with_ending(place: Place, old: str, new: str) -> Place:
    return (*place[:-1], str(place[-1]).removesuffix(old) + new)


def _differing(expected: dict[Place, Value], catalog: Catalog) -> dict[Place, Value]:
    find = catalog.units.get
    return {
        place: value
        for place, value in expected.items()
        if (unit := find(place)) is None or unit.value is None or unit.value.text != value.text
    }
