"""YAML, also in Rails' style, where everything sits under the name of the language."""

import json
import re
from functools import cached_property
from typing import NamedTuple

from syncline.formats.catalog import FormatError, Place, Splice, line_end
from syncline.formats.nested import Data, NestedCatalog, Node
from syncline.formats.yaml_tree import ALIAS, FLOW, is_plain_string, read_yaml
from syncline.model.blocks import plural_form, with_form
from syncline.model.translations import Value

_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_NOT_PLAIN = re.compile(r"""\A[-?:,\[\]{}#&*!|>'"%@`\s]|\s\Z|:\s|:\Z|\s#|\n""")
_BLOCK_COMMENT = re.compile(r"[|>][-+\d]*([ \t]+#[^\r\n]*)")
# Strings to YAML 1.1, but numbers to YAML 1.2 or to Ruby.
_NUMBER = re.compile(r"\+?(?:[\d.][\d.,_]*(?:[eE][-+]?\d+)?|0o[0-7]+)")
_RUBY_SYMBOL = re.compile(r":[\w.]+")  # Rails reads it as a link to another key, unless it is quoted


class String(NamedTuple):
    text: str
    style: str


# What gets written: a string, a scalar copied as it stands, a list, or members by their written keys.
New = String | str | list["New"] | dict[str, "New"]


def scalar(text: str, style: str, indent: str, newline: str) -> str:
    """A string in the given style if that can hold it, and else in double quotes."""
    if not _UNPRINTABLE.search(text):
        body = text.removesuffix("\n")
        if style in ("|", ">") and body and body == body.strip():
            head = ("|" if "\n" in body else style) + "-" * (body == text)
            return head + "".join(newline + (line and indent + line) for line in body.split("\n"))
        is_plain = is_plain_string(text) and not _NOT_PLAIN.search(text) and not _NUMBER.fullmatch(text)
        if style == "" and (is_plain or _RUBY_SYMBOL.fullmatch(text)):
            return text
        if style == "'" and "\n" not in text:
            return "'" + text.replace("'", "''") + "'"
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


class YamlCatalog(NestedCatalog):
    list_name = "{}.[{}]"
    language_key: str | None = None

    def parse(self) -> None:
        top = read_yaml(self.text)
        self._root = top or Node(len(self.text), len(self.text), is_null=True)
        if self.root.members is None and (self.source is self or not self.root.is_null):
            raise FormatError(1, "it must hold a mapping")
        keys = list(map(str, self.root.members or ()))
        named = [key for key in keys if _language(key) == _language(self.locale)]
        if self.source is self:
            self.language_key = named[0] if named and len(keys) == 1 and self._has_members(named[0]) else None
        elif self.source.language_key:
            if len(named) != 1:
                raise FormatError(1, f"its strings must be under the key {self.locale}, as in Rails")
            self.language_key = named[0]
        if self.language_key and self.root.members:
            self._root = self.root.members[self.language_key]
        self.data = _data(self.root)
        self.collect(self.data, (), self.language_key or "")

    @property
    def root(self) -> Node:
        return self._root

    def replace(self, node: Node, parent: Node | None, place: Place, new: Data) -> Splice[str]:
        if isinstance(new, str) and node.text is not None:
            return self._replace(node, parent, String(new, node.style))
        return self._replace(node, parent, self.source._styled_at(place, new)[1])

    def insert(self, parent: Node, after: Node | None, place: Place, new: Data) -> Splice[str]:
        return self._insert(parent, after, *self.source._styled_at(place, new))

    def _styled_at(self, place: Place, new: Data) -> tuple[str | None, New]:
        if not place:
            return None, self._styled(self.root, new)
        return self._styled_member(self.node_at(place[:-1]), place[-1], new)

    def _styled_member(self, parent: Node, key: str | int, new: Data) -> tuple[str, New]:
        """The key and the data, spelled as in this source. A plural form that it lacks copies `other`."""
        members = parent.members or {}
        model = members.get(key) or members[with_form(f".{key}", "other")[1:]]
        written = "" if parent.is_list else self.text[model.key_start : model.key_end]
        if key not in members:
            written = (plural_form(f".{key}") or "").join(written.rsplit("other", 1))
        return written, self._styled(model, new)

    def _styled(self, model: Node, new: Data) -> New:
        if isinstance(new, str):
            return String(new, model.style)
        if isinstance(new, list):
            return [self._styled_member(model, *element)[1] for element in enumerate(new)]
        if isinstance(new, dict):
            return dict(self._styled_member(model, *member) for member in new.items())
        return self.text[model.start : model.end] or "null"

    def _replace(self, node: Node, parent: Node | None, new: New) -> Splice[str]:
        if parent and parent.style == ALIAS:
            return node.start, node.start, ""  # it belongs to another key as well
        if parent and self._is_inherited(node, parent):
            return self._insert(parent, node, self.text[node.key_start : node.key_end], new)
        if parent and parent.style == FLOW:
            return node.start, node.end, self._flow(new)
        start = node.start - (self.text[node.start - 1 : node.start] == " ")
        if node is self.root and not self.language_key:
            lines = self._block(new, "") + self.newline * (node.end == len(self.text))
            return start, node.end, lines.lstrip() if self.text[start - 1 : start] in ("", "\n") else lines
        indent = self._indent(parent) if parent else ""
        written = self._block(self._fitted(new, node.end, indent), indent + self.source._step)
        if comment := _BLOCK_COMMENT.match(self.text, node.start, node.end):
            end = line_end(written, 0)
            written = written[:end] + comment[1] + written[end:]
        return start, node.end, written

    def _insert(self, parent: Node, after: Node | None, key: str | None, new: New) -> Splice[str]:
        key = None if parent.is_list else key
        if parent.style == ALIAS:
            return parent.start, parent.start, ""
        if parent.style == FLOW:
            end = (after or next(reversed((parent.members or {}).values()))).end
            return end, end, f", {key}: {self._flow(new)}" if key else f", {self._flow(new)}"
        indent = self._indent(parent)
        if after is None:
            return parent.start, parent.start, self._member(key, new, indent) + self.newline + indent
        end = line_end(self.text, after.end)
        return end, end, self.newline + indent + self._member(key, self._fitted(new, end, indent), indent)

    def blank(self, locale: str, values: dict[Place, Value]) -> str:
        head = "---" + self.newline if self.text.startswith("---") else ""
        return head + (f"{scalar(locale, '', '', '')}:{self.newline}" if self.language_key else "")

    def _has_members(self, key: str) -> bool:
        return (self.root.members or {})[key].members is not None

    def _is_inherited(self, node: Node, parent: Node) -> bool:
        """It came by a merge key, `<<`, so it is overridden rather than replaced."""
        return node.style == ALIAS and node.key_start < parent.start

    def _fitted(self, new: New, end: int, indent: str) -> New:
        """A block needs a line break after it, and would take in a comment that is beside or under it."""
        clear = re.compile(rf"(?: {{0,{len(indent)}}}\r?\n)++(?! {{{len(indent) + 1}}})")
        return (
            new
            if self.text.startswith(("\r", "\n"), end) and clear.match(self.text, end)
            else _unblocked(new)
        )

    def _indent(self, parent: Node) -> str:
        return " " * (parent.start - self.text.rfind("\n", 0, parent.start) - 1)

    @cached_property
    def _step(self) -> str:
        found = re.search(r"^( +)[^\s#-]", self.text, re.MULTILINE)
        return found[1] if found else "  "

    def _member(self, key: str | None, new: New, indent: str) -> str:
        if key is not None:
            return f"{key}:{self._block(new, indent + self.source._step)}"
        return "- " + self._block(new, indent + "  ").lstrip()

    def _block(self, new: New, indent: str) -> str:
        """What follows a key's colon."""
        if isinstance(new, String):
            return " " + scalar(new.text, "" if new.style == ALIAS else new.style, indent, self.newline)
        if isinstance(new, str) or not new:
            return " " + self._flow(new)
        members = new.items() if isinstance(new, dict) else [(None, element) for element in new]
        return "".join(self.newline + indent + self._member(key, value, indent) for key, value in members)

    def _flow(self, new: New) -> str:
        if isinstance(new, String):
            return scalar(new.text, "'" if new.style == "'" else '"', "", "")
        if isinstance(new, list):
            return "[" + ", ".join(map(self._flow, new)) + "]"
        return (
            new
            if isinstance(new, str)
            else "{" + ", ".join(f"{k}: {self._flow(v)}" for k, v in new.items()) + "}"
        )


def _data(node: Node) -> Data:
    if node.members is None:
        return node.text
    members = {key: _data(member) for key, member in node.members.items()}
    return list(members.values()) if node.is_list else members


def _unblocked(new: New) -> New:
    if isinstance(new, String):
        return new._replace(style=new.style.strip("|>"))
    if isinstance(new, dict):
        return {key: _unblocked(member) for key, member in new.items()}
    return new if isinstance(new, str) else list(map(_unblocked, new))


def _language(code: str) -> str:
    return (
        re.split("[-_]", code.lower())[0]
        if re.fullmatch(r"[A-Za-z]{2,3}([-_]([A-Z]\w{1,3}|[a-z]{2}|\d{3}))*", code)
        else code
    )
