"""Makes a folder and a stream agree. It has no thread or timer: its caller says when to look."""

import math
import time
from collections.abc import Iterable

from msgspec import Struct

from syncline.client.folder.apply import Applier
from syncline.client.folder.plan import Plan
from syncline.client.folder.problems import Problem
from syncline.client.folder.receive import Round
from syncline.client.folder.remote import Remote, Reporter
from syncline.client.folder.replica import Replica
from syncline.client.folder.send import Sender
from syncline.client.folder.state import Batch
from syncline.model.hashes import cursor_version
from syncline.wire import live

_NAMED_UP_TO = 3


class Tally(Struct):
    sent: int = 0
    received: int = 0
    conflicts: int = 0


class Engine:
    def __init__(self, replica: Replica, device_name: str, reporter: Reporter) -> None:
        self.replica = replica
        self.tally = Tally()
        self._state = replica.state
        self._device_name = device_name
        self._reporter = reporter
        self._sender = Sender(replica, device_name)
        self._applier = Applier(replica.disk)
        self._applier.finish(path for path, it in self._state.tracked.items() if it.remote != it.base)
        self._at_hand: list[bytes] = []

    def look(self, names: Iterable[str] = ()) -> None:
        """Scan what has changed on disk, and whatever is due for another look."""
        now = self.replica.now()
        if names := [*names, *self.replica.agenda.take_due(now), *self._rescue(now)]:
            self.replica.scan(names)

    def next_look(self) -> float:
        times = (self.replica.agenda.next_rescan(), self._applier.next_check())
        return min((time for time in times if time is not None), default=math.inf)

    def pull(self, remote: Remote, *, subscribe: bool = False) -> None:
        # After a stop in mid-download, some files already hold the version that we last heard of.
        self.replica.plan()
        # The batch in flight next: until it is answered, our own changes would look like another's.
        if self._state.batch:
            self._send(remote, self._state.batch)
        self._absorb(remote.request(live.Pull(self._state.link.cursor, subscribe), live.Changes))

    def hear(self, remote: Remote, notices: list[live.Changes | live.Head]) -> None:
        """Notices can be late, repeated or out of order, and some never come."""
        for notice in sorted(notices, key=lambda notice: cursor_version(notice.cursor)):
            cursor = self._state.link.cursor
            if isinstance(notice, live.Changes) and notice.since == cursor:
                self._absorb(notice)
            elif notice.cursor != cursor and cursor_version(notice.cursor) >= cursor_version(cursor):
                self.pull(remote)

    def settle(self, remote: Remote) -> bool:
        """Do all that can be done now. False if some paths are in flux and need a later look."""
        while True:
            if self._state.batch:
                self._send(remote, self._state.batch)
            plan = self.replica.plan()
            if plan.changes:
                self._reporter.progress("Sending", len(plan.changes))
                self._sender.prepare(plan.changes)
            elif plan.writes or plan.removals:
                self._reporter.progress("Receiving", len(plan.writes) + len(plan.removals))
                self._receive(remote, plan)
            else:
                break
        self._at_hand.clear()
        self.replica.sealer.clear()
        self._state.link.setbacks = self.replica.agenda.problems()
        self._state.save()
        return not (plan.postponed or self.replica.are_rules_in_flux)

    def check_displaced(self) -> list[str]:
        """Check the displaced files now; the next run checks them again. Returns the copies made."""
        return self._rescue(self.replica.now(), early=True)

    def _send(self, remote: Remote, batch: Batch) -> None:
        if (reply := self._sender.send(remote, batch)) is None:
            self.pull(remote)
            return
        self._absorb(reply.changes)
        refused = {outcome.path for outcome in reply.outcomes if outcome.result == "refused"}
        sent = [change.path for change in batch.push.changes if change.path not in refused]
        self.tally.sent += len(sent)
        self._announce("Sent", sent)
        for outcome in reply.outcomes:
            if outcome.result == "merged":
                self._reporter.say(f"Merged {outcome.now_at}")
            elif outcome.result == "kept":
                self._reporter.say(f"Kept {outcome.path}: it was deleted here, but edited elsewhere")

    def _receive(self, remote: Remote, plan: Plan) -> None:
        round = Round(self.replica, self._applier, plan)
        round.run(remote, self._at_hand)
        self._state.save()
        self.tally.received += len(round.done)
        self._announce("Received", round.done)
        if round.unavailable:
            cursor = self._state.link.cursor
            self.pull(remote)
            if self._state.link.cursor == cursor:
                for path in round.unavailable:
                    self.replica.set_back(path, Problem("the server did not deliver it", is_failure=True))

    def _absorb(self, changes: live.Changes) -> None:
        if changes.reset:
            self._reporter.say("The server's history is not the one this folder knew. Sending what it lacks.")
        for file in changes.files:
            if file.conflict_of and file.path not in self.replica.local.files:
                self._tell_conflict(file.conflict_of, file.path)
        if changes.cursor != self._state.link.cursor or changes.message_id:
            self._state.link.last_contact = int(time.time())
        if changes.cursor != self._state.link.cursor:
            self._sender.retry_forbidden()
        self.replica.absorb(changes)
        self._at_hand.append(changes.pack)

    def _rescue(self, now: float, *, early: bool = False) -> list[str]:
        date = time.strftime("%Y-%m-%d", time.gmtime())
        copies = self._applier.check_displaced(now, self._device_name, date, early=early)
        for copy in copies:
            self._tell_conflict("a file that was saved while it was being replaced", copy)
        return copies

    def _tell_conflict(self, path: str, copy: str) -> None:
        self.tally.conflicts += 1
        self._reporter.say(f"Conflict in {path}: the other version is {copy}")

    def _announce(self, verb: str, paths: list[str]) -> None:
        if paths:
            self._reporter.say(
                f"{verb} {', '.join(paths) if len(paths) <= _NAMED_UP_TO else f'{len(paths)} changes'}"
            )
