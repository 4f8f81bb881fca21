"""The block door's use cases, for one caller on one stream."""

from collections.abc import Callable

import msgspec

from syncline.model.blocks import source_key
from syncline.model.context import WORKSPACE, Collection, ContextEntry, governed
from syncline.model.errors import Code, Refusal
from syncline.model.placeholders import faults
from syncline.model.translations import by_person
from syncline.service.accounts.grants import Caller
from syncline.service.blocks import negotiate
from syncline.service.blocks.accepted import INGESTION, LAST, PENDING, last_push_version
from syncline.service.blocks.assemble import Assembly, checked_text
from syncline.service.blocks.content import CONTEXT, Content
from syncline.service.blocks.git_history import fork_point, may_rewind, recorded
from syncline.service.blocks.names import item_name, locale_name, stream_name
from syncline.service.blocks.pull import PullQuery, list_blocks, pull
from syncline.service.blocks.uploads import Basis, Upload
from syncline.service.branch import Branch
from syncline.service.core import Core
from syncline.service.jobs import IngestPush, enqueue
from syncline.service.streams.state import require_visible, require_writable
from syncline.service.voices import Voices
from syncline.store.forks import MAIN_STREAM
from syncline.wire import blocks as wire

_LOG_PAGE = 50


class BlockDoor:
    def __init__(self, core: Core, caller: Caller, stream: str) -> None:
        self._core = core
        self._caller = caller
        self._project = caller.project.id
        self._name = stream_name(stream)

    def init(self, request: wire.InitRequest) -> wire.InitReply:
        if not request.complete:  # ours is also how a reader asks what differs
            self._require_write()
        fork = None
        if request.git and not self._exists():
            with self._branch().read() as main:
                fork = fork_point(main, request.git)
        with self._branch(fork).read() as content:
            if not request.complete and self._exists():
                require_writable(content.stream, self._caller.grant)  # kapi need not upload in vain
            return negotiate.init(content, self._name, request, fork)

    def diff(self, request: wire.DiffRequest) -> wire.DiffReply:
        if not request.items:
            self._caller.require_write()
        with self._branch(Basis.of(request.upload_id).fork).read() as content:
            return negotiate.diff(content, request)

    def put_chunk(self, upload_id: str, index: int, body: bytes) -> None:
        self._require_write()
        Upload(self._core, self._project, upload_id).put(index, body)

    def commit(self, request: wire.CommitRequest) -> wire.CommitReply:
        """Whatever can be refused is refused here. Once this returns, the push will land."""
        self._caller.require_write()
        basis = Basis.of(request.upload_id)
        assembly = Assembly(
            request, Upload(self._core, self._project, request.upload_id).chunks(request.chunks or [])
        )

        def accept(content: Content) -> None:
            if request.complete and last_push_version(content) != basis.last_push:
                raise Refusal(
                    Code.STALE_DIFF, "Another push has landed since push/init. Start again from there."
                )
            push = assembly.against(content)
            push.may_rewind = may_rewind(content, request.git)
            content.write(PENDING, push)
            content.write(LAST, recorded(content, self._name, request.git), request.upload_id)

        with self._branch().read() as content:
            is_repeat = content.tag(LAST) == request.upload_id
            version = last_push_version(content)
        if not is_repeat:
            version = self._write(accept, basis.fork)
            enqueue(self._core.ports.queue, IngestPush(self._project, self._name))
        return wire.CommitReply(
            str(version), next_upload_id=Basis(version).upload_id_after(request.upload_id)
        )

    def status(self, push_id: str) -> wire.PushStatus:
        """A push's id is the commit that accepted it. The next ingestion after that is its own."""
        stream = self._branch().stream
        require_visible(stream, self._caller.grant)
        with stream.head() as tree:  # where this process is landing the push, that waits for it
            if (pending := tree.get(PENDING)) and pending.blob and str(pending.version) == push_id:
                return wire.PushStatus(push_id, "in_progress", in_progress=1)
        log = stream.log
        version = int(push_id) if push_id.isascii() and push_id.isdecimal() and len(push_id) <= 12 else 0
        commits = (logged.commit for logged in log.walk(version, _LOG_PAGE))
        accepted = next(commits, None) if version else None
        if not accepted or not any(e.key == PENDING and e.blob for e in log.payload(accepted).entries):
            raise Refusal(Code.NOT_FOUND, f"This stream has no push {push_id}.")
        for commit in commits:
            if commit.origin == INGESTION:
                return msgspec.json.decode(log.payload(commit).answer, type=wire.PushStatus)
        return wire.PushStatus(push_id, "in_progress", in_progress=1)

    def pull(self, query: PullQuery) -> bytes:
        with self._branch().read() as content:
            return pull(content, query)

    def blocks(self, item: str | None, offset: int, limit: int) -> bytes:
        with self._branch().read() as content:
            return list_blocks(content, item and item_name(item), offset, limit)

    def edit_translation(self, edit: wire.TranslationEdit) -> wire.EditReply:
        name, locale = item_name(edit.item_name), locale_name(edit.locale)
        self._caller.require_write(locale)
        text = checked_text(edit.text)
        reply = wire.EditReply("stored", edit.key, locale, [])

        def change(content: Content) -> None:
            item = content.item(name)
            sources = {block.key: block.text for block in item.blocks}
            if (general := source_key(edit.key, sources)) is None:
                raise Refusal(Code.NOT_FOUND, f"{name} has no block with the key {edit.key}.")
            reply.faults = faults(sources[general], text, format=item.format, key=edit.key)
            held = content.translations(name, locale).by_key.get(edit.key)
            content.write_translation(name, locale, edit.key, by_person(held, text, draft=edit.draft))

        self._write(change, locale=locale)
        return reply

    def collections(self) -> list[Collection]:
        with self._branch().read() as content:
            return [held for _, held in sorted(content.context().collections.items())]

    def create_collection(self, entry: ContextEntry, config: dict[str, str]) -> Collection:
        self._caller.require_write()
        voice = Voices(self._core, self._caller.project.workspace).named(entry.voice_profile)
        if entry.voice_profile and voice is None:
            raise Refusal(Code.NOT_FOUND, f"The workspace has no voice named {entry.voice_profile}.")
        collection = governed(entry, WORKSPACE, voice.id if voice else "", config)

        def add(content: Content) -> None:
            context = content.context()
            if entry.name in context.collections:
                raise Refusal(Code.CONFLICT, f"The collection {entry.name} exists.")
            context.collections[entry.name] = collection
            if voice:
                context.voices.setdefault(voice.name, voice.profile)
            content.write(CONTEXT, context)

        self._write(add)
        return collection

    def _require_write(self) -> None:
        self._caller.require_write()
        self._core.quotas.require_write(self._caller.project.workspace)

    def _exists(self) -> bool:
        return self._core.store.exists(self._project, self._name)

    def _branch(self, fork: int | None = None) -> Branch:
        """Until something is written to it, a stream shows main: its head, or the version `fork`."""
        if self._exists():
            return Branch.named(self._core, self._caller, self._name)
        main = Branch.named(self._core, self._caller, MAIN_STREAM)
        if fork is None:
            return main
        if main.stream.log.read(fork) is None:
            raise Refusal(Code.BAD_REQUEST, "The upload_id is not one that push/init gave.")
        return Branch(self._core, self._caller, self._core.store.view(self._project, MAIN_STREAM, fork))

    def _write(
        self, change: Callable[[Content], None], fork: int | None = None, locale: str | None = None
    ) -> int:
        if not self._exists():
            self._require_write()
            main = Branch.named(self._core, self._caller, MAIN_STREAM)
            with self._branch(fork).read() as content:
                change(content)  # a write that is refused creates no stream
                self._core.store.fork(self._project, main.fork(self._name, content.tree.version))
        return self._branch().write(change, locale)
