"""A stream's lock, visibility and description. As a key of its tree, they cannot race with writes."""

from functools import lru_cache

import msgspec
from msgspec import Struct

from syncline.model.errors import Code, Refusal
from syncline.service.accounts.grants import Grant
from syncline.store.forks import Store
from syncline.store.records import Fork, Payload
from syncline.store.stream import Stream
from syncline.wire.accounts import Role, Visibility

STATE = "stream"  # the entry's tag holds all of it, so that a write checks it without a read


class StreamState(Struct, frozen=True, omit_defaults=True):
    archived: bool = False
    locked_by: str = ""
    locked_at: int = 0
    visibility: Visibility = "public"
    shared_with: tuple[str, ...] = ()
    description: str = ""
    properties: dict[str, str] = msgspec.field(default_factory=dict)

    @property
    def label(self) -> str:
        return msgspec.json.encode(self).decode()

    def is_visible(self, fork: Fork, grant: Grant) -> bool:
        is_shared = self.visibility == "shared" and grant.user in self.shared_with
        return self.visibility == "public" or is_shared or is_in_charge(fork, grant)


@lru_cache(256)
def from_label(label: str) -> StreamState:
    return msgspec.json.decode(label or "{}", type=StreamState)


def state_of(stream: Stream) -> StreamState:
    """Call it inside `head`. A branch inherits no settings."""
    entry = stream.tree.get(STATE)
    return from_label(entry.tag if entry and entry.version > stream.fork.version else stream.fork.label)


def is_in_charge(fork: Fork, grant: Grant) -> bool:
    return grant.role is Role.OWNER or grant.user == fork.creator


def require_visible(stream: Stream, grant: Grant) -> None:
    if stream.fork.parent:  # main is always public, and most requests are spared the read
        with stream.head():
            if not state_of(stream).is_visible(stream.fork, grant):
                raise Refusal(Code.FORBIDDEN, f"The stream {stream.fork.name} is not shared with you.")


def require_writable(stream: Stream, grant: Grant) -> None:
    """Call it while building a commit: the commit then lands on the very state that was checked."""
    require_visible(stream, grant)
    state, name = state_of(stream), stream.fork.name
    if state.archived:
        raise Refusal(Code.FORBIDDEN, f"The stream {name} is archived. Run: syncline stream restore {name}")
    if state.locked_by:
        raise Refusal(
            Code.FORBIDDEN,
            f"{state.locked_by} has locked the stream {name}. Run: syncline stream unlock {name}",
        )


def copy_settings(store: Store, project: str, stream: str, payload: Payload) -> None:
    """For the list of streams. The feed does it again, in case the request died after its commit."""
    for entry in payload.entries:
        if entry.key == STATE:
            store.relabel(project, stream, entry.tag, entry.version)
