"""The HTTP API: hands each request to the browser app or to a resolver, and counts it."""

from typing import Any

from syncline.handlers.app import BrowserApp
from syncline.handlers.resolver import Resolver
from syncline.handlers.routes.groups import DEFAULT_GROUP, GROUPS, group_of
from syncline.handlers.routes.request import API
from syncline.handlers.routes.stream_names import with_stream_as_one_segment
from syncline.service.core import Core
from syncline.service.usage.figures import Figures
from syncline.wire.project import FLAT


class RestHandler:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._app = BrowserApp(core)
        # A resolver holds its request, and the embedded gateway has threads. So each request borrows one.
        self._idle: dict[str, list[Resolver]] = {group: [] for group in GROUPS}
        # One is made now, since that loads the validation which every request needs.
        self._idle[DEFAULT_GROUP].append(Resolver(core, [DEFAULT_GROUP]))

    def __call__(self, event: dict[str, Any], context: Any) -> dict[str, Any]:
        method = event["requestContext"]["http"]["method"]
        if page := self._app.reply(method, event["rawPath"], event.get("headers") or {}):
            return page
        path = with_stream_as_one_segment(method, event["rawPath"])
        group = group_of(path)
        try:
            api = self._idle[group].pop()
        except IndexError:
            api = Resolver(self._core, [group])
        try:
            reply = api.handle(event | {"rawPath": path}, context)
        finally:
            self._idle[group].append(api)
        # Only a request that was let in: a stranger must not add to a workspace's usage.
        if reply["statusCode"] < 300 and (workspace := self._workspace_of(path)):
            used = Figures(requests=1, bytes_in=_body_bytes(event), bytes_out=_body_bytes(reply))
            self._core.traffic.note(workspace, used)
            self._core.traffic.flush()
        return reply

    def _workspace_of(self, path: str) -> str | None:
        workspace, _, rest = path.removeprefix(f"{API}/").partition("/")
        second = rest.partition("/")[0]
        if workspace == FLAT:
            return project.workspace if (project := self._core.meter.project(second)) else None
        # `concepts` answers to a token of any workspace.
        return workspace if workspace != "auth" and second not in ("", "concepts") else None


def _body_bytes(message: dict[str, Any]) -> int:
    length = len(message.get("body") or "")
    return length * 3 // 4 if message.get("isBase64Encoded") else length
