"""What the log records when it accepts a push. A change to these types is a change of stored format."""

from typing import Any

from msgspec import Struct

from syncline.model.ancestry import GitCommit
from syncline.model.blocks import Block
from syncline.model.context import ContextEntry
from syncline.model.translations import Translation, Value
from syncline.service.blocks.content import Content
from syncline.store.encoding import StoreError
from syncline.store.records import Origin

INGESTION = Origin("", "ingestion", "server")  # of the commit that lands a push
PENDING = "push/pending"  # at most one push waits at a time, so pushes land in the order accepted
LAST = "push/last"  # its tag is the upload id


class NewItem(Struct):
    format: str
    collection: str
    blocks: list[Block]


class TargetUpdate(Struct, omit_defaults=True):
    shown: dict[str, Value]  # in a target file
    embedded: dict[str, Translation]  # in the source file
    hash: str | None = None
    unpaired: tuple[str, ...] | None = None


class AcceptedPush(Struct):
    items: dict[str, NewItem]
    removed: list[str]
    targets: dict[str, dict[str, TargetUpdate]]  # item, then locale
    contexts: list[ContextEntry] | None
    voices: dict[str, dict[str, Any]]
    may_rewind: bool = False


class LastPush(Struct):
    stream: str  # a branch inherits this record, but not its parent's place in git
    git: GitCommit | None
    # Git commits that were pushed before, oldest first, each with the last version that showed it.
    earlier: tuple[tuple[str, int], ...] = ()


def last_push_version(content: Content) -> int:
    entry = content.tree.get(LAST)
    return entry.version if entry else 0


def last_push(content: Content) -> LastPush | None:
    try:
        return content.read(LAST, LastPush)
    except StoreError:
        return None  # it rests beside the push that it is about, and that push's status tells of the damage


def last_git_commit(content: Content, stream: str) -> GitCommit | None:
    last = last_push(content)
    return last.git if last and last.stream == stream else None
