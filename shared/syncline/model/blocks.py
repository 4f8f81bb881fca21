"""Items, their translatable blocks, and the keys that translations belong to."""

import hashlib
import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from syncline.model.hashes import content_hash

MAX_ITEM_BLOCKS = 100_000
MAX_TEXT_BYTES = 2**20
MARKDOWN, PO = "markdown", "po"
PLURAL_FORMS = ("zero", "one", "two", "few", "many", "other")
PO_RULE_KEY = "\x04Plural-Forms"  # a PO file's plural rule is held like a translation
LANGUAGE_CODE = re.compile(r"[A-Za-z][\w@+-]{0,63}(;\w{1,16}=[\w-]{1,64}){0,2}", re.ASCII)

# Go's white space. Python's own `strip` removes more.
_TRIMMED = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_PLURAL = re.compile(r"(.*[._\[])(zero|one|two|few|many|other|(?<=\[)plural \d+)(\]?)", re.DOTALL)


class Block(Struct, frozen=True, omit_defaults=True, gc=False):
    """`key` is unique in its item and is never a position. `id` and `name` are what `kapi` calls it."""

    key: str
    text: str
    name: str | None = None  # None means the same as the key
    type: str = ""
    translatable: bool = True
    id: str = ""
    extra: dict[str, Any] | None = None  # runs and the other fields of `kapi`, in the form of a pull

    @property
    def kapi_name(self) -> str:
        return self.key if self.name is None else self.name

    @property
    def digest(self) -> str:
        return digest(f"{len(self.key)} {self.translatable:d}{self.type}\0{self.key}{self.text}")


class Item(Struct, frozen=True, omit_defaults=True):
    format: str
    blocks: list[Block]
    collection: str = ""
    # Recently replaced or removed, newest first. `kapi` does not resend a block that comes back unchanged.
    retired: tuple[Block, ...] = ()

    @property
    def digest(self) -> str:
        return item_digest(self.format, self.collection, self.blocks)

    def succeeded_by(self, format: str, collection: str, blocks: list[Block]) -> "Item":
        had = (*self.blocks, *self.retired)
        live = {(block.key, block.text) for block in blocks} if had else ()
        gone = [block for block in had if (block.key, block.text) not in live]
        return Item(format, blocks, collection, tuple(gone[: 1000 + len(self.blocks)]))


def digest(text: str) -> str:
    """A short hash, for telling whether something changed."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def item_digest(format: str, collection: str, blocks: list[Block]) -> str:
    """Of what `Block.digest` covers, for all blocks at once. Stored entries have it as their tag."""
    shapes = [(block.key, block.text, block.type, block.translatable) for block in blocks]
    return content_hash(msgspec.msgpack.encode((format, collection, shapes)))[:16]


def text_hash(source_text: str) -> str:
    """The protocol's content hash."""
    return content_hash(source_text.strip(_TRIMMED).encode())


def block_context_hash(name: str, type: str, properties: Mapping[str, str]) -> str:
    """The protocol's hash of what a block is, apart from its text."""
    pairs = (part for pair in sorted(properties.items()) for part in pair)
    return content_hash("".join(f"{part}\0" for part in (name, type, *pairs)).encode())


def unique_keys(names: Iterable[str]) -> list[str]:
    """Repeats get a number: `name`, `name#2`."""
    names = list(names)
    if len(set(names)) == len(names):
        return names
    seen: Counter[str] = Counter()
    keys: dict[str, None] = {}
    for name in names:
        key = name
        while key in keys:
            seen[name] += 1
            key = f"{name}#{seen[name] + 1}"
        keys[key] = None
    return list(keys)


def po_key(context: str | None, msgid: str, form: int | None = None) -> str:
    return (f"{context}\x04" if context else "") + msgid + ("" if form is None else f"[plural {form}]")


def plural_form(key: str) -> str | None:
    found = _PLURAL.fullmatch(key)
    return found[2] if found else None


def with_form(key: str, form: str) -> str:
    found = _PLURAL.fullmatch(key)
    return found[1] + form + found[3] if found else key


def source_key(key: str, source: Container[str]) -> str | None:
    """The block that a translation is made from. A plural form that the source lacks uses its general one."""
    if key in source:
        return key
    form = plural_form(key)
    general = form and with_form(key, "plural 1" if form.startswith("plural") else "other")
    return general if general and general in source else None


def counts_for_coverage(key: str, source: Container[str]) -> bool:
    """A plural counts once, by the form that every language has."""
    form = plural_form(key)
    if form is None or form in ("other", "plural 0"):
        return True
    return not form.startswith("plural") and with_form(key, "other") not in source
