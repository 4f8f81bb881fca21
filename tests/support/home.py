"""An embedded server inside the test's process, with a clock that a test can move."""

import socket
import sqlite3
import time
from contextlib import ExitStack, closing
from urllib.parse import quote

from syncline.embedded.server import Server
from syncline.service.accounts.grants import Grant
from syncline.service.settings import Settings
from syncline.wire.accounts import Role
from tests.support.folders import eventually
from tests.support.simplesync import Client10
from tests.support.wire11 import Client11


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Clock:
    def __init__(self):
        self.ahead = 0

    def time(self):
        return time.time() + self.ahead

    def sleep(self, seconds):
        time.sleep(seconds)


class Home:
    def __init__(self, data, allowlist=None, port=0, **settings):
        self.data = data
        self.clock = Clock()
        self.port = port
        self._settings = Settings(**settings)
        self._clients = ExitStack()
        self.start()
        self.core.projects.create_workspace("team")
        self.project = self.core.projects.create("team", "notes", allowlist)
        self.token = self.issue()
        self.url = f"http://127.0.0.1:{self.port}"
        self.project_url = f"{self.url}/team/{self.project.id}"
        self.ws_url = f"ws://127.0.0.1:{self.port}/ws?project={self.project.id}"

    def start(self):
        self._server = Server(self.data, self._settings, self.clock)
        self.core = self._server.core
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self._server.start(listener)

    def close(self):
        self._clients.close()
        self._server.close()

    def quiet(self):
        """Wait until the feed and the worker have done all that is due."""
        with closing(sqlite3.connect(self.data / "syncline.db")) as db:
            eventually(lambda: not db.execute("SELECT 1 FROM spool WHERE due = 0").fetchall())

    def issue(self, role=Role.EDITOR, user="editor", **terms):
        return self.core.access.tokens.enrol(Grant(user, "team", role, **terms))

    def revoke(self, secret):
        """Without the review of connections that the route asks for."""
        tokens = self.core.access.tokens
        tokens.revoke(tokens.find(secret))

    def client10(self, token=None, **options):
        return self._clients.enter_context(Client10(self.ws_url, token or self.token, **options))

    def client11(self, token=None, stream="main", **options):
        ws_url = f"{self.ws_url}&stream={quote(stream)}"
        return self._clients.enter_context(Client11(self.url, ws_url, token or self.token, **options))

    def files(self, stream="main"):
        with Client11(self.url, f"{self.ws_url}&stream={quote(stream)}", self.token) as client:
            return client.files()
