"""Signing a device in with a code that someone who is signed in approves (RFC 8628)."""

import re
import secrets

from msgspec.structs import replace

from syncline.model.errors import Code, Refusal
from syncline.service.accounts.grants import Credential, Grant, secret_hash
from syncline.service.core import Core
from syncline.store.documents import Documents, SingleUse
from syncline.wire.accounts import DEVICE_LINK, DeviceCode, Login

_SECONDS = 900
_POLL_SECONDS = 2
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # they spell no word, and none looks like another


class _Request(SingleUse, frozen=True):
    device_hash: str
    device: str
    expires: int
    approver: Credential | None = None
    workspace: str = ""
    is_denied: bool = False


class DeviceFlow:
    def __init__(self, core: Core) -> None:
        self._access, self._clock = core.access, core.ports.clock
        self._requests = Documents(core.ports.table, "device-codes", _Request)

    def start(self, server: str, device: str) -> DeviceCode:
        expires = int(self._clock.time()) + _SECONDS
        while True:
            code = "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(2))
            device_code = f"{code}_{secrets.token_hex(32)}"
            if self._requests.create(
                _key(code), _Request(secret_hash(device_code), device, expires), expires=expires
            ):
                link = f"{server}{DEVICE_LINK}"
                return DeviceCode(device_code, code, link, link + code, _SECONDS, _POLL_SECONDS)

    def approve(self, code: str, approver: Credential, grant: Grant, *, deny: bool) -> str:
        """The device is signed in as the approver, with their rights. Returns its name."""
        if request := self._open(code):
            answered = replace(request, approver=approver, workspace=grant.workspace, is_denied=deny)
            held = self._requests.update(
                _key(code), request, lambda it: it if it.approver else answered, expires=request.expires
            )
            if held == answered:
                return request.device
        raise Refusal(
            Code.NOT_FOUND, "No device is waiting with that code. Check it, or start the login again."
        )

    def poll(self, device_code: str) -> Login:
        code = device_code.partition("_")[0]
        request = self._open(code)
        if request and request.device_hash == secret_hash(device_code):
            if request.approver is None:
                raise Refusal(Code.AUTHORIZATION_PENDING, "Nobody has approved the code yet.")
            if request.is_denied:
                raise Refusal(Code.ACCESS_DENIED, "The login was denied.")
            grant = self._access.grant(request.approver, request.workspace)
            maker = self._access.tokens.behind(request.approver)
            # The approver's own limits, so that the login follows its member's role as theirs does.
            grant = maker.grant if maker else grant
            if self._requests.spend(_key(code), expires=request.expires):
                return self.refresh(self._access.tokens.issue(grant, request.device, "login", maker=maker))
        raise Refusal(Code.EXPIRED_TOKEN, "The code has expired, or is used. Start the login again.")

    def refresh(self, refresh_token: str) -> Login:
        """The refresh token stays the same: a device's processes share it, and a reply can be lost."""
        login, passes = Credential(secret_hash(refresh_token), "login"), self._access.access_tokens
        self._access.grant(login)
        return Login(passes.make(login), refresh_token, passes.seconds)

    def _open(self, code: str) -> _Request | None:
        request = self._requests.get(_key(code))
        return request if request and request.expires > self._clock.time() else None


def _key(code: str) -> str:
    return secret_hash(re.sub(r"[\s-]", "", code.upper()))
