"""A device with the real folder engine, on a socket that loses and reorders."""

from syncline.client.connection import Connection
from syncline.client.folder.disk import Disk
from syncline.client.folder.engine import Engine
from syncline.client.folder.linking import OpenFolder
from syncline.client.folder.replica import Replica
from syncline.client.folder.scan import EVERYTHING
from syncline.client.folder.state import Link, State
from syncline.client.http import Offline
from syncline.model.errors import Refusal
from syncline.wire import live
from syncline.wire.project import ProjectInfo
from tests.simulation.disk import Folder
from tests.simulation.fate import Died


class Socket(Connection):
    def __init__(self, watcher, cloud):
        self._watcher, self._cloud, self._server = watcher, cloud, ""
        self.id, self.notices = cloud.connect(), []
        if self.id is None:
            raise Offline

    def take(self, message_id=""):
        """Sort the inbox. Returns the reply to `message_id`, if it has come."""
        if self.id not in self._cloud.sockets:
            raise Offline
        inbox, reply = self._cloud.sockets[self.id], None
        while inbox and reply is None:
            message = live.decode_reply(inbox.pop(0))
            if isinstance(message, live.Pushed):
                self._watcher.ledger.acknowledged.add(message.changes.cursor)
            if self._cloud.fate.strikes("post dropped", 0.03):
                continue
            if message.message_id == message_id:
                reply = message
            elif message.message_id is None:
                self.notices.append(message)
        return reply

    def _exchange(self, message):
        self._watcher.step()
        self._cloud.message(self.id, live.encode(message).decode())
        for _ in range(6 if self._cloud.fate.storminess else 10**4):
            if reply := self.take(message.message_id):
                self._cloud.fate.note("reply", live.encode(reply)[:2000])
                self._watcher.step()
                return reply
            self._cloud.act()
        raise Offline


class Watcher:
    speaks_10 = False

    def __init__(self, name, root, cloud, ledger):
        self.name, self.ledger, self._cloud, self._fate = name, ledger, cloud, cloud.fate
        (root / ".syncline").mkdir(parents=True)
        self.folder = Folder(root, cloud.fate)
        self.files, self.engine, self.socket = self.folder.files, None, None
        self._events, self._is_dead, self._offline_until = set(), False, 0

    def save(self, path, content):
        self.folder.save(path, content)
        if not self._fate.strikes("file event dropped", 0.1):
            self._events.add(path)

    def step(self):
        """Called between any two things that the engine does to the disk or the network."""
        if self._is_dead or self._fate.strikes("device dies", 0.006):
            self._is_dead = True
            raise Died
        self._fate.interleave(0.04)

    def act(self):
        if self._fate.strikes("goes offline", 0.05):
            self._hang_up()
            self._offline_until = self._fate.now + self._fate.chance.uniform(1, 15)
        if self._fate.now < self._offline_until and self._fate.storminess:
            return
        self._fate.note(self.name, "runs")
        try:
            self._run(is_thorough=self._fate.chance.random() < 0.3 or not self._fate.storminess)
        except (Offline, Refusal) as error:
            self._fate.require(
                isinstance(error, Offline) or error.code.retryable, "no fault of its own", error
            )
            self._hang_up()
        except Died:
            self.stop()
            if self._fate.strikes("power cut", 0.5):
                self.folder.lose_power()

    def stop(self):
        self._hang_up()
        if self.engine:
            self.engine.replica.state.close()
        self.engine, self._is_dead = None, False

    def say(self, line):
        self._fate.note(self.name, "says", line)

    def progress(self, *_):
        pass

    def _run(self, is_thorough):
        """One turn of the watcher's loop."""
        engine = self.engine = self.engine or self._start()
        began, is_new = self.ledger.tick(), self.socket is None
        events, self._events = self._events, set()
        socket = self.socket = self.socket or Socket(self, self._cloud)
        engine.look([EVERYTHING] if is_new or is_thorough else sorted(events))
        socket.take()
        notices, socket.notices = socket.notices, []
        engine.hear(socket, notices)
        if is_new or is_thorough:
            engine.pull(socket, subscribe=is_new)
        is_settled = engine.settle(socket) and not engine.replica.agenda.unsettled
        if is_settled and (is_new or is_thorough):
            self.ledger.synced(self, began)

    def _start(self):
        root, project = self.folder.root, self._cloud.project
        info = ProjectInfo(project.id, "", "", "en", [], "", list(project.patterns), 2**20, can_write=True)
        state = State(root, Link("", info))
        try:
            return Engine(Replica(OpenFolder(root, state), Disk(root), self._fate.time), self.name, self)
        except Died:
            state.close()
            raise

    def _hang_up(self):
        if self.socket:
            self._cloud.disconnect(self.socket.id)
        self.socket = None
