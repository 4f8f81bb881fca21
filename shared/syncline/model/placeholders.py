"""What a translation has to keep of its source. People's edits, machines' and CI all get this one check.

It flags only what would break or drop something at run time. Order is free, and so is emphasis.
"""

import re
from collections import Counter
from collections.abc import Iterator

from syncline.model import icu
from syncline.model.blocks import MARKDOWN, plural_form

_NAMED = (
    r"\{\{-?\s*(?P<mustache>[\w.$-]{1,80})\s*(?:,[^{}]{0,80})?\}\}"
    r"|%\{(?P<ruby>\w{1,80})\}|%<(?P<typed>\w{1,80})>[-+#0-9.]{0,8}[a-z]"
    r"|%\((?P<python>\w{1,80})\)[-+#0-9.]{0,8}[sdrifg]"
    r"|\$?\{\s*(?P<braced>\w[\w.-]{0,80})\s*(?:[,:!][^{}]{0,200})?\}"
)
# No space flag, or "50% off" would have one.
_PRINTF = (
    r"%%|%(?:(?P<position>\d{1,3})\$)?[-+#0,]{0,4}\d{0,3}(?:\.\d{1,3})?"
    r"(?:hh?|ll?|[zqL])?(?P<type>[@sSdiufFeEgGxXcp])"
)
_TAG = r"<(?P<closes>/?)(?P<tag>[A-Za-z][\w:.-]{0,60}|\d{1,3})(?P<attributes>\s[^<>]{0,2000}?)?(?P<empty>/?)>"
_CODE = r"(?<!`)(?P<ticks>`{1,4})(?!`)(?P<code>[^\n]{1,2000}?)(?<!`)(?P=ticks)(?!`)"
_LINK_END = r"\]\((?:[^()\n]|\([^()\n]{0,500}\)){0,2000}\)|\]\[[^\[\]\n]{0,200}\]"

# All that a machine must pass through as it is.
OPAQUE = re.compile(
    "|".join((_CODE, _NAMED, _PRINTF, _TAG, _LINK_END, r"\{#[\w-]{1,200}\}|\bhttps?://[^\s<>()]*[\w/]")),
    re.ASCII,
)

_NAMED_ONLY, _PRINTF_ONLY = re.compile(_NAMED), re.compile(_PRINTF)
_TAG_ONLY, _CODE_ONLY = re.compile(_TAG), re.compile(_CODE)
_STRFTIME = re.compile(r"%-?[YyHIMBbAa](?![a-z])")
_TYPES = dict.fromkeys("diuxX", "d") | dict.fromkeys("fFeEgG", "f") | {"S": "s"}
_STYLING = {
    *("b", "i", "u", "em", "strong", "small", "sup", "sub", "span", "cite", "font", "bdi"),
    "br",
    "p",
    "html",
}
# The commonest placeholders and tags, whole. Of any other, only a mark matches.
_SIMPLE = re.compile(r"\{\{\w+\}\}|\{\w+\}|%\{\w+\}|%(?:\d\$)?[sd@]|</?\w+>|\{|\}|%|<")
_MARKS = frozenset("{}%<")
_ONLY_CHOOSES = ", …}"
_COUNT = re.compile(r"%\d+\$d|(?i:count|num|number|total|\bn\b)")


def faults(source: str, text: str, *, format: str = "", key: str = "") -> list[str]:
    """A sentence for each. An empty translation is deliberate, and has none."""
    both = source + text
    if format != MARKDOWN and not ("{" in both or "%" in both or "<" in both or "}" in both):
        return []
    if not text.strip() or text == source:
        return []
    if format == MARKDOWN:
        return list(_markdown_faults(source, text))
    if _MARKS.isdisjoint(simple := _SIMPLE.findall(source)) and simple == _SIMPLE.findall(text):
        return []  # most are this plain, and a push checks all that it sends
    try:
        expected = _arguments(source)
    except icu.Malformed:
        return []  # it only looks like ICU
    try:
        found = _arguments(
            text, has_printf=any(name[1].isdigit() for name in expected.values() if name[0] == "%")
        )
    except icu.Malformed as error:
        return [f"The message is malformed: {error}."]
    missing, unknown = (
        [one[name] for name in one if name not in other]
        for one, other in ((expected, found), (found, expected))
    )
    # A language without plurals needs no choice that only picks a word.
    missing = [name for name in missing if not name.endswith(_ONLY_CHOOSES)]
    if plural_form(key):
        # A form for one number may spell it out, and one for many may need it where English does not.
        if len(missing) == 1 and not unknown and (len(expected) == 1 or _COUNT.search(missing[0])):
            missing = []
        elif len(unknown) == 1 and not missing and _COUNT.search(unknown[0]):
            unknown = []
    return [
        *(f"The placeholder {name} is missing." for name in missing),
        *(f"The source has no placeholder {name}." for name in unknown),
        *_tag_faults(source, text),
    ]


def _arguments(text: str, *, has_printf: bool = True) -> dict[str, str]:
    """As each is shown, by what makes it the same argument."""
    arguments = {}
    for part in icu.parts(icu.parse(text)):
        if isinstance(part, icu.Choice):
            if part.kind != "select" and "#" in str(part):
                arguments[f"braced {part.name}"] = f"{{{part.name}}}"
            arguments.setdefault(f"braced {part.name}", f"{{{part.name}{_ONLY_CHOOSES}")
            continue
        for found in _NAMED_ONLY.finditer(part):
            arguments[f"{found.lastgroup} {found[found.lastgroup or 0]}"] = found[0]
    if has_printf and not _STRFTIME.search(text):  # a date's pattern differs by language
        conversions = (found for found in _PRINTF_ONLY.finditer(text) if found["type"])
        unnumbered = 0
        for found in conversions:
            position = found["position"] or (unnumbered := unnumbered + 1)
            name = f"%{position}${_TYPES.get(found['type'], found['type'])}"
            arguments[name] = name
    return arguments


def _tag_faults(source: str, text: str) -> Iterator[str]:
    (expected, source_open), (found, left_open) = _tags(source), _tags(text)
    # In "<Enter your name>" there is no markup. A tag counts if the source closes it.
    yield from (f"The tag <{name}> is missing." for name in sorted(expected - found - _STYLING))
    yield from (
        f"The source has no tag <{name}>." for name in sorted(found - expected - _STYLING - source_open)
    )
    unbalanced = left_open & (expected | found) - source_open - {"br", "p", "wbr"}
    yield from (f"The tag <{name}> is not opened and closed alike." for name in sorted(unbalanced))


def _tags(text: str) -> tuple[set[str], set[str]]:
    """Those that are surely markup, and those that are not balanced."""
    certain, depth = set(), Counter[str]()
    for found in _TAG_ONLY.finditer(text):
        name = found["tag"].lower()
        if found["closes"] or found["empty"]:
            certain.add(name)
        depth[name] += 0 if found["empty"] else -1 if found["closes"] else 1
    return certain, {name for name, count in depth.items() if count}


def _markdown_faults(source: str, text: str) -> Iterator[str]:
    """Links lead to the translated pages, so only their syntax is compared."""
    source, text = (_CODE_ONLY.sub("", it) for it in (source, text))
    if "`" in text and "`" not in source:
        yield "A code span is not closed."
    if re.search(r"\][ （]\S*[./#]\S*[)）]", text) and text.count("](") < source.count("]("):
        yield "A link is broken: `](` must stand between its text and its target."
    expected, found = (Counter(re.findall(r"\{\{\s*([\w.$-]+)\s*\}\}", it)) for it in (source, text))
    yield from (f"The placeholder {{{{ {name} }}}} is missing." for name in expected.keys() - found)
    yield from (f"The source has no placeholder {{{{ {name} }}}}." for name in found.keys() - expected)
    yield from _tag_faults(source, text)
