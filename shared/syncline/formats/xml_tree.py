"""XML with offsets, for XLIFF and Android. Offsets count bytes of UTF-8, as expat's do."""

import re
from collections.abc import Iterator
from xml.parsers import expat

from msgspec import Struct

from syncline.formats.catalog import (
    MAX_DEPTH,
    MAX_EXPANDED_CHARACTERS,
    TOO_DEEP,
    Catalog,
    FormatError,
    Splice,
    splice,
)

NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

_MAX_ENTITY_CHARACTERS = 200
_MAX_ESCAPINGS = 10
_START_TAG = re.compile(rb"""<(?:[^>"']+|"[^"]*"|'[^']*')*+>""")
_TRAILING_COMMENT = re.compile(rb"[ \t]*<!--(?:(?!--).)*-->(?=[ \t]*\r?\n)")
_OTHER_ENCODING = re.compile(r"""\A(<\?xml[^>]*\sencoding\s*=\s*["'])(?!utf)[^"']*""", re.IGNORECASE)
_TO_ESCAPE = re.compile("[&<>\r]")
_ESCAPED = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})


class Element(Struct, gc=False):
    tag: str  # as written, with any prefix
    name: str  # without it
    attributes: dict[str, str]
    start: int
    inner_start: int
    inner_end: int = 0
    end: int = 0
    children: list["Element"] = []
    text: str = ""  # of its own, without its children's

    def child(self, name: str) -> "Element | None":
        for child in self.children:
            if child.name == name:
                return child
        return None

    def descendants(self, name: str) -> Iterator["Element"]:
        for child in self.children:
            yield from [child] if child.name == name else child.descendants(name)


def read_xml(data: bytes) -> Element:
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    open_elements = [top := Element("", "", {}, 0, 0)]
    texts: list[list[str]] = []  # of each open element
    room = len(data) + MAX_EXPANDED_CHARACTERS

    def spend(characters: int) -> None:
        nonlocal room
        if (room := room - characters) < 0:
            cause = f"its entities and defaults expand to over {MAX_EXPANDED_CHARACTERS} characters"
            raise FormatError(parser.CurrentLineNumber, cause)

    def start(tag: str, attributes: dict[str, str]) -> None:
        found = _START_TAG.match(data, parser.CurrentByteIndex)
        if found is None or len(open_elements) > MAX_DEPTH:
            raise FormatError(parser.CurrentLineNumber, TOO_DEEP)
        if attributes:
            spend(sum(map(len, (*attributes, *attributes.values()))))
        texts.append([])
        element = Element(tag, tag.rpartition(":")[2], attributes, found.start(), found.end())
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def end(_: str) -> None:
        element = open_elements.pop()
        element.text = "".join(texts.pop())
        if data[element.inner_start - 2 : element.inner_start] == b"/>":
            element.inner_end = element.end = element.inner_start
        else:
            element.inner_end = parser.CurrentByteIndex
            element.end = data.index(b">", element.inner_end) + 1

    def text(characters: str) -> None:
        spend(len(characters))
        if not open_elements[-1].children:  # with children, only the markup is used
            texts[-1].append(characters)

    def entity(name: str, _: int, value: str | None, *__: object) -> None:
        # Android files do name their app this way. One that is short and flat cannot blow up.
        if value is None or len(value) > _MAX_ENTITY_CHARACTERS or re.search(r"[<&]", value):
            cause = f"the entity {name} is not plain text of at most {_MAX_ENTITY_CHARACTERS} characters"
            raise FormatError(parser.CurrentLineNumber, cause)

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = text, entity
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise FormatError(error.lineno, f"this is not XML: {expat.ErrorString(error.code)}") from error
    return top.children[0]


def is_markup(text: str, escapings: int = 0) -> bool:
    """A string is plain text, unless it has inline tags. Then it is the XML itself.

    Plain text that would be taken for markup stays escaped too, so reading and writing are inverses.
    """
    if "<" not in text and "&" not in text:
        return False
    try:
        element = read_xml(f"<a>{text}</a>".encode())
    except FormatError:
        return False
    return _has_tags(element, text, escapings)


def _has_tags(element: Element, raw: str, escapings: int = 0) -> bool:
    if element.children or ("<![CDATA[" in raw and "<" in element.text):  # HTML there need not be XML
        return True
    return element.text != raw and (escapings == _MAX_ESCAPINGS or is_markup(element.text, escapings + 1))


def to_xml(text: str) -> str:
    return text.translate(_ESCAPED) if _TO_ESCAPE.search(text) and not is_markup(text) else text


def has_broken_tags(text: str, source: Element) -> bool:
    """It has its source's inline tags but is not XML, so that they would be shown as text."""
    if "<" not in text:
        return False
    tags = {child.tag for child in source.children}.intersection(re.findall(r"</?([^\s/<>]+)[\s/>]", text))
    return bool(tags or ("<" in source.text and "<![CDATA[" in text)) and not is_markup(text)


class XmlCatalog(Catalog):
    def read(self, root_name: str) -> Element:
        self.data = self.text.encode()
        self.root = read_xml(self.data)
        if self.root.name != root_name:
            raise FormatError(1, f"its root element must be <{root_name}>")
        return self.root

    @property
    def positioned(self) -> bytes:
        return self.data

    def with_declarations(self) -> str:
        tag = old = self.data[self.root.start : self.root.inner_start].decode()
        for name, uri in self.source.root.attributes.items():
            is_missing = name.startswith("xmlns:") and name not in self.root.attributes
            if is_missing and re.search(rf"[<\s]{re.escape(name.removeprefix('xmlns:'))}:\w", self.text):
                tag = with_attribute(tag, name, uri)
        edits = [self.put(self.root.start, self.root.inner_start, tag)] if tag != old else []
        text = splice(self.data, edits).decode()
        return text if text.isascii() else _OTHER_ENCODING.sub(r"\1UTF-8", text)

    def raw(self, element: Element) -> str:
        return self.data[element.inner_start : element.inner_end].decode().replace("\r\n", "\n")

    def string(self, element: Element) -> str:
        return raw if _has_tags(element, raw := self.raw(element)) else element.text

    def start_tag(self, element: Element) -> str:
        """As the tag of an element that has content."""
        tag = self.data[element.start : element.inner_start].decode()
        return tag[:-2].rstrip() + ">" if tag.endswith("/>") else tag

    def lead(self, element: Element) -> str:
        """The line break and indent before an element, or nothing if it does not begin a line."""
        before = self.data[self.data.rfind(b">", 0, element.start) + 1 : element.start]
        _, newline, indent = before.rpartition(b"\n")
        return "\n" + indent.decode() if (newline or not element.start) and not indent.strip() else ""

    def put(self, start: int, end: int, xml: str) -> Splice[bytes]:
        return start, end, xml.replace("\r\n", "\n").replace("\n", self.newline).encode()

    def fill(self, element: Element, xml: str, start_tag: str | None = None) -> Splice[bytes]:
        return self.put(
            element.start, element.end, f"{start_tag or self.start_tag(element)}{xml}</{element.tag}>"
        )

    def add(self, parent: Element, after: Element | None, xmls: list[str], lead: str) -> Splice[bytes]:
        """Add children. `lead` goes before each, if the parent has no child to copy that from."""
        lead = self.lead(after or parent.children[0]) if parent.children else lead
        xml = "".join(lead + xml for xml in xmls)
        if parent.inner_end == parent.inner_start:
            return self.fill(parent, xml + (lead and self.lead(parent)))
        at = self.past_comment(after) if after else parent.inner_start
        return self.put(at, at, xml)

    def past_comment(self, element: Element) -> int:
        """Where an element ends, with the comment that closes its line."""
        found = _TRAILING_COMMENT.match(self.data, element.end)
        return found.end() if found else element.end


def with_attribute(start_tag: str, name: str, value: str | None) -> str:
    """None removes it."""
    written = "" if value is None else f' {name}="{value.translate(_ESCAPED).replace(chr(34), "&quot;")}"'
    old = re.search(rf"""(?<!\s)\s+{re.escape(name)}\s*=\s*("[^"]*"|'[^']*')""", start_tag)
    return (
        start_tag[: old.start()] + written + start_tag[old.end() :] if old else start_tag[:-1] + written + ">"
    )
