"""Brings the server's changes into the folder, a bounded round at a time."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from syncline.client.folder.apply import Applier, Staged
from syncline.client.folder.plan import Plan
from syncline.client.folder.problems import problem_of
from syncline.client.folder.remote import Remote
from syncline.client.folder.replica import Replica
from syncline.model.hashes import content_hash
from syncline.system.files import flush
from syncline.wire import live
from syncline.wire.packs import Codec, split

_ROUND_BYTES = 64 * 2**20
_FLUSH_AHEAD_FILES = 1000


class Round:
    """One round. Its content is staged and flushed before any file of the folder changes."""

    def __init__(self, replica: Replica, applier: Applier, plan: Plan) -> None:
        self._replica = replica
        self._applier = applier
        self._removals = plan.removals
        # A renamed file's content is already here, under the name that is about to go.
        self._sources = {replica.state.of(path).base: path for path in plan.removals}
        self._expected = {path: replica.local.hash_at(path) for path in (*plan.removals, *plan.writes)}
        self._wanted: dict[str, list[str]] = defaultdict(list)
        self._staged: dict[str, Staged] = {}
        self._errors: dict[str, OSError] = {}
        self.done: list[str] = []
        self.unavailable: list[str] = []  # the server has moved on from what the plan wanted

        count = size = 0
        for path in plan.writes:
            tracked = replica.state.of(path)
            if tracked.remote not in self._sources:
                if count == live.MAX_BATCH_CHANGES or size >= _ROUND_BYTES:
                    continue
                count, size = count + 1, size + tracked.size
            self._wanted[tracked.remote or ""].append(path)

    def run(self, remote: Remote, at_hand: list[bytes]) -> None:
        """`at_hand` are packs that came inline."""
        try:
            self._stage_all(self._contents(remote, at_hand))
            self.unavailable = [path for paths in self._wanted.values() for path in paths]
            self._replica.folder.require_present()
            self._replica.state.save()  # what is about to arrive, in case we stop halfway
            self._change_folder()
        finally:
            self._applier.unstage(self._staged.values())
        self._explain_errors()

    def _contents(self, remote: Remote, at_hand: list[bytes]) -> Iterator[bytes]:
        for hash in self._wanted.keys() & self._sources.keys():
            if (content := self._replica.local.read(self._sources[hash])) is not None:
                yield content
        yield from self._unpack(b"".join(at_hand))
        missing: set[str] = set()
        while hashes := [hash for hash in self._wanted if hash not in missing][: live.MAX_BATCH_CHANGES]:
            before = len(self._wanted)
            reply = remote.request(live.Fetch(hashes), live.Content)
            yield from self._unpack(reply.pack)
            for download in reply.downloads:
                yield from self._unpack(remote.download(download))
            missing.update(reply.missing if len(self._wanted) < before else hashes)

    def _unpack(self, pack: bytes) -> Iterator[bytes]:
        codec = Codec()
        return (codec.open(record, live.MAX_FILE_BYTES) for record in split(pack))

    def _stage_all(self, contents: Iterator[bytes]) -> None:
        """The disk takes in one stretch of files while the next is being written."""
        unflushed: list[str] = []
        flushes = []
        with ThreadPoolExecutor(1) as flusher:
            for content in contents:
                unflushed += self._stage(content)
                if len(unflushed) >= _FLUSH_AHEAD_FILES:
                    flushes.append(flusher.submit(flush, unflushed))
                    unflushed = []
            flush(unflushed)
        for flushing in flushes:
            flushing.result()

    def _stage(self, content: bytes) -> Iterator[str]:
        hash = content_hash(content)
        for path in self._wanted.pop(hash, ()):
            expected, mtime = self._expected[path], self._replica.state.of(path).mtime
            try:
                self._staged[path] = self._applier.stage(path, expected, content, hash, mtime)
                yield self._staged[path].real
            except OSError as error:
                self._errors[path] = error

    def _change_folder(self) -> None:
        replica, now = self._replica, self._replica.now()
        for path in (*self._removals, *self._staged):
            expected = self._expected[path]
            try:
                if path in self._staged:
                    replica.local.record(path, self._applier.place(path, self._staged[path], expected, now))
                    del self._staged[path]
                else:
                    self._applier.remove(path, expected or "", now)
                    replica.local.record(path, None)
                self.done.append(path)
            except OSError as error:
                self._errors[path] = error
        self._applier.finish()
        for path in self.done:
            replica.agree(path)

    def _explain_errors(self) -> None:
        """A file that changed under the plan just needs a new plan. Any other error is reported."""
        if not self._errors:
            return
        self._replica.scan(self._errors)
        for path, error in self._errors.items():
            if self._replica.local.hash_at(path) == self._expected[path]:
                self._replica.set_back(path, problem_of(error, "written"))
