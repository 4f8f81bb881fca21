"""The block door's JSON bodies. `docs/block-protocol.md` says which fields are additions of ours.

They are dataclasses, so that the server validates them with pydantic and the client, which has to
start fast, reads them with msgspec.
"""

from dataclasses import dataclass, field
from typing import Any

from msgspec import Raw, Struct

from syncline.model.ancestry import GitCommit
from syncline.model.context import ContextEntry

MAX_CHUNK_BYTES = 2 * 2**20
MAX_PUSH_ITEMS = 50_000
MAX_PUSH_STRINGS = 1_000_000
TRANSLATIONS_A_STRING = 3  # so many count as one towards that

ByLocale = dict[str, dict[str, str]]  # item, then locale


@dataclass
class InitRequest:
    item_hashes: dict[str, str] | None = None
    root_hash: str = ""
    context_hash: str = ""
    collections: list[str] | None = None
    complete: bool = False  # the hashes are digests of whole items, and `target_hashes` of whole files
    target_hashes: ByLocale = field(default_factory=dict)
    git: GitCommit | None = None
    force: bool = False


@dataclass
class InitReply:
    upload_id: str
    status: str
    changed_items: list[str] = field(default_factory=list)
    new_items: list[str] = field(default_factory=list)
    deleted_items: list[str] = field(default_factory=list)
    unchanged_item_count: int = 0
    context_changed: bool = False
    undeclared_collections: list[str] = field(default_factory=list)
    changed_targets: dict[str, list[str]] = field(default_factory=dict)
    new_targets: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class ItemDigests:
    blocks: list[str] | None = None
    targets: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class DiffRequest:
    upload_id: str
    item_name: str = ""
    block_hashes: dict[str, str] | None = None
    items: dict[str, ItemDigests] = field(default_factory=dict)


@dataclass
class ItemNeeds:
    blocks: list[str] = field(default_factory=list)
    targets: dict[str, list[str]] = field(default_factory=dict)
    replaced: list[str] = field(default_factory=list)  # keys whose blocks the push changes or removes


@dataclass
class DiffReply:
    needed: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    chunk_urls: list[str] = field(default_factory=list)
    transport: str = "proxy"
    items: dict[str, ItemNeeds] = field(default_factory=dict)


@dataclass
class ChunkRef:
    index: int
    hash: str
    byte_size: int
    content_type: str = "blocks"
    record_count: int = 0


@dataclass
class ItemMeta:
    name: str
    format: str = ""
    collection: str = ""
    block_index_json: str = ""


@dataclass
class CommitRequest:
    upload_id: str
    chunks: list[ChunkRef] | None = None
    items: list[ItemMeta] | None = None
    contexts: list[ContextEntry] | None = None
    complete: bool = False
    removed_items: list[str] = field(default_factory=list)
    target_hashes: ByLocale = field(default_factory=dict)
    unpaired: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    git: GitCommit | None = None


@dataclass
class CommitReply:
    # No `new_cursor`: kapi would take it as its pull cursor, and skip what it has not pulled.
    push_id: str
    status: str = "queued"
    next_upload_id: str = ""  # for the next part of the same work, if no other push comes between


@dataclass
class ConflictReport:
    item: str
    locale: str
    key: str


@dataclass
class PushStatus:
    push_id: str
    status: str
    total: int = 1
    completed: int = 0
    failed: int = 0
    in_progress: int = 0
    reason: str = ""
    collections: dict[str, str] = field(default_factory=dict)
    undeclared_collections: list[str] = field(default_factory=list)
    conflicts: list[ConflictReport] = field(default_factory=list)
    conflict_count: int = 0


@dataclass
class TranslationEdit:
    item_name: str
    locale: str
    key: str
    text: str
    draft: bool = False


@dataclass
class EditReply:
    status: str
    key: str
    locale: str
    faults: list[str]  # a sentence for each broken placeholder; the text is stored all the same


@dataclass
class PullReply:
    """For the OpenAPI description. The server joins a page from rows that are already encoded."""

    cursor: int
    has_more: bool
    blocks: list[dict[str, Any]]
    media: list[dict[str, Any]]
    contexts: list[ContextEntry]
    changes: list[dict[str, Any]]


class ItemChange(Struct, omit_defaults=True):
    """A row of `changes`. Without a locale it is about the source, and lists what was removed."""

    item: str
    locale: str = ""
    translations: Raw = Raw()  # a `Translations`, which neither end need decode to pass it on
    is_whole: bool = False  # it replaces what the client holds, and later rows add to it
    removed: tuple[str, ...] = ()
    page: bytes | None = None  # the live file that the item was made from; empty once that is gone


class ChangesPage(Struct):
    cursor: int
    has_more: bool
    contexts: list[ContextEntry]
    changes: list[ItemChange]
    reset: bool = False
