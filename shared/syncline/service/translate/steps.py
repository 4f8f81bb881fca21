"""Which strings a job's next round takes, in steps that are each short enough for a worker."""

import itertools
from collections.abc import Iterator

from syncline.service.blocks.content import Content
from syncline.service.translate.records import Record
from syncline.service.translate.wanted import Memory, Want, wants

STEP_STRINGS = 160  # that the provider gets

_STEP_CHARACTERS = 40_000
_BLOCKS_A_STEP = 2000  # a commit rewrites an item's translations, so a round has more steps in a large one
_FREE_STEP_STRINGS = 20_000


class Steps:
    def __init__(self, record: Record, source_locale: str, *, has_provider: bool) -> None:
        self._record, self._source_locale, self._has_provider = record, source_locale, has_provider
        self.memories: dict[str, Memory] = {}  # only that of the language in hand

    def next(self, content: Content) -> list[list[Want]]:
        """The next strings, all of one language."""
        for _, wanted in itertools.groupby(self._remaining(content), lambda want: want.locale):
            first = next(steps := self._in_steps(content, wanted))
            more = len(content.item(first[-1].item).blocks) // _BLOCKS_A_STEP
            return [first, *itertools.islice(steps, more)]
        return []

    def _in_steps(self, content: Content, wanted: Iterator[Want]) -> Iterator[list[Want]]:
        step: list[Want] = []
        paid = characters = 0
        for want in wanted:
            step.append(want)
            if not self._record.pseudo:
                if want.locale not in self.memories:
                    self.memories = {want.locale: Memory(content, want.locale)}
                if self._has_provider and self.memories[want.locale].match(want) is None:
                    paid, characters = paid + 1, characters + len(want.source)
            if paid >= STEP_STRINGS or characters >= _STEP_CHARACTERS or len(step) >= _FREE_STEP_STRINGS:
                yield step
                step, paid, characters = [], 0, 0
        if step:
            yield step

    def _remaining(self, content: Content) -> Iterator[Want]:
        record = self._record
        names = record.items or content.item_names()
        for locale in record.locales:
            left = [name for name in names if (locale, name) >= record.reached[:2]]
            for name in content.preloading(left, [locale]):
                # By key, so that a place in the item holds although the item changes.
                found = sorted(wants(content, name, self._source_locale, locale, pseudo=record.pseudo)[0])
                yield from (want for want in found if (locale, name, want.key) > record.reached)
