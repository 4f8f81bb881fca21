"""JSON, nested or flat, and Flutter's ARB."""

import json
import re
from bisect import bisect
from collections.abc import Callable
from functools import cached_property

from msgspec import Struct

from syncline.formats.catalog import TOO_DEEP, FormatError, Place, Splice
from syncline.formats.nested import Data, NestedCatalog, Node
from syncline.model.translations import Value


class _Number(Struct):
    """It is only ever copied, so it stays as it is written."""

    text: str


_DECODER = json.JSONDecoder(parse_int=_Number, parse_float=_Number, parse_constant=_Number)
_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\]]|[^\s,:{}\[\]"]+')
_SURROGATE = re.compile(r"\\u[dD]")
_ESCAPE = re.compile(r"\\(?:ud[89ab]..\\ud[c-f]|(ud[89a-f])|.)", re.IGNORECASE)  # the group: a lone surrogate


class JsonCatalog(NestedCatalog):
    def parse(self) -> None:
        try:
            self.data = _DECODER.decode(self.text)
        except json.JSONDecodeError as error:
            raise FormatError(error.lineno, f"this is not JSON: {error.msg}") from error
        except RecursionError as error:
            raise FormatError(1, TOO_DEEP) from error
        if not isinstance(self.data, dict | list):
            raise FormatError(1, "it must hold an object")
        if "\\" in self.text and _SURROGATE.search(self.text):
            for half in (found for found in _ESCAPE.finditer(self.text) if found[1]):
                raise FormatError.at(self.text, half.start(), "a \\u escape is half of a character")
        self.collect(self.data, (), "")

    @cached_property
    def root(self) -> Node:
        """The library gives no offsets. This finds them, for a file that is edited or complained of."""
        top = Node(0, 0, members={}, is_list=True)
        open_nodes, key = [top], None
        for found in _TOKEN.finditer(self.text):
            token, parent = found[0], open_nodes[-1]
            if token in "]}":
                open_nodes.pop().end = found.end()
                continue
            if key is None and not parent.is_list:
                key = found
                continue
            node = Node(*found.span())
            if token[0] == '"':
                node.text = _string(token)
            elif token in "[{":
                node.members, node.is_list = {}, token == "["
                open_nodes.append(node)
            else:
                node.is_null = token == "null"
            assert parent.members is not None
            node.key_start, node.key_end = (key or found).span()
            parent.members[_string(key[0]) if key else len(parent.members)] = node
            key = None
        assert top.members
        return top.members[0]

    def replace(self, node: Node, parent: Node | None, place: Place, new: Data) -> Splice[str]:
        line = self._indents[bisect(self._indents, node.start, key=lambda indent: indent.start()) - 1]
        return node.start, node.end, self._render(new, line[0])

    def insert(self, parent: Node, after: Node | None, place: Place, new: Data) -> Splice[str]:
        first = next(iter((parent.members or {}).values()))
        gap = self.text[parent.start + 1 : first.key_start] or self._space
        key = "" if parent.is_list else self._quote(str(place[-1])) + self._colon
        member = key + self._render(new, gap.rpartition("\n")[2])
        if after:
            return after.end, after.end, f",{gap}{member}"
        return first.key_start, first.key_start, f"{member},{gap}"

    def blank(self, locale: str, values: dict[Place, Value]) -> str:
        return ("[]" if isinstance(self.data, list) else "{}") + self._tail

    @property
    def _tail(self) -> str:
        return self.text[len(self.text.rstrip()) :]

    @cached_property
    def _model(self) -> "JsonCatalog":
        """The file whose layout new members copy."""
        return self if self.data else self.source

    @cached_property
    def _indents(self) -> list[re.Match[str]]:
        return list(re.finditer(r"(?m)^[ \t]*", self.text))

    @cached_property
    def _colon(self) -> str:
        found = re.search(r'"([ \t]*:[ \t]*)', self._model.text)
        return found[1] if found else ": "

    @property
    def _space(self) -> str:
        return " " * self._colon.endswith(" ")

    @cached_property
    def _step(self) -> str | None:
        found = re.match(r"\s*[{\[][ \t]*\r?\n(?:\s*\n)?([ \t]*)", self._model.text)
        return found[1] if found else None

    @cached_property
    def _quote(self) -> Callable[[str], str]:
        text = self._model.text
        escapes = text.isascii() and "\\" in text and re.search(r"\\u(?!00[0-7])", text)
        return json.encoder.encode_basestring_ascii if escapes else json.encoder.encode_basestring

    def _render(self, new: Data, indent: str) -> str:
        quote = self._quote
        if isinstance(new, str):
            return quote(new)
        if not isinstance(new, dict | list):
            return new.text if isinstance(new, _Number) else json.dumps(new)
        inner, colon = indent + (self._step or ""), self._colon
        if isinstance(new, list):
            brackets, members = "[]", [self._render(element, inner) for element in new]
        else:
            brackets = "{}"
            members = [
                f"{quote(key)}{colon}{quote(value) if type(value) is str else self._render(value, inner)}"
                for key, value in new.items()
            ]
        if self._step is None or not members:
            return brackets[0] + f",{self._space}".join(members) + brackets[1]
        newline = self._model.newline
        body = f",{newline}{inner}".join(members)
        return f"{brackets[0]}{newline}{inner}{body}{newline}{indent}{brackets[1]}"


class ArbCatalog(JsonCatalog):
    """Keys that begin with `@` describe the file or a message, and are not translated."""

    def parse(self) -> None:
        super().parse()
        self.units = {place: unit for place, unit in self.units.items() if not str(place[0]).startswith("@")}

    def blank(self, locale: str, values: dict[Place, Value]) -> str:
        if "@@locale" not in self.data:
            return super().blank(locale, values)
        return self._render({"@@locale": locale.replace("-", "_")}, "") + self._tail


def _string(token: str) -> str:
    return str(json.loads(token)) if "\\" in token else token[1:-1]
