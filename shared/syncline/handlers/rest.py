"""The HTTP API."""

import base64
import json
import re
from collections.abc import Iterable
from typing import Any

import msgspec
import zstandard
from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response
from aws_lambda_powertools.event_handler.exceptions import NotFoundError
from aws_lambda_powertools.event_handler.openapi.exceptions import RequestValidationError
from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2

from syncline.handlers.app import BrowserApp
from syncline.handlers.errors import as_refusal, http_status
from syncline.handlers.routes.groups import DEFAULT_GROUP, GROUPS, group_of, routes_in
from syncline.handlers.routes.request import API
from syncline.handlers.routes.stream_names import with_stream_as_one_segment
from syncline.model.errors import Code, Refusal
from syncline.service.core import Core
from syncline.service.usage.figures import Figures
from syncline.wire.project import FLAT

_COMPRESS_FROM = 256


class RestHandler:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._app = BrowserApp(core)
        # A resolver holds its request, and the embedded gateway has threads. So each request borrows one.
        self._idle: dict[str, list[_Api]] = {group: [] for group in GROUPS}
        # One is made now, since that loads the validation which every request needs.
        self._idle[DEFAULT_GROUP].append(_Api(core, [DEFAULT_GROUP]))

    def __call__(self, event: dict[str, Any], context: Any) -> dict[str, Any]:
        method = event["requestContext"]["http"]["method"]
        if page := self._app.reply(method, event["rawPath"], event.get("headers") or {}):
            return page
        path = with_stream_as_one_segment(method, event["rawPath"])
        group = group_of(path)
        try:
            api = self._idle[group].pop()
        except IndexError:
            api = _Api(self._core, [group])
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


class _Api(APIGatewayHttpResolver):
    def __init__(self, core: Core, groups: Iterable[str]) -> None:
        super().__init__(enable_validation=True)
        self._core = core
        for group in groups:
            routes_in(group)(core, self).add_routes()
        self.get(f"{API}/openapi.json", include_in_schema=False)(self._describe)
        self.exception_handler([Exception, RequestValidationError, NotFoundError])(self._error)

    def handle(self, event: dict[str, Any], context: Any) -> dict[str, Any]:
        self.current_event = APIGatewayProxyEventV2(event)  # shadows the class attribute that threads share
        self.context = {}
        reply = self.resolve(event, context)
        # Never gzip, which `kapi` offers and cannot read.
        takes_zstd = "zstd" in re.split(r"[\s,]+", self._header("accept-encoding"))
        if takes_zstd and reply["statusCode"] < 300 and len(reply["body"]) > _COMPRESS_FROM:
            reply["body"] = base64.b64encode(zstandard.compress(reply["body"].encode())).decode()
            reply["headers"]["Content-Encoding"], reply["isBase64Encoded"] = "zstd", True
        return reply

    def _header(self, name: str) -> str:
        return (self.current_event.headers.get(name) or "").lower()

    def _describe(self) -> Any:
        from aws_lambda_powertools.event_handler.openapi.models import HTTPBearer

        schemes: Any = {"token": HTTPBearer()}
        text = _Api(self._core, GROUPS).get_openapi_json_schema(
            title="Syncline", version="1", security_schemes=schemes, security=[{"token": []}]
        )
        return Response(200, "application/json", text)

    def _error(self, error: Exception) -> Response[str]:
        if isinstance(error, NotFoundError):
            error = Refusal(Code.NOT_FOUND, "There is no such route.")
        elif isinstance(error, RequestValidationError):
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()[:5])
            error = Refusal(Code.BAD_REQUEST, " ".join(faults))
        elif self.current_event.body and isinstance(
            error, UnicodeError | RecursionError | NotImplementedError
        ):
            # What Powertools raises for a body that it cannot parse.
            error = Refusal(
                Code.BAD_REQUEST, "The body must be JSON in valid Unicode, sent as application/json."
            )
        reference = self.current_event.request_context.request_id
        refusal = as_refusal(error, reference)
        body = {"error": refusal.code, "message": str(refusal), "reference": reference}
        details = {} if refusal.details is None else {"details": msgspec.to_builtins(refusal.details)}
        return Response(http_status(refusal), "application/json", json.dumps(body | details))
