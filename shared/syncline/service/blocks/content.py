"""A stream's items, translations and context, as keys of the store."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from syncline.model.blocks import Item
from syncline.model.context import Context
from syncline.model.hashes import content_hash
from syncline.model.translations import Translation, Translations
from syncline.store.packs import Sealed
from syncline.store.records import Entry, Expense, Payload
from syncline.store.stream import Stream
from syncline.store.tree import Tree
from syncline.wire.packs import Codec

CONTEXT = "context"
_ITEMS, _TARGETS, _PAGES = "items", "targets", "pages"
_PRELOAD_ITEMS = 200

T = TypeVar("T")


def item_key(item: str) -> str:
    return f"{_ITEMS}/{item}"


def target_key(item: str, locale: str) -> str:
    return f"{_TARGETS}/{locale}/{item}"


def page_key(item: str) -> str:
    """It holds the live content that the item was made from. Its tag is the commit that showed that."""
    return f"{_PAGES}/{item}"


def subject_of(key: str) -> tuple[str, str] | None:
    """The item and locale that a key is about. The source has no locale."""
    kind, _, rest = key.partition("/")
    if kind == _TARGETS:
        locale, _, item = rest.partition("/")
        return item, locale
    return (rest, "") if kind == _ITEMS else None


class Content:
    """Reads at one commit, and gathers the writes of the next. Use it inside `Stream.head`."""

    def __init__(self, stream: Stream, tree: Tree) -> None:
        self.stream = stream
        self._packs = stream.packs
        self.tree = tree
        self._loaded: dict[str, bytes] = {}
        # A translation job sets this in the change that lands its result, and the meter counts it once.
        self.paid_characters = 0
        self._writes: dict[str, tuple[bytes | None, Entry]] = {}  # with content that is yet to be stored

    def has(self, key: str) -> bool:
        entry = self.tree.get(key)
        return bool(entry and entry.blob)

    def tag(self, key: str) -> str | None:
        entry = self.tree.get(key)
        return entry.tag if entry else None

    def item_names(self) -> list[str]:
        subjects = (subject_of(entry.key) for entry in self.tree.since(0) if entry.blob)
        return sorted(subject[0] for subject in subjects if subject and not subject[1])

    def item_count(self) -> int:
        return self.tree.count_under(_ITEMS)

    def is_page(self, item: str) -> bool:
        """An item belongs to the door that made it."""
        return self.has(page_key(item))

    def is_pushed(self, item: str) -> bool:
        return self.has(item_key(item)) and not self.is_page(item)

    def pages_since(self, version: int) -> list[str]:
        keys = (entry.key.partition("/") for entry in self.tree.since(version) if entry.blob)
        return [name for kind, _, name in keys if kind == _PAGES]

    def locales(self) -> list[str]:
        return self.tree.folders_in(_TARGETS)

    def preload(self, keys: Iterable[str]) -> None:
        """Read many keys at one request per pack."""
        self.preload_entries(map(self.tree.get, keys))

    def preloading(self, names: list[str], locales: list[str]) -> Iterator[str]:
        """The names, each once its item and these translations are loaded."""
        return self.preloading_keys(
            names, lambda name: [item_key(name), *(target_key(name, it) for it in locales)]
        )

    def preloading_keys(self, names: list[str], keys_of: Callable[[str], list[str]]) -> Iterator[str]:
        for at in range(0, len(names), _PRELOAD_ITEMS):
            some = names[at : at + _PRELOAD_ITEMS]
            self.preload(key for name in some for key in keys_of(name))
            yield from some

    def preload_entries(self, entries: Iterable[Entry | None]) -> None:
        blobs = (entry.blob for entry in entries if entry)
        self._loaded |= self._packs.read_many(
            [blob for blob in blobs if blob and blob.hash not in self._loaded]
        )

    def data_of(self, entry: Entry | None) -> bytes | None:
        """The entry may be from any commit of the project."""
        if not (entry and entry.blob):
            return None
        if entry.blob.hash not in self._loaded:
            self.preload_entries([entry])
        return self._loaded[entry.blob.hash]

    def record_of(self, entry: Entry | None, kind: type[T]) -> T | None:
        data = self.data_of(entry)
        return None if data is None else msgspec.json.decode(data, type=kind)

    def read(self, key: str, kind: type[T]) -> T | None:
        return self.record_of(self.tree.get(key), kind)

    def item(self, name: str) -> Item:
        return self.read(item_key(name), Item) or Item("", [])

    def translations(self, item: str, locale: str) -> Translations:
        return self.read(target_key(item, locale), Translations) or Translations()

    def context(self) -> Context:
        return self.read(CONTEXT, Context) or Context()

    def write(self, key: str, record: object | None, tag: str = "") -> None:
        """None deletes. Writing what is there changes nothing, so that it wakes no pull."""
        data = None if record is None else msgspec.json.encode(record)
        entry = self.tree.get(key)
        blob, stored_tag = (entry.blob, entry.tag) if entry else (None, "")
        is_same = blob.hash == content_hash(data) if blob and data else not (blob or data)
        if not is_same or stored_tag != tag:
            self.put(Entry(key, 0, None, tag=tag), data)

    def write_translation(self, item: str, locale: str, key: str, new: Translation) -> None:
        """One to a commit, for each item and locale."""
        held = self.translations(item, locale)
        held.by_key[key] = replace(new, version=self.tree.version + 1)
        self.write(target := target_key(item, locale), held, self.tag(target) or "")

    def put(self, entry: Entry, data: bytes | None = None) -> None:
        """Write an entry with the blob that it names, or with new content."""
        self._writes[entry.key] = data, entry

    def payload(self, answer: str = "") -> Payload:
        codec = Codec(level=1)  # on these records it is as small as the default, in half the time
        hashed = {
            key: (content_hash(data), data) for key, (data, _) in self._writes.items() if data is not None
        }
        blobs = self._packs.write(
            {hash: Sealed(len(data), codec.seal(data)) for hash, data in hashed.values()}
        )
        entries = [
            replace(
                entry,
                version=self.tree.version + 1,
                blob=blobs[hashed[key][0]] if key in hashed else entry.blob,
            )
            for key, (_, entry) in self._writes.items()
        ]
        expense = Expense(sum(blob.length for blob in blobs.values()), self.paid_characters)
        return Payload(entries, answer=answer, expense=expense)
