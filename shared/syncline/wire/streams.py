"""The JSON bodies of the stream routes."""

from dataclasses import dataclass, field
from typing import Literal

from syncline.wire.accounts import Visibility

Side = Literal["stream", "parent"]
ChangeType = Literal["added", "modified", "removed"]


@dataclass
class StreamInfo:
    project_id: str
    name: str
    parent: str
    base_cursor: int
    archived: bool
    locked: bool
    locked_by: str
    locked_at: str | None
    visibility: Visibility
    description: str
    shared_with: list[str]
    properties: dict[str, str]
    created_at: str
    created_by: str


@dataclass
class StreamEdit:
    """None leaves a setting as it is. `properties` merge, and an empty value removes one."""

    description: str | None = None
    visibility: Visibility | Literal[""] | None = None
    shared_with: list[str] | None = None
    properties: dict[str, str] | None = None


@dataclass
class NewStream(StreamEdit):
    name: str = ""
    parent: str | None = None


@dataclass
class StreamChange:
    """A block, with all its translations; or a file, a collection or a voice."""

    block_id: str
    change_type: ChangeType
    kind: Literal["block", "file", "collection", "voice"]
    path: str = ""
    old_hash: str = ""
    new_hash: str = ""
    locales: list[str] = field(default_factory=list)  # whose translations changed


@dataclass
class StreamDiff:
    stream_name: str
    parent_name: str
    changes: list[StreamChange]
    total: int  # `changes` stops at what fits a reply


@dataclass
class MergeRequest:
    dry_run: bool = False
    into: Side = "parent"
    prefer: Side | None = None  # who wins each conflict


@dataclass
class MergeConflict:
    kind: Literal["file", "item", "block", "translation", "collection", "voice"]
    path: str
    key: str = ""
    locale: str = ""
    # What each side has, shortened. None: it has removed it.
    stream: str | None = None
    parent: str | None = None


@dataclass
class MergeReply:
    merged_blocks: int = 0
    added_blocks: int = 0
    modified_blocks: int = 0
    removed_blocks: int = 0
    files: int = 0
    context: int = 0
    version: int = 0  # the commit, if one was made
    conflicts: list[MergeConflict] = field(default_factory=list)
    conflict_count: int = 0
