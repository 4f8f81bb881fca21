"""The watcher: keeps a folder in sync until it is stopped, through outages and unplugged drives."""

import queue
import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from syncline.client.connection import Connection, Notice
from syncline.client.folder import errands
from syncline.client.folder.engine import Engine
from syncline.client.folder.events import file_events
from syncline.client.folder.events.source import Trouble
from syncline.client.folder.linking import FolderMissing
from syncline.client.folder.remote import Reporter
from syncline.client.folder.rules import BadRules, read_rules
from syncline.client.folder.scan import EVERYTHING
from syncline.client.folder.session import (
    LONGEST_BACKOFF_SECONDS,
    backoff,
    connected,
    open_engine,
    sync_fully,
)
from syncline.client.folder.status import NotSyncing, ask_about, describe, not_syncing
from syncline.client.http import Offline
from syncline.wire import live

HEAD_SECONDS = 300  # a lost last notice leaves no gap, so ask now and then
RESCAN_SECONDS = 120  # some changes make no event, such as those on a network share

_BLIND_RESCAN_SECONDS = 3
_PRESENCE_SECONDS = 2
_ERRAND_ROUNDS = 5  # a folder that never rests must not keep a command waiting
_BURST = 1000  # after this many events at once, the system's queue may have overflowed
_PASSES_AT_ONCE, _PASSES_PER_SECOND = 200, 20  # keeps a script that never stops saving within the rate limit


def watch(root: Path, token: str, reporter: Reporter) -> NoReturn:
    """Ends only by raising: the token was refused, or another watcher has the folder."""
    told, failures = None, 0
    while True:
        began = time.monotonic()
        try:
            read_rules(root)
            with open_engine(root, reporter) as engine:
                _Watcher(engine, token, reporter).run(root)
        except (FolderMissing, BadRules, OSError, sqlite3.OperationalError) as error:
            # Starting again from the saved state is what a restart does, and is always safe.
            if time.monotonic() - began > LONGEST_BACKOFF_SECONDS:
                told, failures = None, 0
            is_explained = isinstance(error, FolderMissing | BadRules)
            if str(error) != told:
                told = str(error)
                advice = f"Cannot work in {root}: {told}. Check its disk; syncing resumes by itself."
                reporter.say(f"Paused. {told if is_explained else advice}")
            # Those two are found before connecting, so trying often costs nothing.
            failures = 0 if is_explained else failures + 1
            time.sleep(backoff(failures))


class _Watcher:
    def __init__(self, engine: Engine, token: str, reporter: Reporter) -> None:
        self._engine = engine
        self._state = engine.replica.state
        self._token = token
        self._reporter = reporter
        self._inbox: queue.SimpleQueue[set[str] | Trouble | Notice] = queue.SimpleQueue()
        self._failures = 0
        self._next_rescan = 0.0
        self._paced_until = 0.0
        self._reported: set[NotSyncing] = set()
        self._problem_count = (-1, -1)
        self._has_asked = False
        self._is_online = False
        self._has_synced = False
        self._is_blind = False

    def run(self, root: Path) -> None:
        self._state.link.offline = self._state.link.degraded = None
        with file_events(root, self._inbox.put):
            while True:
                began = time.monotonic()
                try:
                    with connected(self._engine, self._token, self._inbox.put) as connection:
                        self._follow(connection)
                except Offline as error:
                    # API Gateway ends every connection after two hours. That is not worth a word or a wait.
                    if not self._is_online or time.monotonic() - began < 1:
                        self._wait_offline(error)
                    self._is_online = False

    def _follow(self, connection: Connection) -> None:
        self._look({EVERYTHING})
        self._engine.pull(connection, subscribe=True)
        self._engine.settle(connection)
        self._say_online()
        next_head = time.monotonic() + HEAD_SECONDS
        while connection.is_open:
            # Before waiting: an errand from before this connection has no event left to wake us.
            if errands.waiting(self._engine.replica.folder.root):
                sync_fully(self._engine, connection, range(_ERRAND_ROUNDS))
            self._report_problems()
            self._report_hold()
            names, notices = self._wait(min(next_head, self._next_rescan, self._engine.next_look()))
            self._engine.replica.folder.require_present()
            self._look(names)
            self._engine.hear(connection, notices)
            if time.monotonic() >= next_head:
                self._engine.pull(connection)
                next_head = time.monotonic() + HEAD_SECONDS
            self._engine.settle(connection)
        raise Offline("The connection was lost.")

    def _wait(self, until: float) -> tuple[set[str], list[live.Changes | live.Head]]:
        names: set[str] = set()
        notices = []
        with suppress(queue.Empty):
            item = self._next_item(until)
            self._keep_pace()
            while True:
                if isinstance(item, set):
                    # An errand only has to wake us.
                    names.update(name for name in item if not name.startswith(errands.ERRANDS))
                elif isinstance(item, Trouble):
                    self._degrade(item)
                elif item:
                    notices.append(item)
                item = self._inbox.get_nowait()
        return names, notices

    def _next_item(self, until: float) -> set[str] | Trouble | Notice:
        """Raises `queue.Empty` at `until`. Meanwhile it looks out for the folder's drive leaving."""
        # With no events, the caller has to look for errands now and then.
        while not self._is_blind and until - time.monotonic() > _PRESENCE_SECONDS:
            with suppress(queue.Empty):
                return self._inbox.get(timeout=_PRESENCE_SECONDS)
            self._engine.replica.folder.require_present()
        return self._inbox.get(timeout=min(max(until - time.monotonic(), 0), _PRESENCE_SECONDS))

    def _keep_pace(self) -> None:
        now = time.monotonic()
        self._paced_until = max(self._paced_until, now - _PASSES_AT_ONCE / _PASSES_PER_SECOND)
        self._paced_until += 1 / _PASSES_PER_SECOND
        if self._paced_until > now:
            time.sleep(self._paced_until - now)

    def _look(self, names: set[str]) -> None:
        began, cpu = time.monotonic(), time.thread_time()
        if began >= self._next_rescan or EVERYTHING in names:
            self._engine.look([EVERYTHING])
            # A large folder is rescanned less often, so that the share of CPU stays small.
            if self._is_blind:
                self._next_rescan = began + max(_BLIND_RESCAN_SECONDS, 50 * (time.monotonic() - began))
            else:
                self._next_rescan = began + max(RESCAN_SECONDS, 2000 * (time.thread_time() - cpu))
            return
        self._engine.look(names)
        if len(names) >= _BURST:
            self._next_rescan = min(self._next_rescan, time.monotonic() + 1)

    def _degrade(self, trouble: Trouble) -> None:
        if not self._is_blind and (trouble.lasts or not self._state.link.degraded):
            self._state.link.degraded = (
                f"Watching is degraded, so changes are found by rescanning: {trouble.cause}. "
                f"{trouble.remedy}, and then restart syncline."
            )
            self._reporter.say(self._state.link.degraded)
            self._is_blind, self._next_rescan = trouble.lasts, 0

    def _wait_offline(self, error: Offline) -> None:
        if self._state.link.offline is None:
            self._reporter.say(f"Offline; changes will be sent later. {error}")
        self._state.link.offline = str(error)
        self._state.save()
        until = time.monotonic() + backoff(self._failures)
        self._failures += 1
        root = self._engine.replica.folder.root
        known = errands.waiting(root).keys()
        while time.monotonic() < until and errands.waiting(root).keys() <= known:
            self._wait(until)  # and drop it: a new connection begins with a full scan and a pull
            self._engine.replica.folder.require_present()
            self._engine.look()

    def _say_online(self) -> None:
        if not self._has_synced:
            self._reporter.say(f"Watching {self._engine.replica.disk.root}")
        elif self._state.link.offline:
            self._reporter.say("Online again")
        self._has_synced = self._is_online = True
        self._failures, self._state.link.offline = 0, None
        self._state.save()

    def _report_hold(self) -> None:
        held = self._state.link.deletes.held
        if held and not self._has_asked:
            for line in ask_about(len(held), str(self._engine.replica.folder.root)):
                self._reporter.say(line)
        self._has_asked = bool(held)

    def _report_problems(self) -> None:
        local = self._engine.replica.local
        if (count := (len(local.problems), len(self._state.link.setbacks))) != self._problem_count:
            current = not_syncing(local, self._state)
            for line in describe([item for item in current if item not in self._reported]):
                self._reporter.say(line)
            self._problem_count, self._reported = count, set(current)
