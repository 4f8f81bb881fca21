"""Ways in: invitations, the device flow, and anonymous projects."""

import ipaddress
from urllib.parse import parse_qs, urlsplit

from syncline.handlers.routes.request import API, Routes
from syncline.model.errors import Code, Refusal
from syncline.service.accounts.device_flow import DeviceFlow
from syncline.service.accounts.holder import member_grant
from syncline.service.accounts.tokens import token_id
from syncline.service.accounts.unclaimed import Unclaimed
from syncline.wire import accounts as wire
from syncline.wire.project import FLAT, ProjectSettings

_AUTH = f"{API}/auth"


class LoginRoutes(Routes):
    def add_routes(self) -> None:
        app = self.app
        app.post(f"{_AUTH}/join", summary="Trade a single-use code for a token")(self.join)
        app.get(f"{_AUTH}/me", summary="The token's user and rights")(self.me)
        app.post(f"{_AUTH}/device/start", summary="Begin a device's login")(self.start)
        app.post(f"{_AUTH}/device/approve", summary="Sign a device in as yourself")(self.approve)
        app.post(f"{_AUTH}/device/poll", summary="Finish the login; a form with device_code")(self.poll)
        app.post(f"{_AUTH}/refresh", summary="A new access token")(self.refresh)
        app.post(f"{API}/{FLAT}/anonymous", summary="Create a project with no account", status_code=201)(
            self.anonymous
        )
        app.post(f"{API}/{FLAT}/claim", summary="Move an anonymous project into your workspace")(self.claim)

    def join(self, request: wire.JoinRequest) -> wire.JoinReply:
        return wire.JoinReply(self.core.access.tokens.join(request.code, self.device()))

    def me(self, workspace: str | None = None) -> wire.User:
        grant = self.core.access.grant(credential := self.credential(), workspace)
        rights = grant.workspace, grant.role, list(grant.languages), grant.project
        return wire.User(grant.user, grant.user, *rights, token_id(credential.hash))

    def start(self) -> wire.DeviceCode:
        return DeviceFlow(self.core).start(self.server_url(), self.device())

    def approve(self, request: wire.Approval, workspace: str | None = None) -> dict[str, str]:
        grant = member_grant(self.core, credential := self.credential(), workspace)
        return {
            "device": DeviceFlow(self.core).approve(request.user_code, credential, grant, deny=request.deny)
        }

    def poll(self) -> wire.Login:
        form = parse_qs(self.body().decode())
        return DeviceFlow(self.core).poll(form.get("device_code", [""])[0])

    def refresh(self, request: wire.Refresh) -> wire.Login:
        return DeviceFlow(self.core).refresh(request.refresh_token)

    def anonymous(self, request: ProjectSettings) -> wire.UnclaimedProject:
        allowed = self.core.settings.anonymous_projects
        if not (self._is_from_this_machine() if allowed is None else allowed):
            raise Refusal(Code.FORBIDDEN, "This server makes no anonymous projects. Run: syncline login URL")
        return Unclaimed(self.core).create(request)

    def claim(self, request: wire.Claim, workspace: str | None = None) -> wire.ClaimedProject:
        grant = self.core.access.check_workspace(
            self.credential(), workspace, wire.Role.EDITOR, "claim a project"
        )
        return wire.ClaimedProject(
            Unclaimed(self.core).claim(request.claim_token, grant.workspace).id, grant.workspace
        )

    def _is_from_this_machine(self) -> bool:
        """Not through a proxy, nor from a web page whose name was pointed at this machine."""
        proxied = any(
            map(self.header, ("forwarded", "x-forwarded-for", "x-forwarded-proto", "x-real-ip", "origin"))
        )
        try:
            host = urlsplit(self.server_url()).hostname or ""
            return not proxied and (host == "localhost" or ipaddress.ip_address(host).is_loopback)
        except ValueError:
            return False
