"""Creating and listing a project's streams, and changing their settings."""

from collections.abc import Callable
from datetime import UTC, datetime

from msgspec.structs import replace

from syncline.model.errors import Code, Refusal
from syncline.service.accounts.grants import Caller
from syncline.service.blocks.names import stream_name
from syncline.service.branch import Branch
from syncline.service.core import Core
from syncline.service.streams.state import (
    STATE,
    StreamState,
    copy_settings,
    from_label,
    is_in_charge,
    require_visible,
    state_of,
)
from syncline.store.forks import MAIN_STREAM
from syncline.store.records import Entry, Fork, Payload
from syncline.store.tree import Tree
from syncline.wire.streams import NewStream, StreamEdit, StreamInfo

_MAX_SETTINGS_BYTES = 4096  # small enough for the commit to hold them inline, where the feed sees them


class Directory:
    def __init__(self, core: Core, caller: Caller) -> None:
        self._core = core
        self._caller = caller
        self._project = caller.project.id

    def all(self, *, with_archived: bool) -> list[StreamInfo]:
        """From the copies of the settings, so that no stream has to be opened."""
        listed = ((fork, from_label(fork.label)) for fork in self._core.store.forks(self._project))
        return [
            self._info(fork, state)
            for fork, state in listed
            if state.is_visible(fork, self._caller.grant) and (with_archived or not state.archived)
        ]

    def get(self, name: str) -> StreamInfo:
        stream = self._core.store.stream(self._project, name)
        with stream.head():
            require_visible(stream, self._caller.grant)
            return self._info(stream.fork, state_of(stream))

    def create(self, request: NewStream) -> StreamInfo:
        self._caller.require_write()
        self._core.quotas.require_write(self._caller.project.workspace)
        name, parent = (
            stream_name(request.name),
            Branch.named(self._core, self._caller, request.parent or MAIN_STREAM),
        )
        with parent.read() as content:
            # A branch holds all that its parent does, so by default no more people may see it.
            inherited = state_of(parent.stream)
            state = _edited(
                StreamState(visibility=inherited.visibility, shared_with=inherited.shared_with), request
            )
            fork = parent.fork(name, content.tree.version, _checked(state).label)
        if not self._core.store.fork(self._project, fork):
            raise Refusal(Code.CONFLICT, f"The stream {name} exists.")
        return self._info(fork, state)

    def edit(self, name: str, request: StreamEdit) -> StreamInfo:
        fork = self._core.store.stream(self._project, name).fork

        def change(old: StreamState) -> StreamState:
            new = _edited(old, request)
            if (new.visibility, new.shared_with) != (old.visibility, old.shared_with):
                if name == MAIN_STREAM:
                    raise Refusal(Code.BAD_REQUEST, "main is always public.")
                if not is_in_charge(fork, self._caller.grant):
                    raise Refusal(
                        Code.FORBIDDEN, f"Only {fork.creator} or an owner can change who sees {name}."
                    )
            return new

        return self._change(name, change)

    def set_archived(self, name: str, archived: bool) -> StreamInfo:
        if archived and name == MAIN_STREAM:
            raise Refusal(Code.BAD_REQUEST, "main cannot be archived.")
        return self._change(name, lambda state: replace(state, archived=archived))

    def lock(self, name: str) -> StreamInfo:
        def change(state: StreamState) -> StreamState:
            if state.locked_by:
                raise Refusal(Code.CONFLICT, f"{state.locked_by} has already locked {name}.")
            return replace(state, locked_by=self._caller.grant.user, locked_at=self._core.now_ms())

        return self._change(name, change)

    def unlock(self, name: str) -> StreamInfo:
        return self._change(name, lambda state: replace(state, locked_by="", locked_at=0))

    def _change(self, name: str, change: Callable[[StreamState], StreamState]) -> StreamInfo:
        self._caller.require_write()
        branch = Branch.named(self._core, self._caller, name)
        stream = branch.stream

        def build(tree: Tree) -> Payload | None:
            require_visible(stream, self._caller.grant)
            new = _checked(change(old := state_of(stream)))
            return None if new == old else Payload([Entry(STATE, tree.version + 1, None, tag=new.label)])

        with stream.head():
            if committed := stream.commit(branch.origin, build):
                copy_settings(self._core.store, self._project, name, committed[1])
            return self._info(stream.fork, state_of(stream))

    def _info(self, fork: Fork, state: StreamState) -> StreamInfo:
        return StreamInfo(
            project_id=self._project,
            name=fork.name,
            parent=fork.parent,
            base_cursor=fork.version,
            archived=state.archived,
            locked=bool(state.locked_by),
            locked_by=state.locked_by,
            locked_at=_rfc3339(state.locked_at) if state.locked_by else None,
            visibility=state.visibility,
            description=state.description,
            shared_with=list(state.shared_with),
            properties=state.properties,
            created_at=_rfc3339(fork.time),
            created_by=fork.creator,
        )


def _edited(state: StreamState, edit: StreamEdit) -> StreamState:
    properties = state.properties | (edit.properties or {})
    return replace(
        state,
        description=state.description if edit.description is None else edit.description,
        visibility=edit.visibility or state.visibility,
        shared_with=state.shared_with if edit.shared_with is None else tuple(edit.shared_with),
        properties={name: value for name, value in properties.items() if value},
    )


def _checked(state: StreamState) -> StreamState:
    # Without the lock and the archive flag, so that those can always be set.
    if len(replace(state, archived=False, locked_by="", locked_at=0).label.encode()) > _MAX_SETTINGS_BYTES:
        raise Refusal(Code.TOO_LARGE, f"A stream's settings hold at most {_MAX_SETTINGS_BYTES} bytes.")
    return state


def _rfc3339(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
