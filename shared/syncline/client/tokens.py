"""Which token a request carries. A stored one goes only to the server that it came from."""

import os
import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from msgspec import Struct

from syncline.client import keychain
from syncline.client.http import call
from syncline.client.keychain import Stored
from syncline.model.errors import Refusal, SynclineError
from syncline.wire.project import ProjectUrl

if TYPE_CHECKING:  # most runs have a token already, and are spared this slow import
    from syncline.wire.accounts import Login

_RENEW_SECONDS = 600  # before it expires


class _JobToken(Struct):
    value: str


def token_for(url: ProjectUrl, code: str | None = None) -> str:
    """A `code` is traded for a token, which is then stored."""
    if code:
        try:
            keychain.save(str(url), Stored(redeem_code(url.server, code)))
        except Refusal as refusal:
            # Running the same command again should work, though its code is spent.
            if find_token(url.server, url) is None:
                raise SynclineError(str(refusal)) from refusal
    if (token := find_token(url.server, url) or _job_token(url.server)) is None:
        raise SynclineError(
            f"There is no token for {url}. Run `syncline login {url.server}`, set SYNCLINE_TOKEN, "
            "or join with the --code from `syncline serve`."
        )
    return token


def renewed(url: ProjectUrl, token: str) -> str:
    """For work that outlasts a login's access token, or a CI job's."""
    return token if token.startswith(("syl_", "clm_")) else token_for(url)


def redeem_code(server: str, code: str) -> str:
    from syncline.wire.accounts import JoinReply, JoinRequest

    return call("POST", f"{server}/api/v1/auth/join", None, JoinRequest(code), JoinReply).token


def find_token(server: str, project: ProjectUrl | None = None) -> str | None:
    """The environment's, or else the one stored for the project, its workspace or the server."""
    if token := _in_environment(server):
        return token
    names = (str(project), f"{server}/{project.workspace}", server) if project else (server,)
    return next(filter(None, (stored_token(server, name) for name in names)), None)


def stored_token(server: str, name: str) -> str | None:
    stored = keychain.load(name)
    if stored and stored.refresh_token and stored.expires - time.time() < _RENEW_SECONDS:
        from syncline.wire.accounts import Login, Refresh

        stored = from_login(
            call("POST", f"{server}/api/v1/auth/refresh", None, Refresh(stored.refresh_token), Login)
        )
        with suppress(OSError):  # the next run refreshes again
            keychain.save(name, stored)
    return stored.token if stored else None


def from_login(login: "Login") -> Stored:
    return Stored(login.access_token, login.refresh_token, time.time() + login.expires_in)


def _in_environment(server: str) -> str | None:
    token = os.environ.get("SYNCLINE_TOKEN", "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise SynclineError("SYNCLINE_TOKEN holds characters that no token has. Copy it again.")
    if token and (meant := os.environ.get("SYNCLINE_SERVER", "").strip().rstrip("/")) not in ("", server):
        raise SynclineError(f"SYNCLINE_TOKEN is for {meant}, as SYNCLINE_SERVER says, and not for {server}.")
    return token or None


def _job_token(server: str) -> str | None:
    """GitHub Actions' OIDC token. Its audience is the server, so no other can use it."""
    url, secret = (os.environ.get(f"ACTIONS_ID_TOKEN_REQUEST_{part}") for part in ("URL", "TOKEN"))
    return (
        call("GET", f"{url}&{urlencode({'audience': server})}", secret, None, _JobToken).value
        if url
        else None
    )
