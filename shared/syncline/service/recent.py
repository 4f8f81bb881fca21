"""What a warm handler reads from the table only now and then."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar, TypeVarTuple

from syncline.store.ports import Clock

_SECONDS = 20

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")


def remembered(clock: Clock, read: Callable[[*Arguments], T]) -> Callable[[*Arguments], T]:
    """Its results are trusted for up to 20 s. What it raises is never remembered."""
    cached: Callable[..., T] = lru_cache(4096)(lambda _period, *arguments: read(*arguments))
    return lambda *arguments: cached(clock.time() // _SECONDS, *arguments)
