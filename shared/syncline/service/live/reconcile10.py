"""Answers a version 1.0 `sync_request`. `model/listing.py` has the rules."""

from collections import defaultdict
from functools import partial

from msgspec.structs import replace

from syncline.model.changes import pair_renames
from syncline.model.errors import Code, Refusal
from syncline.model.hashes import root_hash
from syncline.model.listing import Held, Verdict, is_believable, judge
from syncline.model.paths import Allowlist, normal
from syncline.service.core import Core
from syncline.service.live.client10 import Client10, refusals_among, timestamp
from syncline.service.live.files import files_among, path_of
from syncline.service.live.intake import Intake
from syncline.service.live.sessions import Sessions
from syncline.store.records import Entry
from syncline.wire import live


class Reconciliation:
    def __init__(self, core: Core, client: Client10, request: live.SyncRequest, at: int) -> None:
        self._core = core
        self._client = client
        self._request = request
        self._at = at
        self._listed: dict[str, str] = {}
        self._spellings: dict[str, str] = {}
        self._server: dict[str, Entry] = {}
        self._version = 0
        self._held: dict[str, Held] = {}
        self._verdicts: dict[str, Verdict] = {}
        self._refusals: list[Refusal] = []

    def run(self) -> None:
        self._read_listing()
        self._read_server()
        self._judge_all()
        self._commit_what_needs_no_upload()
        # Only now: a broadcast must find the client's pending changes on record.
        Sessions(self._core).subscribe(self._client.session, self._client.id)
        self._respond()
        self._client.push_since(self._version)

    def _read_listing(self) -> None:
        files = self._request.files or {}
        if len(files) > (limit := self._core.settings.max_files):
            raise Refusal(Code.TOO_LARGE, f"A project holds at most {limit} files.")
        if root_hash(files) != self._request.root_hash:
            raise Refusal(Code.HASH_MISMATCH, "root_hash is not the fold of files.")
        allowlist = Allowlist(self._client.caller.project.patterns)
        for spelling, hash in files.items():
            path = normal(spelling)
            fault = allowlist.fault(path)
            if path != spelling and (path in files or path in self._listed):
                fault = "another listed path is the same in Unicode form NFC"
            if fault:
                self._refusals.append(
                    Refusal(Code.FORBIDDEN, f"{spelling} cannot sync: {fault}.", path=spelling)
                )
                continue
            self._listed[path] = hash
            if path != spelling:
                self._spellings[path] = spelling

    def _read_server(self) -> None:
        with self._client.stream.head() as tree:
            self._server = {path_of(entry): entry for entry in files_among(tree.since(0))}
            self._version = tree.version

    def _server_hashes(self) -> dict[str, str]:
        return {path: entry.blob.hash for path, entry in self._server.items() if entry.blob}

    def _judge_all(self) -> None:
        self._held = self._client.all_held()
        self._doubt_moved_files()
        # A refused path is still there: its absence from `_listed` is no delete.
        refused = {normal(refusal.path or "") for refusal in self._refusals} - self._listed.keys()
        for path in sorted({*self._held, *self._listed, *self._server} - refused):
            remembered = self._held.get(path) or Held(path)
            held = self._judge(remembered)
            self._held[path] = held if held == remembered else self._client.update(path, self._judge)

    def _doubt_moved_files(self) -> None:
        """If the client moved a file as the server did, what it lists under the old name is another one."""
        server = self._server_hashes()
        put_there = {
            hash
            for path, hash in self._listed.items()
            if server.get(path) == hash
            if not ((held := self._held.get(path)) and (held.base == hash or held.was_pushed(hash)))
        }
        for path, held in self._held.items():
            if held.base in put_there and not held.is_in_doubt:
                self._held[path] = self._client.update(path, partial(replace, is_in_doubt=True))

    def _judge(self, held: Held) -> Held:
        entry, listed = self._server.get(held.path), self._listed.get(held.path)
        server = entry.blob.hash if entry and entry.blob else None
        version = entry.version if entry else 0
        self._verdicts[held.path], held = judge(held, listed, server, version, self._at)
        return replace(held, spelling=self._spellings.get(held.path)) if listed else held

    def _with(self, *verdicts: Verdict) -> list[str]:
        return [path for path, verdict in self._verdicts.items() if verdict in verdicts]

    def _commit_what_needs_no_upload(self) -> None:
        on_server = set(self._server_hashes().values())
        changes = pair_renames(
            [
                self._held[path].change_to(self._listed.get(path), self._at)
                for path in self._with(Verdict.EDIT, Verdict.DELETE)
                if path not in self._listed or self._listed[path] in on_server
            ]
        )
        deletes = [change.path for change in changes if change.hash is None]
        known = sum(held.base is not None for held in self._held.values())
        doubted = (
            self._last_copies(deletes)
            if is_believable(len(self._listed), len(deletes), known)
            else {*deletes}
        )
        changes = [change for change in changes if change.path not in doubted]
        for path in doubted:
            self._verdicts[path] = Verdict.OFFER
            self._client.update(path, partial(replace, announced_at=None))

        if not (written := self._with(Verdict.EDIT, Verdict.DELETE, Verdict.CONFLICT)):
            return
        caller = self._client.caller
        try:
            caller.require_write()
            self._core.quotas.require_write(caller.project.workspace)
        except Refusal as refusal:
            # The client keeps its changes, and still gets everyone else's.
            for path in written:
                self._verdicts[path] = Verdict.NOTHING
                self._refusals.append(Refusal(refusal.code, f"{path} cannot sync. {refusal}", path=path))
            return
        if changes:
            before = self._version
            self._refusals += refusals_among(self._client.commit(changes, Intake(0)))
            for change in changes:
                self._verdicts[change.path] = Verdict.NOTHING
            self._read_server()
            self._version = before

    def _last_copies(self, deletes: list[str]) -> set[str]:
        """Those whose content the client still has, but only in a file that is about to be replaced."""
        if not deletes:
            return set()
        server = self._server_hashes()
        staying = {server[path] for path in server.keys() - deletes}
        doomed = {self._listed.get(path) for path in self._with(Verdict.OFFER)} - staying
        return {path for path in deletes if self._held[path].base in doomed}

    def _respond(self) -> None:
        uploads = defaultdict(list)
        for path in self._with(Verdict.EDIT, Verdict.CONFLICT):
            uploads[self._listed[path]].append(path)
        for hash, paths in uploads.items():
            self._client.announce(hash, paths)

        hashes = self._server_hashes()
        conflicts = self._with(Verdict.CONFLICT)
        now = timestamp(self._core.now_ms())
        self._client.send(
            live.SyncResponse(
                root_hash(hashes),
                list(dict.fromkeys(hashes[path] for path in self._with(Verdict.OFFER) if path in hashes)),
                list(uploads),
                [self._spellings.get(path, path) for path in conflicts],
                now,
                message_id=self._request.message_id,
            )
        )
        for path in conflicts:
            time = self._request.timestamp or now
            self._client.tell_conflict(self._held[path], self._server[path], self._listed[path], time)
        for refusal in self._refusals:
            self._client.send(live.Error.of(refusal, self._request.message_id))
