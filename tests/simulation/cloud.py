"""AWS in memory, as unkind as it may be, with the real handlers on it."""

import json
from collections import defaultdict
from contextlib import contextmanager, suppress
from functools import partial

from syncline.embedded.events import queue_event, stream_event, stream_image, websocket_event
from syncline.handlers.feed import FeedHandler
from syncline.handlers.live import LiveHandler
from syncline.handlers.worker import WorkerHandler
from syncline.service.accounts.grants import Grant
from syncline.service.core import Core
from syncline.service.settings import Settings
from syncline.store.log import LOG_PARTITIONS
from syncline.store.ports import ABSENT, Ports, Row
from syncline.wire.accounts import Role
from syncline.wire.live import FRAME_BYTES
from tests.simulation.fate import Died

_SETTINGS = Settings(sync_requests_per_minute=10**6)


class StorageFailed(Exception):
    pass


class Table:
    def __init__(self, on_commit):
        self._rows, self._on_commit = defaultdict(dict), on_commit

    def get(self, partition, key):
        return self._rows[partition].get(key)

    def put(self, row, *, if_revision=None):
        old = self.get(row.partition, row.key)
        if if_revision not in (None, old.revision if old else ABSENT):
            return False
        self._rows[row.partition][row.key] = row
        if row.partition.startswith(LOG_PARTITIONS):
            self._on_commit(row)
        return True

    def query(self, partition, *, start="", limit=None):
        return [row for key, row in sorted(self._rows[partition].items()) if key >= start][:limit]

    def last(self, partition):
        return next(reversed(self.query(partition)), None)

    def delete(self, partition, key):
        self._rows[partition].pop(key, None)

    def count(self, partition, key, *, expires, by=1):
        old = self.get(partition, key)
        self.put(Row(partition, key, b"", total := by + (old.revision if old else 0), expires))
        return total


class Blobs(dict):
    def put(self, key, data):
        self[key] = data

    def get(self, key, span=None):
        return self[key][slice(*span or [None])] if key in self else None

    def download_url(self, key):
        return key

    def upload_url(self, key, size, hash):
        return key, {}


class Sockets(dict):
    """Each connection's inbox."""

    max_bytes = FRAME_BYTES

    def post(self, connection, message):
        assert len(message) <= FRAME_BYTES
        return connection in self and not self[connection].append(message)

    def close(self, connection):
        self.pop(connection, None)


class Function:
    """One warm Lambda. It can die, or see storage fail, before or after each call takes effect."""

    def __init__(self, cloud):
        self._fate, self.is_dead = cloud.fate, False
        ports = (_Unreliable(port, self._call) for port in (cloud.table, cloud.blobs, cloud, cloud.sockets))
        self.core = Core(Ports(*ports, cloud.fate), _SETTINGS)
        self.live, self.feed, self.worker = (
            LiveHandler(self.core),
            FeedHandler(self.core),
            WorkerHandler(self.core),
        )

    def _call(self, method, *arguments, **options):
        self._step()
        result = method(*arguments, **options)
        if method.__name__ == "put" and self._fate.strikes("put repeated", 0.01):
            self._fate.interleave(0.5)
            result = method(*arguments, **options)  # as an SDK does when the answer is lost
        self._step()
        return result

    def _step(self):
        if self.is_dead or self._fate.strikes("handler dies", 0.002):
            self.is_dead = True
            raise Died
        if self._fate.strikes("storage fails", 0.002):
            raise StorageFailed
        self._fate.interleave(0.01)


class _Unreliable:
    def __init__(self, port, call):
        self._port, self._call = port, call

    def __getattr__(self, name):
        found = getattr(self._port, name)
        return partial(self._call, found) if callable(found) else found


class Cloud:
    """As an actor, it delivers one of the stream records, jobs and stray messages that wait."""

    def __init__(self, fate):
        self.fate = fate
        self.table, self.blobs, self.sockets = Table(self._record), Blobs(), Sockets()
        self.waiting, self._idle, self._connections = [], [], 0
        core = self.reliable_core()
        core.projects.create_workspace("team")
        self.project = core.projects.create("team", "notes")
        self.token = core.access.tokens.enrol(Grant("owner", "team", Role.OWNER))

    def reliable_core(self):
        return Core(Ports(self.table, self.blobs, self, self.sockets, self.fate), _SETTINGS)

    @contextmanager
    def function(self):
        """If it dies or fails, the block just ends."""
        is_cold = not self._idle or self.fate.strikes("cold start", 0.02)
        function = Function(self) if is_cold else self._idle.pop(self.fate.chance.randrange(len(self._idle)))
        try:
            with suppress(Died, StorageFailed), self.fate.as_actor(function):
                yield function
        finally:
            self._idle += [function] * (not function.is_dead)

    def connect(self):
        """None if it failed."""
        self._connections += 1
        connection = f"c{self._connections}"
        request = {
            "headers": {"authorization": f"Bearer {self.token}"},
            "queryStringParameters": {"project": self.project.id},
        }
        with self.function() as function:
            if function.live(websocket_event("CONNECT", connection, 0, **request), None)["statusCode"] == 200:
                self.sockets[connection] = []
        return connection if connection in self.sockets else None

    def disconnect(self, connection):
        self.sockets.close(connection)
        if not self.fate.strikes("no $disconnect", 0.3):
            self.waiting.append(partial(self._live, websocket_event("DISCONNECT", connection, 0)))

    def message(self, connection, text):
        event = websocket_event("MESSAGE", connection, int(self.fate.time() * 1000), body=text)
        if self.fate.strikes("message repeated", 0.04):
            self.waiting.append(partial(self._live, event))
        if self.fate.strikes("message late", 0.03):
            self.waiting.append(partial(self._live, event))
        elif not self.fate.strikes("message dropped", 0.02):
            self._live(event)

    def send(self, body, *, delay=0):
        """The queue port."""
        self.fate.note("job", json.loads(body)["type"])
        self._deliver_later("job", lambda function: function.worker(queue_event(0, body), None))

    def act(self):
        for _ in range(self.fate.chance.randint(1, 4)):
            if self.waiting:
                self.waiting.pop(self.fate.chance.randrange(len(self.waiting)))()

    def drain(self):
        while self.waiting:
            self.act()

    def _live(self, event):
        self.fate.note("handle", event["requestContext"]["connectionId"], event.get("body", "")[:2000])
        with self.function() as function:
            function.live(event, None)

    def _record(self, row):
        self.fate.note("commit", row.key)
        self._deliver_later(
            "record", lambda function: function.feed(stream_event(0, stream_image(row)), None)
        )

    def _deliver_later(self, kind, handle):
        def attempt():
            failures = True
            self.fate.note("deliver", kind)
            with self.function() as function:
                failures = handle(function)["batchItemFailures"]
            self.fate.require(self.fate.storminess or not failures, "no fault of its own", kind)
            if failures or self.fate.strikes(f"{kind} repeated", 0.1):
                self.waiting.append(attempt)

        if not self.fate.strikes(f"{kind} dropped", 0.05):
            self.waiting.append(attempt)
