"""Bytes in, blocks and values out, for any format. Errors name the path and the line."""

import codecs
import importlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from syncline.formats.catalog import FormatError
from syncline.formats.keyed import KeyedSource
from syncline.model.blocks import MARKDOWN, MAX_ITEM_BLOCKS, MAX_TEXT_BYTES, Block
from syncline.model.errors import SynclineError
from syncline.model.paths import file_type
from syncline.model.translations import Translations, Value

if TYPE_CHECKING:
    from syncline.formats.markdown import MarkdownSource

# Imported on use, so that a project pays only for its own formats.
_CATALOGS = {
    "json": "json_file.JsonCatalog",
    "arb": "json_file.ArbCatalog",
    "yaml": "yaml_file.YamlCatalog",
    "po": "po.PoCatalog",
    "xliff": "xliff.XliffCatalog",
    "xliff2": "xliff.XliffCatalog",
    "properties": "properties.PropertiesCatalog",
    "android": "android.AndroidCatalog",
    "strings": "apple_strings.StringsCatalog",
}
FORMATS = (*_CATALOGS, MARKDOWN)
_BY_TYPE = {
    name: name for name in ("json", "arb", "yaml", "po", "xliff", "properties", "strings", MARKDOWN)
} | {
    "yml": "yaml",
    "pot": "po",
    "xlf": "xliff",
    "xml": "android",
    "md": MARKDOWN,
}
_BOM = "\ufeff"


def format_of(path: str) -> str | None:
    return _BY_TYPE.get(file_type(path))


@contextmanager
def located(path: str) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise SynclineError(f"{path}:{error.line}: {error}.") from error


class Encoded:
    """A file's text, and how to write it back."""

    def __init__(self, data: bytes, format: str = "") -> None:
        self._codec = json.detect_encoding(data).removesuffix("-sig")
        if self._codec in ("utf-16", "utf-32"):  # keep the mark, and with it the byte order
            self._codec += "-le" if data.startswith(codecs.BOM_LE) else "-be"
        self._errors = "surrogateescape" if (format, self._codec) == ("properties", "utf-8") else "strict"
        try:
            text = data.decode(self._codec, self._errors)
        except UnicodeDecodeError as error:
            raise FormatError(
                data.count(b"\n", 0, error.start) + 1, "it is not UTF-8. Save it as UTF-8"
            ) from error
        if "\r" in text.rstrip() and "\n" not in text:
            raise FormatError(1, "its lines end in a bare CR. Save it with LF or CRLF")
        self._mark, self.text = _BOM * text.startswith(_BOM), text.removeprefix(_BOM)

    def encode(self, text: str) -> bytes:
        return (self._mark + text).encode(self._codec, self._errors)


class SourceFile:
    def __init__(self, path: str, data: bytes, format: str, language: str) -> None:
        self.path, self.format = path, format
        with located(path):
            self.encoded = Encoded(data, format)
            self.reader = _reader(self.encoded.text, format, language)
        if len(data) > MAX_ITEM_BLOCKS and len(self.blocks) > MAX_ITEM_BLOCKS:
            raise SynclineError(
                f"{path} has {len(self.blocks)} strings, and the limit is {MAX_ITEM_BLOCKS}. Split it."
            )
        if len(data) > MAX_TEXT_BYTES // 2 and any(
            len(block.text.encode()) > MAX_TEXT_BYTES for block in self.blocks
        ):
            raise SynclineError(
                f"{path} has a string of more than {MAX_TEXT_BYTES} bytes, which is the limit."
            )

    @property
    def blocks(self) -> list[Block]:
        return self.reader.blocks

    @property
    def texts(self) -> dict[str, str]:
        """What there is to translate, by key."""
        return self.reader.texts


class TargetFile:
    """`data` is None if the file does not exist. Only Markdown needs `held` and `removed` to be read."""

    def __init__(
        self,
        source: SourceFile,
        path: str,
        data: bytes | None,
        locale: str,
        held: Translations,
        removed: Iterable[str],
    ) -> None:
        self.path, self.data, self.locale = path, data, locale
        with located(path):
            own = Encoded(data, source.format) if data else None
            own = own if own and own.text.strip() else None
            self._encoded = own or source.encoded
            self._reader = source.reader.target(own.text if own else None, locale, held, removed)
        self.values = self._reader.values
        self.strays = self._reader.strays  # entries or paragraphs that match nothing in the source
        self.unpaired = self._reader.unpaired  # on a page's first import: the source blocks that it lacks

    def lines(self) -> dict[str, int]:
        """Where each of `values` begins."""
        return self._reader.lines()

    def edited(self, values: dict[str, Value]) -> tuple[bytes, list[str]]:
        """The file with these values, and the keys that found no place in it."""
        with located(self.path):
            text, unplaced = self._reader.edited(values)
        return self._encoded.encode(text), unplaced


def _reader(text: str, format: str, language: str) -> "KeyedSource | MarkdownSource":
    if format == MARKDOWN:
        from syncline.formats.markdown import MarkdownSource

        return MarkdownSource(text)
    if not text.strip():  # as a failed export leaves it; it must not read as every string removed
        raise FormatError(1, "it is empty")
    module, _, name = _CATALOGS[format].partition(".")
    return KeyedSource(
        getattr(importlib.import_module(f"syncline.formats.{module}"), name)(text, language, None)
    )
