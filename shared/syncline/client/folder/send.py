"""Sends local changes, one stored batch at a time."""

import secrets

from msgspec.structs import replace

from syncline.client.folder.plan import LocalFile
from syncline.client.folder.problems import Problem
from syncline.client.folder.remote import Remote
from syncline.client.folder.replica import Replica
from syncline.client.folder.state import Batch, new_device_id
from syncline.model.changes import Change, Outcome
from syncline.model.errors import Code, Refusal
from syncline.model.hashes import EMPTY_HASH
from syncline.wire import live
from syncline.wire.packs import in_groups

_BATCH_BYTES = 32 * 2**20


class Sender:
    def __init__(self, replica: Replica, device_name: str) -> None:
        self._replica = replica
        self._state = replica.state
        self._device_name = device_name
        self._content_wanted: set[str] = set()  # renames whose content the server turned out to lack
        self._forbidden: set[str] = set()
        self._without_room: set[str] = set()

    def prepare(self, changes: list[Change]) -> None:
        """Store as many of the changes as make one batch."""
        link = self._state.link
        if not link.project.can_write:
            for change in changes:
                self._set_back(change, Problem("this token can only read the project"))
            return
        taken, records = self._gather(changes[: live.MAX_BATCH_CHANGES])
        if taken:
            link.batches += 1
            push = live.Push(
                link.device,
                self._device_name,
                link.batches,
                link.cursor,
                taken,
                message_id=secrets.token_hex(8),
            )
            self._state.batch = Batch(push, [b"".join(pack) for pack in in_groups(records)])
            self._state.save()

    def send(self, remote: Remote, batch: Batch) -> live.Pushed | None:
        """None if the batch was refused whole. If this raises, the batch stays in flight."""
        try:
            reply = remote.push(*batch)
        except Refusal as refusal:
            if refusal.code.retryable or refusal.code is Code.UNAUTHORIZED:
                raise
            self._state.batch = None
            if refusal.code is Code.STALE_BATCH:
                self._state.link.device = new_device_id()
            elif refusal.code is not Code.UNKNOWN_HISTORY:
                for change in batch.push.changes:
                    self._set_back(change, Problem(f"the server refused it: {refusal}", is_failure=True))
                    if refusal.code is Code.FORBIDDEN:
                        self._forbidden.update(_paths(change))
            return None
        refused = {outcome.path: outcome for outcome in reply.outcomes if outcome.result == "refused"}
        for change in batch.push.changes:
            self._replica.agenda.unsettled.update(_paths(change))
            if change.path in refused:
                self._refused(change, refused[change.path])
                continue
            # Whatever the server made of it, the next change builds on what was sent.
            self._state.set_base(change.path, change.hash, reply.version)
            if change.moved_from:
                self._state.set_base(change.moved_from, None, reply.version)
            elif change.hash is None:
                self._replica.just_deleted.add(change.base)
                # It makes room in a full project.
                self._replica.agenda.retry(self._without_room)
                self._without_room.clear()
        self._spare([it.now_at for it in reply.outcomes if it.now_at and it.now_at != it.path])
        self._state.batch = None
        return reply

    def retry_forbidden(self) -> None:
        """Call it when the stream has a new commit, since unlocking is one."""
        self._replica.agenda.retry(self._forbidden)
        self._forbidden.clear()

    def _gather(self, changes: list[Change]) -> tuple[list[Change], list[bytes]]:
        sealer = self._replica.sealer
        taken, stale, size = [], [], 0
        hashes: dict[str, None] = {}
        for change in changes:
            if size >= _BATCH_BYTES:
                break
            if change.hash and (not change.moved_from or change.path in self._content_wanted):
                if change.hash not in sealer.sizes:
                    if (file := self._read_again(change)) is None:
                        stale.append(change.path)
                        continue
                    change = replace(change, hash=file.hash, mtime=file.mtime)
                assert change.hash
                hashes[change.hash] = None
                size += sealer.sizes[change.hash]
            taken.append(self._replica.doubts.marked(change))
        if stale:
            self._replica.scan(stale)
        return taken, sealer.take(hashes)

    def _read_again(self, change: Change) -> LocalFile | None:
        """A file that was saved again since the scan goes as it is now. None if it needs a new plan."""
        content = self._replica.local.read(change.path)
        file = self._replica.local.files[change.path]
        if content is None or (file.hash != change.hash and file.hash in (EMPTY_HASH, change.base)):
            return None
        self._replica.sealer.add(file.hash, content)
        return file

    def _spare(self, paths: list[str]) -> None:
        """Words sent for other paths now rest at these. An earlier change here must not undo that.

        Moving a conflict copy over its original is an edit, which can land in the copy, and then a delete.
        """
        if known := [path for path in paths if self._state.of(path).base]:
            self._replica.scan(known)
            for path in known:
                if self._replica.local.hash_at(path) != self._state.of(path).base:
                    self._state.set_base(path, None, 0)

    def _refused(self, change: Change, outcome: Outcome) -> None:
        if outcome.code is Code.NOT_FOUND and change.path not in self._content_wanted:
            self._content_wanted.add(change.path)
        else:
            if outcome.code is Code.TOO_LARGE:
                self._without_room.add(change.path)
            is_failure = outcome.code is not Code.FORBIDDEN
            self._set_back(change, Problem(f"the server refused it: {outcome.message}", is_failure))

    def _set_back(self, change: Change, problem: Problem) -> None:
        for path in _paths(change):
            self._replica.set_back(path, problem)


def _paths(change: Change) -> list[str]:
    return [change.path, change.moved_from] if change.moved_from else [change.path]
