"""What every route starts from: the request in hand, and who sent it."""

import base64
from abc import ABC, abstractmethod
from dataclasses import replace
from urllib.parse import unquote

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response

from syncline.handlers.addresses import server_url
from syncline.handlers.credentials import bearer
from syncline.model.errors import Code, Refusal
from syncline.model.paths import device_label
from syncline.service.accounts.grants import Caller, Credential, Grant
from syncline.service.accounts.unclaimed import Unclaimed
from syncline.service.core import Core
from syncline.service.projects import Project
from syncline.wire.accounts import Role
from syncline.wire.project import DEVICE_HEADER, FLAT

API = "/api/v1"
WORKSPACE = f"{API}/<workspace>"
PROJECT = f"{WORKSPACE}/<project>"


class Routes(ABC):
    def __init__(self, core: Core, app: APIGatewayHttpResolver) -> None:
        self.core = core
        self.app = app

    @abstractmethod
    def add_routes(self) -> None: ...

    def header(self, name: str) -> str:
        return self.app.current_event.headers.get(name) or ""

    def body(self) -> bytes:
        event = self.app.current_event
        return base64.b64decode(event.body or "") if event.is_base64_encoded else (event.body or "").encode()

    def server_url(self) -> str:
        return server_url(self.core.settings, self.app.current_event.headers)

    def device(self) -> str:
        return device_label(unquote(self.header(DEVICE_HEADER)) or "REST")

    def credential(self) -> Credential:
        return self.core.access.identify(bearer(self.app.current_event.headers))

    def member(self, workspace: str, role: Role, action: str) -> Grant:
        return self.core.access.check_workspace(self.credential(), workspace, role, action)

    def caller(self, workspace: str, project: str) -> Caller:
        caller = self.core.access.check(self.credential(), project)
        if workspace not in (FLAT, caller.project.workspace):
            raise Refusal(Code.NOT_FOUND, f"The project is in the workspace {caller.project.workspace}.")
        if caller.project.workspace == FLAT and self.app.current_event.http_method != "GET":
            Unclaimed(self.core).spend(caller.project, len(self.body()))
        return replace(caller, device=self.device())

    def owned(self, workspace: str, project: str, verb: str) -> Project:
        caller = self.caller(workspace, project)
        caller.grant.require(Role.OWNER, f"{verb} a project")
        return caller.project

    def encoded(self, json: bytes) -> Response[str]:
        """JSON that is ready, and too large to be worth validating again."""
        return Response(200, "application/json", json.decode())
