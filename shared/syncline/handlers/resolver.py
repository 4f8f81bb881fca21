"""Runs a request through Powertools: routing, validation, errors as JSON, and compression."""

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

from syncline.handlers.errors import as_refusal, http_status
from syncline.handlers.routes.groups import GROUPS, routes_in
from syncline.handlers.routes.request import API
from syncline.model.errors import Code, Refusal
from syncline.service.core import Core

_COMPRESS_FROM = 256


class Resolver(APIGatewayHttpResolver):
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
            reply["body"] = base64.b64encode(zstandard.compress(reply["body"].encode(), level=1)).decode()
            reply["headers"]["Content-Encoding"], reply["isBase64Encoded"] = "zstd", True
        return reply

    def _header(self, name: str) -> str:
        return (self.current_event.headers.get(name) or "").lower()

    def _describe(self) -> Any:
        from aws_lambda_powertools.event_handler.openapi.models import HTTPBearer

        schemes: Any = {"token": HTTPBearer()}
        text = Resolver(self._core, GROUPS).get_openapi_json_schema(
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
