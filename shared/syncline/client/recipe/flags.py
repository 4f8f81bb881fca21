"""Translations that would break at run time. People wrote them, so they are named and never dropped."""

from collections.abc import Mapping

from msgspec import Struct

from syncline.model.blocks import source_key
from syncline.model.placeholders import faults
from syncline.model.translations import Translation, Value


class Flag(Struct):
    path: str
    locale: str
    key: str
    faults: list[str]  # a sentence for each

    def __str__(self) -> str:
        key = self.key if len(self.key) <= 120 else f"{self.key[:80]}…{self.key[-30:]}"  # PO's is the text
        return f"{key} ({self.locale}): {' '.join(self.faults)}"


def flags(
    format: str, texts: dict[str, str], path: str, locale: str, values: Mapping[str, Value | Translation]
) -> list[Flag]:
    """`texts` are the source's, by key."""
    return [
        Flag(path, locale, key, found)
        for key, value in values.items()
        if (general := key if key in texts else source_key(key, texts))
        and (found := faults(texts[general], value.text, format=format, key=key))
    ]
