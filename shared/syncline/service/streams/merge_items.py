"""The part of a stream merge that covers items and their translations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeVar

from msgspec.structs import replace

from syncline.model.blocks import MAX_ITEM_BLOCKS, Item, source_key, text_hash
from syncline.model.branching.items import merge_item
from syncline.model.branching.referee import Referee
from syncline.model.branching.translations import ByKey, merge_translations
from syncline.model.carry import Succession
from syncline.model.errors import Code, Refusal
from syncline.model.translations import Translation, Translations
from syncline.service.blocks.content import Content, item_key, subject_of, target_key
from syncline.service.streams.item_names import Names, renamed_items
from syncline.service.streams.lineage import Lineage, hash_of
from syncline.store.records import Entry
from syncline.store.tree import Tree
from syncline.wire.streams import ChangeType, StreamChange

_NOTHING = Item("", [])

T = TypeVar("T")


class ItemMerge:
    def __init__(self, ours: Content, theirs: Content, lineage: Lineage, referee: Referee) -> None:
        self._ours, self._theirs = ours, theirs
        self._lineage = lineage
        self._referee = referee
        self._base: dict[str, Entry] = {}

    def run(self, keys: list[str]) -> Iterator[StreamChange]:
        """`keys` are those that may differ between the base and theirs."""
        ours, theirs = self._ours, self._theirs
        subjects = {key: subject for key in keys if (subject := subject_of(key))}
        all_ours = ours.locales()
        renames = list(renamed_items(ours, theirs, self._lineage, {name for name, _ in subjects.values()}))
        either = {*all_ours, *theirs.locales()} if renames else set()
        locales: dict[Names, set[str]] = defaultdict(set, dict.fromkeys(renames, either))
        renamed = {name for names in renames for name in names}
        for key, (name, locale) in subjects.items():
            if name not in renamed and hash_of(ours.tree.get(key)) != hash_of(theirs.tree.get(key)):
                # A changed source can make any language stale.
                locales[Names(name, name, name)].update([locale] if locale else all_ours)
        wanted = [
            key
            for names in locales
            for name in set(names)
            for key in (item_key(name), *(target_key(name, it) for it in locales[names]))
        ]
        self._base = self._lineage.base(wanted)
        ours.preload_entries(side.get(key) for key in wanted for side in self._sides())
        for names in sorted(locales):
            yield from self._merge(names, sorted(locales[names]))

    def _sides(self) -> tuple[dict[str, Entry] | Tree, ...]:
        return self._base, self._ours.tree, self._theirs.tree

    def _records(self, keys: Iterable[str], kind: type[T]) -> list[T | None]:
        """Takes a key for the base, for ours and for theirs."""
        return [
            self._ours.record_of(side.get(key), kind) for side, key in zip(self._sides(), keys, strict=True)
        ]

    def _was_dropped(self, name: str, item: Item) -> bool:
        """Whether a side has had this very item, as main has after a git merge, and removed it."""
        key = item_key(name)
        for side in (self._ours, self._theirs):
            if key not in self._base and (entry := side.tree.get(key)) and not entry.blob:
                last = side.stream.entries_at([key], entry.version - 1).get(key)
                return last is not None and last.tag == item.digest
        return False

    def _merge(self, names: Names, locales: list[str]) -> Iterator[StreamChange]:
        name = names.merged
        base, ours, theirs = self._records(map(item_key, names), Item)
        base = base or self._lineage.shared_item(item_key(names.base))
        held = theirs or ours
        if held and not (ours and theirs) and self._was_dropped(name, held):
            base = held
        # A page's item follows its merged file. Here it is only a guess at where the translations belong.
        is_page = any(side.is_page(it) for side in (self._ours, self._theirs) for it in names)
        referee = Referee(favours_theirs=False) if is_page else self._referee
        merged = merge_item(name, self._lineage.rewound.item(names.base, base, held), ours, theirs, referee)
        if merged and not is_page and len(merged.blocks) > MAX_ITEM_BLOCKS:
            raise Refusal(
                Code.TOO_LARGE, f"The merge would give {name} over {MAX_ITEM_BLOCKS} strings. Split it first."
            )
        has_moved = name != names.ours and not is_page
        if has_moved or (not is_page and (merged and merged.digest) != (ours and ours.digest)):
            self._ours.write(item_key(name), merged, merged.digest if merged else "")

        successions = [Succession(item or _NOTHING, merged or _NOTHING) for item in (base, ours, theirs)]
        old, new = ({block.key: block for block in (item or _NOTHING).blocks} for item in (ours, merged))
        if has_moved:
            self._ours.write(item_key(names.ours), None)
            for block in old.values():
                yield StreamChange(block.key, "removed", "block", names.ours, text_hash(block.text))
            old = {}
        if is_page:
            old = new
        translated = defaultdict(list)
        for locale in locales:
            for taken in dict.fromkeys(
                source_key(it, new) for it in self._translate(names, locale, successions, is_page=is_page)
            ):
                translated[taken].append(locale)
        for block_key in dict.fromkeys([*new, *old]):
            before, after = old.get(block_key), new.get(block_key)
            if block_key in translated or (before and before.digest) != (after and after.digest):
                kind: ChangeType = "modified" if before and after else "added" if after else "removed"
                old_hash, new_hash = (text_hash(block.text) if block else "" for block in (before, after))
                yield StreamChange(
                    block_key, kind, "block", name, old_hash, new_hash, translated.get(block_key, [])
                )

    def _translate(self, names: Names, locale: str, successions: list[Succession], *, is_page: bool) -> ByKey:
        """Returns the translations that were taken."""
        name, keys = names.merged, [target_key(it, locale) for it in names]
        key = target_key(name, locale)
        base, ours, theirs = (it or Translations() for it in self._records(keys, Translations))
        for rewound, text in self._lineage.rewound.translations.get(keys[0], {}).items():
            if rewound in base.by_key:
                base.by_key[rewound] = replace(base.by_key[rewound], text=text)
        sides = list(zip((base, ours, theirs), successions, strict=True))
        kept = [succession.vacate(held) for held, succession in sides]
        carried = [it.by_key | step.apply(held.by_key) for it, (held, step) in zip(kept, sides, strict=True)]
        if is_page:  # both streams may have translated it unasked, and one fresh draft is as good as another
            for block, mine in carried[1].items():
                if all(map(_is_fresh_draft, (mine, carried[2].get(block)))) and block not in base.by_key:
                    del carried[2][block]
        taken = merge_translations(name, locale, carried[0], carried[1], carried[2], self._referee)
        version = self._ours.tree.version + 1
        changed = {
            block: replace(translation, version=version)
            for block, translation in (carried[1] | taken).items()
            if name != names.ours or translation != ours.by_key.get(block)
        }
        if changed or kept[1] != ours:
            unpaired = tuple(block for block in ours.unpaired if block not in taken)
            merged = Translations(kept[1].by_key | changed, unpaired, kept[1].leftovers)
            self._ours.write(key, merged, self._ours.tag(key) or "")
        return taken


def _is_fresh_draft(it: Translation | None) -> bool:
    return bool(it and it.draft and it.origin in ("machine", "memory") and it.earlier_source is None)
