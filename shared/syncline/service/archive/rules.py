"""What the doors let into a commit, as checks on one that is already made. Each names faults."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from syncline.model.blocks import LANGUAGE_CODE, Item
from syncline.model.changes import LATEST_TIME, Outcome
from syncline.model.context import Context
from syncline.model.paths import ancestors, path_fault
from syncline.model.translations import Translations
from syncline.service.archive.stored import UNREADABLE
from syncline.service.blocks.accepted import INGESTION, LAST, PENDING, AcceptedPush, LastPush
from syncline.service.blocks.content import CONTEXT
from syncline.service.live.files import file_count, files_among, path_of
from syncline.service.pages.plan import FOLLOWED, Followed
from syncline.service.settings import Settings
from syncline.service.streams.lineage import REWOUND, Merged, Rewound, merge_key
from syncline.service.streams.state import STATE, StreamState
from syncline.service.translate.records import TRANSLATED
from syncline.store.records import Commit, Entry, Payload
from syncline.store.tree import Tree
from syncline.wire.blocks import PushStatus

# What a key holds, by its name or else its first part. A new kind of key has to be added here.
_KEYS: dict[str, type] = {
    CONTEXT: Context,
    PENDING: AcceptedPush,
    LAST: LastPush,
    REWOUND: Rewound,
    STATE: bytes,
    TRANSLATED: bytes,
    FOLLOWED: bytes,
}
_FOLDERS: dict[str, type] = {
    "files": bytes,
    "items": Item,
    "targets": Translations,
    "merges": bytes,
    "pages": bytes,
}


def commit_faults(commit: Commit, payload: Payload, before: Tree) -> Iterator[str]:
    if not is_time(commit.time):
        yield "its time is no date"
    if len({entry.key for entry in payload.entries}) < len(payload.entries):
        yield "it writes a key twice"
    if commit.origin == INGESTION and _parsed(payload.answer, PushStatus) is None:
        yield "its push has no status"
    if payload.answer.startswith("["):
        outcomes = _parsed(payload.answer, list[Outcome])
        if outcomes is None or any(path_fault(it.now_at) for it in outcomes if it.now_at):
            yield "its answer to the device is not valid"
    for entry in payload.entries:
        old = before.get(entry.key)
        if (entry.version, entry.previous) != (commit.version, old.version if old else 0):
            yield f"{entry.key!r} is not linked to the commit that wrote it before"
        if fault := _entry_fault(entry):
            yield f"{entry.key!r} is not allowed: {fault}"


def tree_faults(payload: Payload, after: Tree) -> Iterator[str]:
    files = [entry.key for entry in files_among(payload.entries) if entry.blob]
    for key in {*files, *(folder for file in files for folder in ancestors(file))}:
        if after.count_under(key) and (entry := after.get(key)) and entry.blob:
            yield f"{key!r} is both a file and a folder"


def limit_faults(payload: Payload, after: Tree, limits: Settings) -> Iterator[str]:
    if file_count(after) > limits.max_files:
        yield f"it has more than this server's limit of {limits.max_files} files"
    for entry in files_among(payload.entries):
        if entry.blob and entry.blob.size > limits.max_file_bytes:
            yield f"{path_of(entry)!r} is over this server's limit of {limits.max_file_bytes} bytes"


def holds_anything(key: str) -> bool:
    return _kind_of(key) in (None, bytes)


def content_fault(key: str, content: bytes) -> str | None:
    if holds_anything(key):
        return None
    if (record := _parsed(content, _kind_of(key))) is None:
        return "it does not hold what such a key holds"
    if isinstance(record, AcceptedPush):  # its names become keys when it lands
        names = [*record.items, *record.removed, *record.targets]
        locales = (locale for by_locale in record.targets.values() for locale in by_locale)
        if any(map(path_fault, names)) or not all(map(LANGUAGE_CODE.fullmatch, locales)):
            return "it names an item or a language that no push may"
    return None


def is_time(milliseconds: int) -> bool:
    return 0 <= milliseconds <= LATEST_TIME


def is_label(label: str) -> bool:
    return _parsed(label or "{}", StreamState) is not None


def _kind_of(key: str) -> type | None:
    return _KEYS.get(key) or _FOLDERS.get(key.partition("/")[0])


def _entry_fault(entry: Entry) -> str | None:
    if _kind_of(entry.key) is None:
        return "no such key is known"
    if not is_time(entry.mtime):
        return "its time is no date"
    if entry.key == FOLLOWED:
        return None if _parsed(entry.tag, Followed) else "it records no place in the log"
    if entry.key in _KEYS:
        return "its settings cannot be read" if entry.key == STATE and not is_label(entry.tag) else None
    folder, _, path = entry.key.partition("/")
    if entry.key == merge_key(path):
        merged = _parsed(entry.tag, Merged)
        return None if merged and 0 <= merged.version < 10**12 else "it records no merge"
    if folder == "pages" and not re.fullmatch(r"[0-9]{0,12}", entry.tag):
        return "it names no commit"
    if folder == "targets":
        locale, _, path = path.partition("/")
        if not LANGUAGE_CODE.fullmatch(locale):
            return "it names no language"
    paths = (path, entry.moved_from, entry.conflict_of, *(to for _, to in entry.departures))
    return next(filter(None, (path_fault(path) for path in paths if path is not None)), None)


def _parsed(data: str | bytes, kind: Any) -> Any:
    try:
        return msgspec.json.decode(data, type=kind)
    except UNREADABLE:
        return None
