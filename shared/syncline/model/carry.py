"""Keeps translations with their blocks when a source changes."""

import re
from collections import defaultdict

from msgspec.structs import replace

from syncline.model.blocks import MARKDOWN, PO, Block, Item, digest, plural_form, source_key, with_form
from syncline.model.translations import Translation, Translations, old_copies, written

_POSITION = re.compile(r"\[\d+\]")
_LEFTOVERS = 16  # for each place
_ALIKE = 60  # percent
_MAX_COMPARISONS = 250_000


class Succession:
    """What became of an item's blocks. Work it out once, and apply it to each language."""

    def __init__(self, old: Item, new: Item) -> None:
        self._was = {block.key: block.text for block in (*reversed(old.retired), *old.blocks)}
        self._now = {block.key: block.text for block in new.blocks}
        before = {block.key for block in old.blocks}
        added = [block for block in new.blocks if block.translatable and block.key not in before]
        removed = [block for block in old.blocks if block.translatable and block.key not in self._now]
        self.heirs = _heirs(removed, added, is_keyed_by_text=new.format in (MARKDOWN, PO))
        # In a list the key is a position, so an insertion shifts texts to keys that were there already.
        listed = [
            [b for b in item.blocks if new.format != PO and _POSITION.search(b.key)] for item in (old, new)
        ]
        self._left = [block for block in listed[0] if self._now.get(block.key) != block.text]
        self._shifted = _heirs(
            self._left,
            [block for block in listed[1] if block.key not in before or self._was[block.key] != block.text],
            is_keyed_by_text=False,
        )

    def vacate(self, held: Translations) -> Translations:
        """Without the translations whose place in a list is another entry's now. Add what `apply` gives."""
        displaced = self._displaced(held.by_key)
        leftovers = dict(held.leftovers)
        for block in self._left:
            if block.key in displaced or block.key not in held.by_key:
                # A file fills an untranslated place with the source's text.
                copies = (
                    old_copies(held.by_key[block.key]) if block.key in displaced else [digest(block.text)]
                )
                leftovers[block.key] = tuple(dict.fromkeys([*leftovers.get(block.key, ()), *copies]))[
                    -_LEFTOVERS:
                ]
        by_key = {key: translation for key, translation in held.by_key.items() if key not in displaced}
        return Translations(by_key, held.unpaired, leftovers)

    def _displaced(self, translations: dict[str, Translation]) -> set[str]:
        moved = {*self._shifted, *self._shifted.values()}
        inheriting = {heir for key, heir in self._shifted.items() if key in translations}
        return {
            block.key for block in self._left if block.key in moved and block.key in translations
        } - inheriting

    def apply(self, translations: dict[str, Translation]) -> dict[str, Translation]:
        """The translations that change."""
        changed = {}
        for key, translation in translations.items():
            source = source_key(key, self._was)
            if source is None:
                continue
            heir = self.heirs.get(source, source)
            new_key = heir if key == source else with_form(heir, plural_form(key) or "")
            if heir in self._now and (new_key == key or new_key not in translations):
                made_from = translation.earlier_source
                made_from = self._was[source] if made_from is None else made_from
                earlier = None if made_from == self._now[heir] else made_from
                if new_key != key or earlier != translation.earlier_source:
                    changed[new_key] = replace(translation, earlier_source=earlier)
        for key, heir in self._shifted.items():
            if key in translations:
                changed[heir] = written(translations.get(heir), replace(translations[key], seen=False))
        displaced = self._displaced(translations)
        return {key: translation for key, translation in changed.items() if key not in displaced}


def _heirs(removed: list[Block], added: list[Block], *, is_keyed_by_text: bool) -> dict[str, str]:
    """For removed keys, the new key that has the same text or, where keys are texts, a similar one."""
    heirs = {}
    by_text = defaultdict(list)
    for block in reversed(added):
        by_text[block.text, plural_form(block.key)].append(block.key)
    for block in removed:
        if keys := by_text.get((block.text, plural_form(block.key))):
            heirs[block.key] = keys.pop()
    if not is_keyed_by_text:
        return heirs
    taken = set(heirs.values())
    old = {block.key: block.text for block in removed if block.key not in heirs}
    new = {block.key: block.text for block in added if block.key not in taken}
    alike = pair_alike(old, new)
    return heirs | {key: heir for key, heir in alike.items() if plural_form(key) == plural_form(heir)}


def pair_alike(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    """Pair texts that are much alike, the closest first. Keys in, keys out."""
    if not 0 < len(old) * len(new) <= _MAX_COMPARISONS:
        return {}
    from rapidfuzz import fuzz, process  # slow to load, and most requests compare nothing

    choices = {key: text[:1000] for key, text in new.items()}
    candidates = [
        (score, key, other)
        for key, text in old.items()
        for _, score, other in process.extract(text[:1000], choices, scorer=fuzz.ratio, score_cutoff=_ALIKE)
    ]
    pairs: dict[str, str] = {}
    for _, key, other in sorted(candidates, key=lambda candidate: -candidate[0]):
        if key not in pairs and other in choices:
            pairs[key] = other
            del choices[other]
    return pairs
