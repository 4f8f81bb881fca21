"""Answers that the pages of a long pull would each work out again, at the cost of the whole stream."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")

_KEPT = 8


class Memo(Generic[T]):
    """A key has to hold a commit's hash, so that its answer can never change."""

    def __init__(self) -> None:
        self._answers: dict[Hashable, T] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, work_out: Callable[[], T]) -> T:
        if (answer := self._answers.get(key)) is None:
            answer = work_out()
            with self._lock:
                self._answers = dict([*self._answers.items(), (key, answer)][-_KEPT:])
        return answer
