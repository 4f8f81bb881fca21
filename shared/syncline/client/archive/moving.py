"""Moves a batch of blobs over presigned URLs."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from syncline.client.http import Offline
from syncline.model.wording import byte_size, counted

_SIDE_BY_SIDE = 4  # and so the most downloads that are in memory
_RETRY_SECONDS = (0.5, 2, 4)

Item = TypeVar("Item")
Target = TypeVar("Target")


@dataclass
class Totals:
    streams: int = 0
    commits: int = 0
    blobs: int = 0
    bytes: int = 0

    def __str__(self) -> str:
        streams, commits = counted(self.streams, "stream"), counted(self.commits, "commit")
        return f"{streams}, {commits} and {byte_size(self.bytes)} of content"


def moved(
    items: Sequence[Item],
    sign: Callable[[Sequence[Item]], list[Target]],
    move: Callable[[Item, Target], bytes],
) -> Iterator[tuple[Item, bytes]]:
    """After a failure, what is left is signed again: most often a URL has expired."""
    pauses = iter(_RETRY_SECONDS)
    with ThreadPoolExecutor(_SIDE_BY_SIDE) as pool:
        while items:
            targets = sign(items)
            try:
                while window := items[:_SIDE_BY_SIDE]:
                    yield from zip(window, list(pool.map(move, window, targets)), strict=True)
                    items, targets = items[_SIDE_BY_SIDE:], targets[_SIDE_BY_SIDE:]
                    pauses = iter(_RETRY_SECONDS)
            except Offline:
                if (seconds := next(pauses, None)) is None:
                    raise
                time.sleep(seconds)
