"""Turns a manifest and its chunks into whole items, or refuses the push."""

import base64
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import Struct

from syncline.model.blocks import MARKDOWN, MAX_ITEM_BLOCKS, MAX_TEXT_BYTES, PO, Block, Item, text_hash
from syncline.model.context import ContextEntry, entry_hash
from syncline.model.errors import Code, Refusal
from syncline.model.paths import file_type
from syncline.model.rebuild import rebuild
from syncline.model.translations import Translation, Value
from syncline.service.blocks.accepted import AcceptedPush, NewItem, TargetUpdate
from syncline.service.blocks.content import Content, item_key
from syncline.service.blocks.names import item_name, locale_name
from syncline.service.voices import checked_voice
from syncline.wire import sync_pb2 as proto
from syncline.wire.blocks import (
    MAX_PUSH_ITEMS,
    MAX_PUSH_STRINGS,
    TRANSLATIONS_A_STRING,
    CommitRequest,
    ItemMeta,
)
from syncline.wire.chunks import block_of, targets_of

# Only these two have keys that are not names.
_FORMAT_BY_TYPE = {"md": MARKDOWN, "markdown": MARKDOWN, "po": PO, "pot": PO}
_SURELY_SHORT = MAX_TEXT_BYTES // 4  # characters


class _Indexed(Struct):
    id: str
    source: str = ""


class _Index(Struct):
    blocks: list[_Indexed] | None = None


class _Carried(Struct):
    """What a block of `kapi`'s brings besides itself."""

    block: Block
    targets: dict[str, Translation]
    expected_hash: str


class Assembly:
    def __init__(self, request: CommitRequest, chunks: Iterable[proto.SyncChunk]) -> None:
        self._request = request
        self._metas = {item_name(meta.name): meta for meta in request.items or []}
        self._layouts: dict[str, bytes] = {}
        self._sent: dict[str, list[Block]] = defaultdict(list)
        self._carried: dict[str, list[_Carried]] = defaultdict(list)
        self._shown: dict[tuple[str, str], dict[str, Value]] = defaultdict(dict)
        self._room = MAX_PUSH_STRINGS * TRANSLATIONS_A_STRING
        if sum(ref.record_count for ref in request.chunks or []) > MAX_PUSH_STRINGS:
            raise _too_many()
        for chunk in chunks:
            self._take(chunk)

    def _take(self, chunk: proto.SyncChunk) -> None:
        self._spend(len(chunk.blocks) * TRANSLATIONS_A_STRING + len(chunk.translations))
        self._layouts |= {item_name(layout.item_name): layout.digests for layout in chunk.layouts}
        for name, group in groupby(chunk.blocks, attrgetter("item_name")):
            blocks = list(map(block_of, messages := list(group)))
            _check_texts(blocks)
            self._sent[name := item_name(name)] += blocks
            for block, message in () if self._request.complete else zip(blocks, messages, strict=True):
                if message.targets or message.expected_hash:
                    self._spend(len(message.targets))
                    self._carried[name].append(_Carried(block, targets_of(message), message.expected_hash))
        for file, rows in groupby(chunk.translations, attrgetter("item_name", "locale")):
            values = {row.key: Value(row.text, row.draft, row.spelling, row.uncommitted) for row in rows}
            _check_texts(values.values())
            self._shown[file] |= values

    def _spend(self, translations: int) -> None:
        """A string takes memory however short it is, so bytes alone do not bound a push."""
        self._room -= translations
        if self._room < 0:
            raise _too_many()

    def against(self, content: Content) -> AcceptedPush:
        request = self._request
        contexts, voices = _checked_contexts(request.contexts)
        push = AcceptedPush({}, [item_name(name) for name in request.removed_items], {}, contexts, voices)
        names = list(dict.fromkeys([*self._metas, *self._sent]))
        if (
            len({*names, *push.removed, *request.target_hashes, *(n for n, _ in self._shown)})
            > MAX_PUSH_ITEMS
        ):
            raise Refusal(Code.TOO_LARGE, f"A push changes at most {MAX_PUSH_ITEMS} items.")
        if page := next(filter(content.is_page, [*names, *push.removed]), None):
            # Our client leaves pages alone once `push/init` knows of them.
            raise Refusal(
                Code.STALE_DIFF if request.complete else Code.CONFLICT,
                f"{page} is a page of the synced folder, so a push cannot change it. "
                "Edit it there, and exclude it in the recipe or push with `syncline`.",
            )
        content.preload(map(item_key, names))
        for name in names:
            push.items[name] = self._item(push, name, content.item(name))
        for (name, locale), values in self._shown.items():
            _target(push, name, locale).shown = values
        for name, by_locale in request.target_hashes.items():
            for locale, hash in by_locale.items():
                _target(push, name, locale).hash = hash[:64]
        for name, keys_by_locale in request.unpaired.items():
            for locale, keys in keys_by_locale.items():
                _target(push, name, locale).unpaired = tuple(keys)
        return push

    def _item(self, push: AcceptedPush, name: str, old: Item) -> NewItem:
        meta = self._metas.get(name) or ItemMeta(name, collection=old.collection)
        format = meta.format or old.format or _FORMAT_BY_TYPE.get(file_type(name), "")
        sent = self._sent.get(name, [])
        _check_size(name, len(sent))
        if self._request.complete:
            blocks = self._from_layout(name, old, sent)
        else:
            blocks = rebuild(name, old, format, sent, _index(meta))
            _take_targets(push, name, old, blocks, self._carried.get(name, []))
        _check_size(name, len(blocks))
        return NewItem(format, meta.collection, blocks)

    def _from_layout(self, name: str, old: Item, sent: list[Block]) -> list[Block]:
        blocks = sent
        if name in self._layouts:
            known = {block.digest: block for block in (*old.blocks, *sent)}
            digests = self._layouts[name].hex(" ", 8).split()
            if not known.keys() >= set(digests):
                raise Refusal(Code.BAD_REQUEST, f"The layout of {name} names a block that was not sent.")
            blocks = [known[digest] for digest in digests]
        if len({block.key for block in blocks}) < len(blocks):
            raise Refusal(Code.BAD_REQUEST, f"Two blocks of {name} have the same key.")
        return blocks


def _too_many() -> Refusal:
    return Refusal(
        Code.TOO_LARGE,
        f"A push holds at most {MAX_PUSH_STRINGS} strings, and three translations count as one. "
        "Push some of the files or languages first, and then the rest.",
    )


def checked_text(text: str) -> str:
    if len(text) > _SURELY_SHORT and len(text.encode()) > MAX_TEXT_BYTES:
        raise Refusal(Code.TOO_LARGE, f"A string holds at most {MAX_TEXT_BYTES} bytes.")
    return text


def _check_texts(strings: Iterable[Block | Value]) -> None:
    for text in [it.text for it in strings if len(it.text) > _SURELY_SHORT]:
        checked_text(text)


def _check_size(name: str, blocks: int) -> None:
    if blocks > MAX_ITEM_BLOCKS:
        raise Refusal(Code.TOO_LARGE, f"{name} has more than {MAX_ITEM_BLOCKS} blocks.")


def _target(push: AcceptedPush, name: str, locale: str) -> TargetUpdate:
    return push.targets.setdefault(item_name(name), {}).setdefault(locale_name(locale), TargetUpdate({}, {}))


def _index(meta: ItemMeta) -> list[tuple[str, str]] | None:
    if not meta.block_index_json:
        return None
    try:
        index = msgspec.json.decode(meta.block_index_json, type=_Index)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refusal(
            Code.BAD_REQUEST, f"The block_index_json of {meta.name} is malformed: {error}"
        ) from error
    return [(entry.id, entry.source) for entry in index.blocks or []]


def _take_targets(
    push: AcceptedPush, name: str, old: Item, blocks: list[Block], sent: list[_Carried]
) -> None:
    """Record the targets inside kapi's blocks, and check the hashes that it expects."""
    keys = defaultdict(list)
    for block in reversed(blocks):
        keys[block.id, block.kapi_name, block.text].append(block.key)
    by_key, by_id = {b.key: b for b in old.blocks}, {b.id: b for b in old.blocks}
    for carried in sent:
        block = carried.block
        key = keys[block.id, block.kapi_name, block.text].pop()
        stored = by_key.get(key) or by_id.get(block.id)
        if stored and carried.expected_hash not in ("", text_hash(stored.text)):
            raise Refusal(Code.CONFLICT, f"Block {block.id} of {name} has changed on the server. Pull first.")
        for locale, translation in carried.targets.items():
            checked_text(translation.text)
            _target(push, name, locale).embedded[key] = translation


def _checked_contexts(entries: list[ContextEntry] | None) -> tuple[list[ContextEntry] | None, dict[str, Any]]:
    voices: dict[str, Any] = {}
    for entry in entries or []:
        if not entry.name:
            raise Refusal(Code.BAD_REQUEST, "A collection needs a name.")
        try:
            voice = base64.b64decode(entry.voice_profile_json, validate=True)
            if voice and entry.voice_profile:
                voices.setdefault(
                    entry.voice_profile, checked_voice(msgspec.json.decode(voice, type=dict[str, Any]))
                )
        except (ValueError, RecursionError) as error:
            message = f"The voice of collection {entry.name} is not base64 of a JSON object."
            raise Refusal(Code.BAD_REQUEST, message) from error
        entry.content_hash = entry.content_hash or entry_hash(entry, voice)
    return entries, voices
