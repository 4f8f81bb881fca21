"""Android's `strings.xml`."""

import re
from collections import defaultdict

from syncline.formats.catalog import FormatError, Place, Splice, Unit, after_neighbours, splice
from syncline.formats.xml_tree import NOT_IN_XML, Element, XmlCatalog, has_broken_tags, is_markup, to_xml
from syncline.model.blocks import PLURAL_FORMS
from syncline.model.translations import Value

_TAGS = re.compile(r"(<!\[CDATA\[|\]\]>|<[^\s\d<>=][^>]*>)")
_SYNTAX = re.compile(
    r'(?:\\u[0-9a-fA-F]{4})+|\\.|"| [ \t\r\n]+|[\t\r\n][ \t\r\n]*', re.DOTALL
)  # not a lone space
_ESCAPED = str.maketrans({"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\u000D"})
_REFERENCE = re.compile(r"\s*[@?][\w.:+]+/[\w.]+\s*")

_Resource = tuple[str, str]  # its kind and name


class AndroidCatalog(XmlCatalog):
    def parse(self) -> None:
        self._resources: dict[_Resource, Element] = {}
        self._elements: dict[Place, Element] = {}
        for element in self.read("resources").children:
            if element.name not in ("string", "plurals", "string-array"):
                continue
            if not (name := element.attributes.get("name")):
                raise FormatError(
                    self.data.count(b"\n", 0, element.start) + 1, f"a <{element.tag}> needs a name"
                )
            name += f"@{product}" if (product := element.attributes.get("product")) else ""
            self._resources[resource := (element.name, name)] = element
            is_translatable = element.attributes.get("translatable", "").lower() != "false"
            if element.name == "string":
                self._take(resource, name, element, is_translatable)
                continue
            for index, item in enumerate(element.children):
                slot = item.attributes.get("quantity", index)
                self._take((*resource, slot), f"{name}[{slot}]", item, is_translatable)

    def _take(self, place: Place, key: str, element: Element, is_translatable: bool) -> None:
        raw, text = self.raw(element), _decode(self.string(element))
        # Android has many ways to write one string. A file that is written anew gets the same one back.
        value = Value(text, spelling="" if raw == _encode(text) else raw)
        self._elements[place] = element
        self.units[place] = Unit(
            key, text, value, None, is_translatable and not _REFERENCE.fullmatch(raw), start=element.start
        )

    def can_hold(self, place: Place, value: Value) -> bool:
        elements = self.source._elements
        model = elements.get(place) or elements.get((*place[:-1], "other"))
        return bool(value.spelling) or not (model and has_broken_tags(value.text, model))

    def edited(self, values: dict[Place, Value]) -> str:
        source = self.source
        edits = [
            self.fill(self._elements[place], _xml(values[place]))
            for place in values
            if place in self._elements
        ]
        missing: dict[_Resource, dict[Place, Value]] = defaultdict(dict)
        for place, value in values.items():
            if place not in self._elements:
                missing[str(place[0]), str(place[1])][place] = value
        edits += [
            self._add_items(resource, missing[resource])
            for resource in missing
            if resource in self._resources
        ]
        added = defaultdict(list)
        for neighbour, resource in after_neighbours(source._resources, self._resources, missing):
            # Android falls back on `other`, and the app crashes if a language's plural lacks it.
            if resource[0] != "plurals" or (*resource, "other") in values:
                added[neighbour].append(self._new_resource(resource, missing[resource]))
        for neighbour, xmls in added.items():
            after = self._resources[neighbour] if neighbour else None
            edits.append(self.add(self.root, after, xmls, source.lead(source.root.children[0])))
        return splice(self.data, edits).decode()

    def blank(self, locale: str, values: dict[Place, Value]) -> str:
        return splice(self.data, [self.fill(self.root, "\n")]).decode()

    def _new_resource(self, resource: _Resource, values: dict[Place, Value]) -> str:
        source = self.source
        model = source._resources[resource]
        if resource[0] == "string":
            inner = _xml(values[resource])
        else:
            lead = source.lead(model.children[0])
            inner = "".join(lead + item for item in self._items(resource, values, 0)) + (
                lead and source.lead(model)
            )
        return f"{source.start_tag(model)}{inner}</{model.tag}>"

    def _add_items(self, resource: _Resource, values: dict[Place, Value]) -> Splice[bytes]:
        parent, model = self._resources[resource], self.source._resources[resource]
        items = self._items(resource, values, len(parent.children))
        return self.add(
            parent,
            parent.children[-1] if parent.children else None,
            items,
            self.source.lead(model.children[0]),
        )

    def _items(self, resource: _Resource, values: dict[Place, Value], present: int) -> list[str]:
        if resource[0] == "plurals":
            forms = [form for form in PLURAL_FORMS if (*resource, form) in values]
            return [f'<item quantity="{form}">{_xml(values[(*resource, form)])}</item>' for form in forms]
        # An array has no holes, so what is not translated comes from the source.
        models = list(enumerate(self.source._resources[resource].children))[present:]
        xmls = (
            _xml(values[place]) if (place := (*resource, n)) in values else self.source.raw(m)
            for n, m in models
        )
        return [f"<item>{xml}</item>" for xml in xmls]


def _xml(value: Value) -> str:
    return value.spelling or _encode(value.text)


def _decode(string: str) -> str:
    """What the app shows: escapes undone and, outside double quotes, white space collapsed."""
    is_quoted = False

    def shown(found: re.Match[str]) -> str:
        nonlocal is_quoted
        token = found[0]
        if token == '"':
            is_quoted = not is_quoted
            return ""
        if token[0] != "\\":
            return token if is_quoted else " "
        if len(token) > 2:
            return bytes.fromhex(token.replace("\\u", "")).decode("utf-16-be", "replace")
        return {"n": "\n", "t": "\t"}.get(token[1], token[1])

    string = string.strip(" \t\r\n")
    if not is_markup(string):
        return _SYNTAX.sub(shown, string)
    pieces = _TAGS.split(string)
    return "".join(piece if index % 2 else _SYNTAX.sub(shown, piece) for index, piece in enumerate(pieces))


def _encode(text: str) -> str:
    pieces = _TAGS.split(text) if is_markup(text) else [text]
    escaped = "".join(piece if index % 2 else piece.translate(_ESCAPED) for index, piece in enumerate(pieces))
    escaped = NOT_IN_XML.sub(lambda found: f"\\u{ord(found[0]):04X}", escaped)
    if "  " in f" {escaped} ":
        escaped = re.sub(r"\A | \Z|(?<= ) ", r"\\u0020", escaped)
    return to_xml("\\" * escaped.startswith(("@", "?")) + escaped)
