"""What a provider is asked, and pseudo-translation."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from syncline.model.masking import Sentence, Unfit

PSEUDO = "pseudo"

_ACCENTED = str.maketrans("aceinouyACEINOUY", "áçéîñöüýÅÇÉÎÑÖÜÝ")


class Question(NamedTuple):
    sentence: Sentence
    key: str
    before: str  # the neighbouring strings' sources
    after: str


class Batch(NamedTuple):
    source_locale: str
    locale: str
    voice: dict[str, Any] | None
    questions: Sequence[Question]


class Unavailable(Exception):
    """Throttled or failing. It may pass."""

    def __init__(self, cause: str, seconds: float | None = None) -> None:
        super().__init__(cause)
        self.seconds = seconds  # as long as the provider asked us to wait


class Misconfigured(Exception):
    """No string will fare better, so the job stops."""


class Provider(Protocol):
    name: str
    batch_size: int
    parallel: int

    def characters(self, sentence: Sentence) -> int:
        """What it is billed as."""

    def translate(self, batch: Batch) -> list[str]:
        """One result for each question. `Unfit` means that smaller batches may work."""


class Pseudo:
    """Accents and a third more length, to show what a layout does with a translation."""

    name, batch_size, parallel = PSEUDO, 1000, 1

    def characters(self, sentence: Sentence) -> int:
        return 0

    def translate(self, batch: Batch) -> list[str]:
        texts = (question.sentence.text for question in batch.questions)
        return [f"«{text.translate(_ACCENTED)}{'·' * (len(text) // 3)}»" for text in texts]


class Answer(NamedTuple):
    text: str
    characters: int
    fault: str = ""  # why there is no text


def ask(provider: Provider, batch: Batch, sleep: Callable[[float], None]) -> list[Answer]:
    """Waits out throttling, and splits a batch whose reply is unusable. Raises if the provider stays away."""
    sizes = [provider.characters(question.sentence) for question in batch.questions]
    for pause in (0.5, 2, 8, None):
        try:
            return list(map(Answer, provider.translate(batch), sizes))
        except Unavailable as error:
            if pause is None:
                raise
            sleep(pause if error.seconds is None else min(error.seconds, 8))
        except Unfit as error:
            if len(sizes) == 1:
                return [Answer("", sizes[0], str(error))]
            break
    half = len(sizes) // 2
    halves = (batch._replace(questions=part) for part in (batch.questions[:half], batch.questions[half:]))
    return [answer for part in halves for answer in ask(provider, part, sleep)]
