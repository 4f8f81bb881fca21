"""gettext PO and POT."""

import re
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from syncline.formats.catalog import Catalog, FormatError, Place, Splice, Unit, after_neighbours, splice
from syncline.model.blocks import PO_RULE_KEY, po_key
from syncline.model.plurals import po_rule
from syncline.model.translations import Value

_STRING = r'"(?:[^"\\\n]+|\\.)*+"'
_KEYWORD = r"msgctxt|msgid_plural|msgid|msgstr(?:\[[0-9]\])?"
_TOKEN = re.compile(
    rf"\s*+(?:(?P<comment>#[^\r\n]*)|(?P<field>{_KEYWORD})(?P<strings>(?:\s*{_STRING})+)|(?P<junk>\S))"
)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_ESCAPE = re.compile(r"((?:\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2})+)|\\(.)")  # the numbers are bytes
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v"}
_ESCAPED = str.maketrans(
    {"\\": "\\\\", '"': '\\"'} | {char: f"\\{letter}" for letter, char in _CONTROLS.items()}
)

# The plural rule travels like a translation: a new file needs the one that its forms were made for.
_RULE: Place = ("", "", "Plural-Forms")
_HEADER = ("", "")
_UTF_8 = {"Content-Type": "text/plain; charset=UTF-8"}


class _Field(Struct, gc=False):
    start: int
    end: int
    text: str


class _Obsolete(NamedTuple):
    start: int
    end: int
    texts: list[str]


class _Entry:
    def __init__(self, start: int) -> None:
        self.start = self.end = start
        self.fields: dict[str, _Field] = {}
        self.answers: list[_Field] = []  # the msgstr fields
        self.flags: _Field | None = None
        self.is_fuzzy = False
        self.body: int | None = None  # where its `#|` lines or keywords begin; no comment may follow that

    @property
    def id(self) -> tuple[str, str]:
        return self.fields["msgctxt"].text if "msgctxt" in self.fields else "", self.fields["msgid"].text

    @property
    def is_plural(self) -> bool:
        return "msgid_plural" in self.fields

    @property
    def flag_names(self) -> list[str]:
        return re.findall(r"[^\s,]+", self.flags.text[2:]) if self.flags else []


class PoCatalog(Catalog):
    def parse(self) -> None:
        self._entries: dict[tuple[str, str], _Entry] = {}
        entry = None
        for found in _TOKEN.finditer(self.text.rstrip()):
            comment, name, strings, junk = found.groups("")
            start, end = found.start("field" if name else found.lastgroup or 0), found.end()
            if junk:
                raise FormatError.at(self.text, start, "this is not a comment, a keyword or a whole string")
            is_answer = name.startswith("msgstr")
            if entry and entry.answers and not is_answer:
                self._finish(entry)
                entry = None
            if comment.startswith("#~"):
                # The comments above were an obsolete entry's.
                entry = entry if entry and entry.fields else None
                continue
            entry = entry or _Entry(start)
            entry.end = end
            if name in entry.fields or (is_answer and "msgid" not in entry.fields):
                raise FormatError.at(self.text, start, f"{name} is out of place")
            if entry.body is None and (name or comment.startswith("#|")):
                entry.body = start
            if name:
                entry.fields[name] = field = _Field(start, end, _unquote(strings))
                entry.answers += [field] * is_answer
            elif comment.startswith("#,") and not entry.is_fuzzy:
                entry.flags = _Field(start, end, comment)
                entry.is_fuzzy = "fuzzy" in entry.flag_names
        if entry and entry.fields:
            self._finish(entry)
        rule = self._header_field("Plural-Forms")
        is_real = rule and re.match(r"nplurals\s*=\s*\d", rule)
        self.units[_RULE] = Unit(PO_RULE_KEY, "", Value(rule) if is_real else None, is_block=False)

    def _finish(self, entry: _Entry) -> None:
        if not entry.answers or entry.is_plural == ("msgstr" in entry.fields):
            raise FormatError.at(
                self.text, entry.end, "an entry needs a msgstr, or a msgstr[N] for each plural form"
            )
        self._entries[id := entry.id] = entry
        if id == _HEADER:
            return
        context, msgid = id
        for form in range(max(2, len(entry.answers))) if entry.is_plural else [None]:
            source = entry.fields["msgid_plural"].text if form else msgid
            answer = entry.fields.get("msgstr" if form is None else f"msgstr[{form}]")
            value = Value(answer.text, entry.is_fuzzy) if answer and answer.text else None
            # A source may have slots for more forms, but has only two texts.
            if self.source is not self or (form or 0) < 2:
                self.units[_place(id, form)] = Unit(
                    po_key(context, msgid, form),
                    source,
                    value,
                    source,
                    start=answer.start if answer else entry.start,
                )

    def can_hold(self, place: Place, value: Value) -> bool:
        """An empty msgstr means untranslated, and no language has more than ten plural forms."""
        return (
            bool(value.text)
            and "\0" not in value.text
            and not (place[-1] and re.search(r"\d\d", str(place[-1])))
        )

    def with_declarations(self) -> str:
        if self.text.isascii() or re.search(r"(?i)charset=utf", self._header_field("Content-Type")):
            return self.text
        return splice(self.text, self._header_edits(_UTF_8))

    def edited(self, values: dict[Place, Value]) -> str:
        by_entry: dict[tuple[str, str], dict[str, Value]] = {}
        for place, value in values.items():
            by_entry.setdefault((str(place[0]), str(place[1])), {})[str(place[2])] = value
        forms = self._form_count(values)
        edits: list[Splice[str]] = []
        if by_entry.pop(_HEADER, None):
            edits += self._header_edits({"Plural-Forms": values[_RULE].text})
        for id in by_entry.keys() & self._entries.keys():
            edits += self._entry_edits(self._entries[id], by_entry[id], forms, keep=True)
        source, gap = self.source, self.newline * 2
        for neighbour, id in after_neighbours([_HEADER, *source._entries], self._entries, by_entry):
            model = source._entries[id]
            changes = source._entry_edits(model, by_entry[id], forms, keep=False)
            moved = [(start - model.start, end - model.start, new) for start, end, new in changes]
            entry = re.sub(r"\r?\n", self.newline, splice(source.text[model.start : model.end], moved))
            if old := self._obsolete.get(id):  # msgfmt would refuse the two as duplicates
                edits.append((old.start, old.end, ""))
                lost = [text for text in old.texts if text not in (v.text for v in by_entry[id].values())]
                entry = "".join(f'# Was: "{text.translate(_ESCAPED)}"{self.newline}' for text in lost) + entry
            at = self._entries[neighbour].end if neighbour else 0
            edits.append((at, at, gap + entry if neighbour else entry + gap))
        return splice(self.text, edits)

    def blank(self, locale: str, values: dict[Place, Value]) -> str:
        rule = values.get(_RULE) or Value(po_rule(locale))
        fields = {"Language": locale, **_UTF_8, "Plural-Forms": rule.text}
        edits = self._header_edits(fields)
        for id, entry in self._entries.items():
            if id != _HEADER:
                edits += self._entry_edits(entry, {}, self._form_count({_RULE: rule}), keep=False)
            else:
                edits += self._flag_edits(entry, is_fuzzy=False)
        return splice(self.text, edits)

    @cached_property
    def _obsolete(self) -> dict[tuple[str, str], _Obsolete]:
        """The `#~` entries."""
        found = {}
        for comments in re.finditer(r"(?m)(?:^#.*\n?)+", self.text):
            if "#~" not in comments[0]:
                continue
            revived = re.sub(r"(?m)^#~(?!\|)", "  ", comments[0]).replace("#~|", "#| ")  # the same offsets
            with suppress(FormatError):
                for id, entry in PoCatalog(revived.rstrip(), self.locale, None)._entries.items():
                    start = comments.start() + revived.rfind("\n", 0, entry.start) + 1
                    while start and self.text[start - 1] in "\r\n":
                        start -= 1
                    texts = [answer.text for answer in entry.answers if answer.text]
                    found[id] = _Obsolete(start, comments.start() + entry.end, texts)
        return found

    def _form_count(self, values: dict[Place, Value]) -> int:
        rule = values.get(_RULE) or self.units[_RULE].value
        found = re.match(r"nplurals\s*=\s*(\d)", rule.text) if rule else None
        return int(found[1]) if found else 2

    def _entry_edits(
        self, entry: _Entry, values: dict[str, Value], forms: int, *, keep: bool
    ) -> list[Splice[str]]:
        """`keep` leaves the forms that have no new value as they are. Otherwise they are emptied."""
        if values and entry.is_plural == ("" in values):
            return []  # the source and this file disagree on whether it is a plural
        count = max([forms, *(int(form[7:]) + 1 for form in values if form)])
        slots = {f"msgstr[{n}]": f"plural {n}" for n in range(count)} if entry.is_plural else {"msgstr": ""}
        written = {
            name: self._field(name, values[form].text if form in values else "")
            for name, form in slots.items()
        }
        edits = self._flag_edits(entry, is_fuzzy=any(value.draft for value in values.values()))
        if not keep:
            return [*edits, (entry.answers[0].start, entry.end, self.newline.join(written.values()))]
        for name, form in slots.items():
            if name not in entry.fields:
                edits.append((entry.end, entry.end, self.newline + written[name]))
            elif form in values:
                edits.append((entry.fields[name].start, entry.fields[name].end, written[name]))
        return edits

    def _flag_edits(self, entry: _Entry, *, is_fuzzy: bool) -> list[Splice[str]]:
        if is_fuzzy == entry.is_fuzzy:
            return []
        names = (
            ["fuzzy", *entry.flag_names]
            if is_fuzzy
            else [name for name in entry.flag_names if name != "fuzzy"]
        )
        line = f"#, {', '.join(names)}{self.newline}" if names else ""
        if entry.flags:
            return [(entry.flags.start, self.text.index("\n", entry.flags.end) + 1, line)]
        assert entry.body is not None
        return [(entry.body, entry.body, line)]

    def _header_field(self, name: str) -> str:
        header = self._entries[_HEADER].answers[0].text if _HEADER in self._entries else ""
        found = re.search(rf"(?im)^{name}:(.*)", header)
        return found[1].strip() if found else ""

    def _header_edits(self, fields: dict[str, str]) -> list[Splice[str]]:
        old = self._entries[_HEADER].answers[0] if _HEADER in self._entries else None
        lines = {line.partition(":")[0].lower(): line for line in old.text.split("\n") if line} if old else {}
        lines |= {name.lower(): f"{name}: {value}" for name, value in fields.items()}
        new = self._field("msgstr", "".join(line + "\n" for line in lines.values()))
        return [(old.start, old.end, new) if old else (0, 0, self.newline.join(['msgid ""', new, "", ""]))]

    def _field(self, name: str, text: str) -> str:
        lines = _LINE.findall(text) if "\n" in text else [text]
        strings = [f'"{line.translate(_ESCAPED)}"' for line in (lines if len(lines) == 1 else ["", *lines])]
        return f"{name} {self.newline.join(strings)}"


def _place(id: tuple[str, str], form: int | None) -> Place:
    return (*id, "" if form is None else f"plural {form}")


def _unquote(strings: str) -> str:
    if "\\" not in strings:
        return "".join(strings.split('"')[1::2])

    def unescaped(found: re.Match[str]) -> str:
        if not found[1]:
            return _CONTROLS.get(found[2], found[2])
        codes = found[1].split("\\")[1:]
        data = bytes(int(code[1:], 16) if code[0] == "x" else int(code, 8) % 256 for code in codes)
        try:
            return data.decode()
        except UnicodeDecodeError:
            return data.decode("latin-1")

    return "".join(_ESCAPE.sub(unescaped, string[1:-1]) for string in re.findall(_STRING, strings))
