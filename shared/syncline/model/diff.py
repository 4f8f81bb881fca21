"""Differences between two lists of tokens, in bounded time and memory."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from syncline.model.budget import Budget

# An exact diff fills a table of one bit per pair of tokens. A stretch that needs more than this
# counts as rewritten whole, which can only turn a merge into a conflict copy.
_MAX_TABLE_CELLS = 200_000_000
_MAX_LINE_PAIRS = 10_000
_COMPARED_CHARACTERS = 2000
_ALIKE = 55  # percent
_STEPS_PER_STRETCH = 20
_CELLS_PER_STEP = 5000


class Hunk(NamedTuple):
    """Tokens `start` to `end` of the base became `new`."""

    start: int
    end: int
    new: list[str]


def diff(base: list[str], changed: list[str], *, anchored: bool, budget: Budget | None = None) -> list[Hunk]:
    """`anchored` first matches the tokens that are unique on both sides, which suits lines."""
    budget = budget or Budget()
    anchors = _unique_matches(base, changed) if anchored else []
    hunks: list[Hunk] = []
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *anchors, (len(base), len(changed))]):
        old, new = base[i + 1 : next_i], changed[j + 1 : next_j]
        if old != new:
            hunks.extend(_exact(old, new, i + 1, budget))
    return _slide_down(base, [part for hunk in hunks for part in _split_off_delete(base, hunk)])


def split_by_likeness(base: list[str], hunk: Hunk, budget: Budget) -> list[Hunk]:
    """Split a block of changed lines into lines that were edited, and those added or removed between."""
    old, new = base[hunk.start : hunk.end], hunk.new
    parts, alike = [], _alike_lines(old, new, budget)
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *alike, (len(old), len(new))]):
        if i >= 0:
            parts.append(Hunk(hunk.start + i, hunk.start + i + 1, [new[j]]))
        if (next_i, next_j) != (i + 1, j + 1):
            parts.append(Hunk(hunk.start + i + 1, hunk.start + next_i, new[j + 1 : next_j]))
    return parts


def _alike_lines(old: list[str], new: list[str], budget: Budget) -> list[tuple[int, int]]:
    """The closest pairs first, never crossing. A line with two equally close partners gets none."""
    from rapidfuzz import fuzz  # slow to load, and most saves need no merge

    def likeness(i: int, j: int) -> float:
        return fuzz.ratio(old[i][:_COMPARED_CHARACTERS], new[j][:_COMPARED_CHARACTERS])

    if len(old) * len(new) > _MAX_LINE_PAIRS:
        # Too many to compare. Every line may still have been touched alike, as by a change of line ends.
        same = len(old) == len(new) and all(a.split() == b.split() for a, b in zip(old, new, strict=True))
        return [(i, i) for i in range(len(old))] if same else []
    rows, columns = (sum(min(len(line), _COMPARED_CHARACTERS) for line in lines) for lines in (old, new))
    budget.spend(_STEPS_PER_STRETCH + 4 * len(old) * len(new) + rows * columns // _CELLS_PER_STEP)
    scored = [(likeness(i, j), i, j) for i in range(len(old)) for j in range(len(new))]
    rivals = Counter(key for score, i, j in scored for key in ((score, "old", i), (score, "new", j)))
    pairs: list[tuple[int, int]] = []
    for score, i, j in sorted(scored, reverse=True):
        is_clear = rivals[score, "old", i] == rivals[score, "new", j] == 1 or (
            i == j and len(old) == len(new)
        )
        if score >= _ALIKE and is_clear and all((i - a) * (j - b) > 0 for a, b in pairs):
            pairs.append((i, j))
    return sorted(pairs)


def _unique_matches(base: list[str], changed: list[str]) -> list[tuple[int, int]]:
    """The longest run of unique tokens that is in the same order on both sides."""
    in_base, in_changed = Counter(base), Counter(changed)
    place = {token: j for j, token in enumerate(changed) if in_changed[token] == 1 == in_base[token]}
    pairs = [(i, place[token]) for i, token in enumerate(base) if token in place]
    ends: list[int] = []
    lengths = []
    for _, j in pairs:
        length = bisect_left(ends, j)
        ends[length : length + 1] = [j]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(run) - 1:
            run.append(pair)
    return run[::-1]


def _exact(old: list[str], new: list[str], offset: int, budget: Budget) -> Iterator[Hunk]:
    budget.spend(_STEPS_PER_STRETCH)
    head = _shared_length(old, new)
    old, new, offset = old[head:], new[head:], offset + head
    tail = _shared_length(old[::-1], new[::-1])
    old, new = old[: len(old) - tail], new[: len(new) - tail]
    if not 0 < len(old) * len(new) <= _MAX_TABLE_CELLS:
        yield Hunk(offset, offset + len(old), new)
        return
    budget.spend(len(old) + len(new) + len(old) * len(new) // _CELLS_PER_STEP)
    from rapidfuzz.distance import Indel

    # rapidfuzz would compare the tokens' hashes; numbers of our own cannot collide.
    numbers = {token: number for number, token in enumerate(dict.fromkeys(old + new))}
    blocks = Indel.editops([numbers[t] for t in old], [numbers[t] for t in new]).as_matching_blocks()
    i = j = 0
    for block in blocks:
        if (block.a, block.b) != (i, j):
            budget.spend(_STEPS_PER_STRETCH)
            yield Hunk(offset + i, offset + block.a, new[j : block.b])
        i, j = block.a + block.size, block.b + block.size


def _shared_length(a: list[str], b: list[str]) -> int:
    return next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _split_off_delete(base: list[str], hunk: Hunk) -> list[Hunk]:
    """A replacement that ends by deleting one of several repeats. That delete has to slide as well."""
    start, end, new = hunk
    cut = start + len(new)
    if start < cut < end < len(base) and base[cut] == base[end]:
        return [Hunk(start, cut, new), Hunk(cut, end, [])]
    return [hunk]


def _slide_down(base: list[str], hunks: list[Hunk]) -> list[Hunk]:
    """Among repeated tokens an insert or delete has several places. Take the last.

    Two sides that made the same change then describe it alike, and it is kept once.
    """
    slid: list[Hunk] = []
    for start, end, new in reversed(hunks):
        limit = slid[-1].start if slid else len(base)
        moving = new if start == end else [] if new else base[start:end]
        steps = 0
        while moving and end + steps < limit and base[end + steps] == moving[steps % len(moving)]:
            steps += 1
        turn = steps % len(new) if new else 0
        hunk = Hunk(start + steps, end + steps, new[turn:] + new[:turn])
        if slid and hunk.end == limit:
            following = slid.pop()
            hunk = Hunk(hunk.start, following.end, hunk.new + following.new)
        slid.append(hunk)
    return slid[::-1]
