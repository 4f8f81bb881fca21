"""A workspace's REST routes."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import quote

from syncline.client.api import Api
from syncline.client.http import call
from syncline.client.tokens import find_token
from syncline.model.errors import SynclineError
from syncline.wire.accounts import User
from syncline.wire.project import (
    CreatedProject,
    ListedProject,
    ProjectPage,
    ProjectSettings,
    ProjectUrl,
    server_of,
)


class Workspace(NamedTuple):
    server: str
    slug: str
    token: str
    say: Callable[[str], None]

    @classmethod
    def at(cls, address: str, say: Callable[[str], None], token: str | None = None) -> "Workspace":
        """The token's workspace on the server at `address`."""
        server = server_of(address)
        if (token := token or find_token(server)) is None:
            raise SynclineError(
                f"There is no token for {server}. Run `syncline login {server}`, or set SYNCLINE_TOKEN."
            )
        named = os.environ.get("SYNCLINE_WORKSPACE")  # for an OIDC identity that several know
        query = f"?workspace={quote(named, errors='replace')}" if named else ""
        return cls(
            server, call("GET", f"{server}/api/v1/auth/me{query}", token, None, User).workspace, token, say
        )

    def url_of(self, project: str) -> ProjectUrl:
        return ProjectUrl(self.server, self.slug, project)

    def routes(self, name: str) -> Api:
        """Those under `name`, which stands where a project's id would."""
        api = Api(self.url_of(name), self.say)
        api.token = self.token
        return api

    def create(self, settings: ProjectSettings) -> ProjectUrl:
        # Not retried, which could make two.
        return self.url_of(call("POST", self.url_of("projects").api, self.token, settings, CreatedProject).id)

    def projects(self) -> Iterator[ListedProject]:
        start: str | None = ""
        while start is not None:
            page = self.routes("projects").get("", ProjectPage, start=start or None)
            yield from page.projects
            start = page.next
