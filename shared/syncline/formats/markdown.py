"""Markdown. A block's key is the digest of its text, so a paragraph keeps its key wherever it moves."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from syncline.formats.catalog import line_numbers, splice
from syncline.formats.markdown_page import FRONT_MATTER, Page
from syncline.model.alignment import Alignment, Leaf
from syncline.model.blocks import Block, digest, unique_keys
from syncline.model.translations import Translations, Value

_SOURCE, _TARGET = "source", "target"


class MarkdownSource:
    def __init__(self, text: str) -> None:
        self.page = Page(text)
        self.keys = unique_keys(digest(leaf.text) for leaf in self.page.leaves)
        # With no name, kapi matches a block by its text.
        self.blocks = [
            Block(key, leaf.text, "", "heading" if leaf.level else "", leaf.is_prose)
            for key, leaf in zip(self.keys, self.page.leaves, strict=True)
        ]
        self.texts = {block.key: block.text for block in self.blocks if block.translatable}

    def takes(self, key: str) -> bool:
        return key in self.texts

    def target(
        self, text: str | None, locale: str, held: Translations, removed: Iterable[str]
    ) -> "MarkdownTarget":
        """Markdown cannot say "untranslated", so a new page starts as the source's text."""
        return MarkdownTarget(self, self.page if text is None else Page(text), held, removed)


class MarkdownTarget:
    def __init__(
        self, source: MarkdownSource, page: Page, held: Translations, removed: Iterable[str]
    ) -> None:
        self._source, self._page, self._held = source, page, held
        ours, theirs = source.page.leaves, page.leaves
        outdated: set[int] = set()
        if page is source.page:
            self._pairs, self._obsolete = {index: index for index in range(len(ours))}, set()
        else:
            theirs = _as_sent(page, held)
            alignment = Alignment(ours, source.keys, theirs, held, removed)
            self._pairs, self._obsolete, outdated = alignment.pairs, alignment.obsolete, alignment.outdated
        self.values = {
            source.keys[s]: Value(theirs[t].text)
            for t, s in sorted(self._pairs.items())
            if ours[s].is_prose and ours[s].text != theirs[t].text and t not in outdated
        }
        loose = [t for t, leaf in enumerate(theirs) if leaf.is_prose and t not in self._pairs]
        self.strays = len(set(loose) - self._obsolete)
        paired = {source.keys[s] for s in self._pairs.values()}
        self.unpaired = None if held.by_key else [key for key in source.keys if key not in paired]

    def lines(self) -> dict[str, int]:
        starts = {self._source.keys[s]: self._page.spans[t].start for t, s in self._pairs.items()}
        return line_numbers(self._page.data, starts)

    def edited(self, values: dict[str, Value]) -> tuple[str, list[str]]:
        """The page with these values, in the source's present order. And the keys that found no place."""
        source, page = self._source, self._page
        order = self._order(values) if self._held.by_key else [(_TARGET, n) for n in range(len(page.parts))]
        texts = {key: value.text for key, value in (self.values | values).items()}
        placed: set[str] = set()
        pieces = []
        for side, number in order:
            part_page = page if side == _TARGET else source.page
            part = part_page.parts[number]
            edits = []
            for index in part.leaves:
                key = (
                    source.keys[index]
                    if side == _SOURCE
                    else source.keys[s]
                    if (s := self._pairs.get(index)) is not None
                    else ""
                )
                if key in (values if side == _TARGET else texts) and texts[key].strip():
                    start, end, new = part_page.replacement(index, texts[key])
                    edits.append((start - part.start, end - part.start, new))
                placed.add(key)
            piece = splice(part_page.data[part.start : part.end], edits)
            pieces.append(
                piece
                if side == _TARGET
                else piece.replace(b"\r\n", b"\n").replace(b"\n", page.newline.encode())
            )
        gaps = [self._gap(before, after) for before, after in pairwise(order)]
        head, tail = (
            (page.data[: page.parts[0].start], page.data[page.parts[-1].end :])
            if page.parts
            else (b"", b"\n")
        )
        body = b"".join(piece + gap for piece, gap in zip(pieces, [*gaps, tail], strict=False))
        return (head + body).decode(), [key for key in values if key not in placed]

    def _gap(self, before: tuple[str, int], after: tuple[str, int]) -> bytes:
        if before[0] == after[0] == _TARGET and after[1] == before[1] + 1:
            return self._page.data[self._page.parts[before[1]].end : self._page.parts[after[1]].start]
        return self._page.newline.encode() * 2

    def _order(self, values: dict[str, Value]) -> list[tuple[str, int]]:
        """The parts of the new page. One that holds text of unknown origin is never dropped."""
        source, page = self._source.page, self._page
        part_of = {index: number for number, part in enumerate(source.parts) for index in part.leaves}
        touches = [{part_of[self._pairs[t]] for t in part.leaves if t in self._pairs} for part in page.parts]
        intact = {n: min(touches[n]) for n in range(len(page.parts)) if self._is_intact(n, touches[n])}
        rebuilt = {n for n in range(len(page.parts)) if n not in intact and self._can_rebuild(n)}
        while True:
            present = {s for n, parts in enumerate(touches) if n not in rebuilt for s in parts}
            if not (pinned := {n for n in rebuilt if touches[n] & present}):
                break
            rebuilt -= pinned

        # Any other part stays behind the one that it followed.
        followers: dict[int, list[int]] = defaultdict(list)
        last = -1
        for n, parts in enumerate(touches):
            last = max(parts, default=last)
            if n not in intact and n not in rebuilt:
                followers[last].append(n)
        kept_at = {s: n for n, s in intact.items()}
        redone = {s for n in rebuilt for s in touches[n]}
        order = [(_TARGET, n) for n in followers[-1]]
        gaps, is_unpaired, is_crowded = set(self._held.unpaired), False, self._has_prose(followers[-1])
        for s, part in enumerate(source.parts):
            keys = {self._source.keys[index] for index in part.leaves}
            if s in kept_at:
                order.append((_TARGET, kept_at[s]))
            elif s in redone:
                order.append((_SOURCE, s))
            if s in present or s in redone:
                is_unpaired, is_crowded = False, self._has_prose(followers[s])
                order += [(_TARGET, n) for n in followers[s]]
                continue
            # Where the import paired nothing, the page may already say this in its own way.
            is_unpaired = is_unpaired or bool(keys & gaps)
            if is_unpaired and (is_crowded or not keys & values.keys()):
                continue
            if not source.leaves[part.leaves[0]].kind.startswith(FRONT_MATTER):
                order.append((_SOURCE, s))
            elif not (page.leaves and page.leaves[0].kind.startswith(FRONT_MATTER)):
                order.insert(0, (_SOURCE, s))
        return order

    def _is_intact(self, number: int, touched: set[int]) -> bool:
        if len(touched) != 1:
            return False
        source = self._source.page
        ours, theirs = source.parts[min(touched)].leaves, self._page.parts[number].leaves
        return len(ours) == len(theirs) and all(
            self._pairs.get(t) == s and self._page.leaves[t].kind == source.leaves[s].kind
            for s, t in zip(ours, theirs, strict=True)
        )

    def _can_rebuild(self, number: int) -> bool:
        """Whether writing it anew from the source loses nothing."""

        def is_accounted_for(t: int) -> bool:
            leaf = self._page.leaves[t]
            if leaf.kind.startswith(FRONT_MATTER) or t not in self._pairs:
                return t in self._obsolete and not leaf.kind.startswith(FRONT_MATTER)
            model = self._source.page.leaves[self._pairs[t]]
            return model.is_prose or model.text == leaf.text

        return all(map(is_accounted_for, self._page.parts[number].leaves))

    def _has_prose(self, parts: list[int]) -> bool:
        return any(self._page.leaves[t].is_prose for number in parts for t in self._page.parts[number].leaves)


def _as_sent(page: Page, held: Translations) -> list[Leaf]:
    """The page's leaves, with the server's text wherever a pull had to escape or trim that.

    Otherwise the difference would count as an edit, and keep later translations out.
    """
    translations = held.by_key.values()
    known = {found for t in translations for found in (digest(t.text), t.shown, *t.since)}
    current = {_bare(translation.text): translation.text for translation in translations}

    def sent(index: int, text: str) -> str:
        if digest(text) in known:
            return text
        # Of earlier translations there are only digests, so those are guessed.
        plain = re.sub(r"(?m)^(\d*)\\|\\(?=[|#])", r"\1", text)
        guesses = [
            body + end for body in (text, plain, plain.replace("\n", "\n\n")) for end in ("", " ", "\n")
        ]
        candidates = (guess for guess in (current.get(_bare(text), text), *guesses) if digest(guess) in known)
        return next((guess for guess in candidates if page.as_written(index, guess) == text), text)

    return [
        leaf
        if not known or leaf.kind.startswith(FRONT_MATTER)
        else leaf._replace(text=sent(index, leaf.text))
        for index, leaf in enumerate(page.leaves)
    ]


def _bare(text: str) -> str:
    return re.sub(r"[\s\\]", "", text)
