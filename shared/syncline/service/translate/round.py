"""One round of a job: some of the wanted strings, translated and not yet stored."""

import itertools
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from syncline.model.hashes import content_hash
from syncline.model.masking import Masked, Unfit
from syncline.model.translations import Translation
from syncline.service.core import Core
from syncline.service.translate.providers import (
    PSEUDO,
    Answer,
    Batch,
    Misconfigured,
    Provider,
    Question,
    Unavailable,
    ask,
)
from syncline.service.translate.wanted import Memory, Want
from syncline.store.ports import Blobs
from syncline.wire.translate import Failure

_BATCH_CHARACTERS = 6000

T = TypeVar("T")


class Results(Struct):
    """It rests in the bucket until it has landed, so that what was paid for outlives a failed commit."""

    reached: tuple[str, str, str]
    made: list[tuple[Want, Translation]] = msgspec.field(default_factory=list)
    failures: list[Failure] = msgspec.field(default_factory=list)
    characters: int = 0
    outage: str = ""  # the provider stayed away; the strings that it missed are still wanted
    is_hopeless: bool = False


class Round:
    def __init__(
        self, core: Core, provider: Provider | None, memory: Memory | None, results: Results, prefix: str
    ) -> None:
        """`prefix` begins the keys of the round's answers in the bucket."""
        self._core, self._provider, self._memory = core, provider, memory
        self._results, self._prefix = results, prefix

    def run(self, wanted: list[Want], source_locale: str, voices: dict[str, Any], workspace: str) -> None:
        """One step. `voices` are by item."""
        before = len(self._results.made)
        first: dict[object, Want] = {}
        for want in wanted:
            if not self._recall(want):
                first.setdefault(want.likeness if self._memory else want, want)
        if self._provider and first:
            self._pay(self._provider, list(first.values()), source_locale, voices, workspace)
        settled = {want for want, _ in self._results.made[before:]} | set(first.values())
        for want in wanted:
            # Those that share their source with one that was just translated.
            if want not in settled and not self._recall(want) and self._provider and not self._results.outage:
                self._fail(want, "Another string with the same source failed.")

    def _recall(self, want: Want) -> bool:
        text = self._memory.match(want) if self._memory else None
        if text is not None:
            self._results.made.append((want, Translation(text, draft=True, origin="memory")))
        return text is not None

    def _pay(
        self,
        provider: Provider,
        wanted: list[Want],
        source_locale: str,
        voices: dict[str, Any],
        workspace: str,
    ) -> None:
        masked: dict[Want, Masked] = {}
        for want in wanted:
            try:
                masked[want] = want.masked()
            except Unfit as error:
                self._fail(want, str(error))
        questions = {
            want: [Question(it, want.key, want.before, want.after) for it in masked[want].sentences]
            for want in masked
        }
        batches = [
            Batch(source_locale, wanted[0].locale, voices[item], part)
            for item, group in itertools.groupby(questions, lambda want: want.item)
            for part in _in_batches(
                [it for want in group for it in questions[want] if it.sentence.has_words], provider
            )
        ]
        price = sum(provider.characters(it.sentence) for batch in batches for it in batch.questions)
        self._core.quotas.require_room(workspace, characters=self._results.characters + price)
        with ThreadPoolExecutor(provider.parallel) as pool:
            answers = {
                k: v
                for found in pool.map(lambda batch: self._ask(provider, batch), batches)
                for k, v in found
            }
        self._results.characters += sum(answer.characters for answer in answers.values())
        for want, asked in questions.items():
            found = [
                answers.get(it) if it.sentence.has_words else Answer(it.sentence.text, 0) for it in asked
            ]
            if all(found):
                self._assemble(want, masked[want], [answer for answer in found if answer], provider.name)

    def _ask(self, provider: Provider, batch: Batch) -> list[tuple[Question, Answer]]:
        if not self._results.outage:
            try:
                return list(zip(batch.questions, self._ask_once(provider, batch), strict=True))
            except (Unavailable, Misconfigured) as error:
                self._results.outage, self._results.is_hopeless = str(error), isinstance(error, Misconfigured)
        return []

    def _ask_once(self, provider: Provider, batch: Batch) -> list[Answer]:
        """So that a worker which is killed loses only the requests that were under way."""
        ports = self._core.ports
        if provider.name == PSEUDO:
            return ask(provider, batch, ports.clock.sleep)
        key = f"{self._prefix}.{content_hash(msgspec.json.encode(batch))}"
        if answers := stored(ports.blobs, key, list[Answer]):
            return answers
        answers = ask(provider, batch, ports.clock.sleep)
        ports.blobs.put(key, msgspec.json.encode(answers))
        return answers

    def _assemble(self, want: Want, masked: Masked, answers: list[Answer], engine: str) -> None:
        try:
            if failure := next((answer.fault for answer in answers if answer.fault), None):
                raise Unfit(failure)
            made = Translation(
                masked.assembled([answer.text for answer in answers]),
                draft=True,
                origin="machine",
                engine=engine,
            )
        except Unfit as error:
            self._fail(want, str(error))
            return
        self._results.made.append((want, made))
        if self._memory:
            self._memory.learn(want.likeness, made)

    def _fail(self, want: Want, reason: str) -> None:
        self._results.failures.append(Failure(want.item, want.locale, want.key[:200], reason[:500]))


def stored(blobs: Blobs, key: str, kind: type[T]) -> T | None:
    """None also if it is damaged: the local server does not flush temporary blobs."""
    try:
        return msgspec.json.decode(blobs.get(key) or b"", type=kind)
    except (msgspec.DecodeError, UnicodeError):
        return None


def _in_batches(questions: list[Question], provider: Provider) -> Iterator[list[Question]]:
    batch: list[Question] = []
    size = 0
    for question in dict.fromkeys(questions):
        if batch and (
            len(batch) == provider.batch_size or size + len(question.sentence.text) > _BATCH_CHARACTERS
        ):
            yield batch
            batch, size = [], 0
        batch.append(question)
        size += len(question.sentence.text)
    if batch:
        yield batch
