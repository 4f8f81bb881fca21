"""A recipe's globs, and the path of a source's translation. Pure."""

import posixpath
import re
from collections.abc import Callable
from functools import cache, partial, reduce

from syncline.model.paths import normal

_WILDCARD = re.compile(r"(\*\*/|\*\*|\*|\?|\[[^\]/]+\]|\{[^{},]*,[^{}]*\})")
_ONE_STAR_NAME = re.compile(r"((?:.*/)?)([^/*?\[\]{}]*)\*([^/*?\[\]{}]*)")
_NAMES = re.compile(r"\{path\}|\{filename\}")

# Where in a path a part of a pattern can end, and the latest place from which it gets there.
_Reach = dict[int, int]
_Step = Callable[[str, _Reach], _Reach]


class Glob:
    """Not a regular expression, in which a run of stars would try every way of cutting up a path."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        pieces = _WILDCARD.split(pattern)
        self.wildcards = pieces[1::2]
        self.folder = posixpath.dirname(pieces[0])  # all that matches is under it
        self._steps, self._ends = _steps(pattern), (pieces[0], pieces[-1])
        # Most patterns end in a name with one star. Their folders are then matched once for all files.
        simple = None if re.search(r"[^/]\*\*", pattern) else _ONE_STAR_NAME.fullmatch(pattern)
        self._by_name = simple and (
            cache(Glob(simple[1]).match),
            re.compile(f"(?s)({re.escape(simple[2])})(.*)({re.escape(simple[3])})").fullmatch,
        )

    def select(self, folder: str, names: list[str]) -> list[str]:
        """The paths that match, among the files of a folder. That is empty, or ends in a slash."""
        if not self._by_name:
            return [path for name in names if self.match(normal(path := folder + name))]
        match_folder, match_name = self._by_name
        return (
            [folder + name for name in names if match_name(normal(name))]
            if match_folder(normal(folder))
            else []
        )

    def match(self, path: str) -> list[str] | None:
        """The path, cut into what is fixed and what each wildcard took, by turns."""
        if not (path.startswith(self._ends[0]) and path.endswith(self._ends[1])):  # most paths, quickly
            return None
        if self._by_name:
            match_folder, match_name = self._by_name
            cut = path.rfind("/") + 1
            if (folder := match_folder(path[:cut])) and (name := match_name(path, cut)):
                return [*folder[:-1], folder[-1] + name[1], name[2], name[3]]
            return None
        reaches = [{0: 0}]
        for step in self._steps:
            reaches.append(step(path, {at: at for at in reaches[-1]}))
        if (end := len(path)) not in reaches[-1]:
            return None
        pieces = []
        for reach in reversed(reaches[1:]):
            pieces.append(path[reach[end] : end])
            end = reach[end]
        return pieces[::-1]


def with_language(pattern: str, language: str) -> str:
    return pattern.replace("{lang}", language).replace("{locale}", language)


def android_qualifier(language: str) -> str:
    """Android's short form holds only a region of two letters."""
    if found := re.fullmatch(r"([a-z]+)[-_]r?([A-Za-z]{2})", language):
        return f"{found[1]}-r{found[2].upper()}"
    return "b+" + re.sub("[-_]", "+", language) if re.search("[-_]", language) else language


def language_token(language: str) -> str:
    """A pattern for a language code that stands alone in a path, and not inside a word."""
    return rf"(?<![A-Za-z0-9])(?:{language})(?![A-Za-z0-9])"


def target_path(sources: Glob, target: str, source: str, source_language: str, language: str) -> str:
    if not target:
        if found := list(re.finditer(language_token(re.escape(source_language)), source)):
            return source[: found[-1].start()] + language + source[found[-1].end() :]
        stem, extension = posixpath.splitext(source)
        return f"{stem}.{language}{extension}"
    rest = source[len(sources.folder) :].lstrip("/")
    pieces = list(_pieces(target, language))
    matched = sources.match(source)
    if matched and pieces[1::2] and pieces[1::2] == sources.wildcards:
        wild = matched[1::2]
    elif len(pieces) > 1 or target.endswith("/"):
        return posixpath.normpath(posixpath.join(posixpath.dirname(pieces[0]), rest))
    else:
        wild = []
    if _NAMES.search(target):
        names = {"{path}": posixpath.dirname(rest), "{filename}": posixpath.basename(rest)}
        pieces[::2] = [_NAMES.sub(lambda found: names[found[0]], piece) for piece in pieces[::2]]
    pieces[1::2] = wild
    return posixpath.normpath("".join(pieces).lstrip("/") if target.startswith("{path}") else "".join(pieces))


@cache
def _pieces(target: str, language: str) -> tuple[str, ...]:
    return tuple(_WILDCARD.split(with_language(target, language)))


def _steps(pattern: str) -> list[_Step]:
    return [
        _wildcard(piece) if index % 2 else partial(_one_of, re.compile(re.escape(piece)))
        for index, piece in enumerate(_WILDCARD.split(pattern))
    ]


def _wildcard(wildcard: str) -> _Step:
    if wildcard[0] == "{":
        return partial(_choice, [_steps(choice) for choice in wildcard[1:-1].split(",")])
    if wildcard[0] == "[":
        members = re.sub(r"[\[&|~]", r"\\\g<0>", wildcard[1:])  # to `re`, these would begin set operations
        return partial(_one_of, re.compile(re.sub(r"\A\[!", "[^", "[" + members)))
    return partial(_one_of, re.compile("[^/]")) if wildcard == "?" else partial(_stars, wildcard)


def _one_of(pattern: re.Pattern[str], path: str, reach: _Reach) -> _Reach:
    return {found.end(): origin for at, origin in reach.items() if (found := pattern.match(path, at))}


def _choice(choices: list[list[_Step]], path: str, reach: _Reach) -> _Reach:
    ends = (reduce(lambda so_far, step: step(path, so_far), steps, reach) for steps in choices)
    return dict(sorted(pair for found in ends for pair in found.items()))


def _stars(stars: str, path: str, reach: _Reach) -> _Reach:
    ends: _Reach = {}
    origin = None
    for at in range(min(reach, default=len(path)), len(path) + 1):
        follows_slash = path[at - 1 : at] == "/"
        origin = reach.get(at, None if follows_slash and stars == "*" else origin)
        if origin is not None and (stars != "**/" or follows_slash or at in reach):
            ends[at] = origin
    return ends
