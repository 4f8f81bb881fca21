"""The JSON bodies of the routes for members, tokens and signing in."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

APP = "/app/"  # links put their secret in the fragment, which a browser never sends
JOIN_LINK, DEVICE_LINK = f"{APP}#/join/", f"{APP}#/device/"
CLAIM_LINK, PROJECT_LINK = f"{APP}#/claim/", f"{APP}#/p/"

Visibility = Literal["public", "private", "shared"]  # who may see a stream
Made = Literal["revoke", "keep"]  # what becomes of the tokens that a revoked one has made
TokenKind = Literal["token", "login", "invitation"]


class Role(StrEnum):
    """Each may do all that those before it may."""

    READER = "reader"
    TRANSLATOR = "translator"
    EDITOR = "editor"
    OWNER = "owner"

    @property
    def rank(self) -> int:
        return list(Role).index(self)


@dataclass
class User:
    id: str
    name: str
    workspace: str
    role: Role
    languages: list[str]
    project: str | None
    token_id: str
    email: str = ""
    avatar_url: str = ""


@dataclass
class MemberEdit:
    """None leaves a setting as it is. `issuer` and `subject` let the member in with an OIDC token."""

    role: Role | None = None
    languages: list[str] | None = None
    issuer: str | None = None
    subject: str | None = None


@dataclass
class MemberInfo:
    user: str
    role: Role
    languages: list[str]
    issuer: str
    subject: str


@dataclass
class Invitation:
    code: str
    expires_at: int


@dataclass
class NewToken:
    """By default it may do what the token that asks for it may."""

    name: str = ""
    role: Role | None = None
    project: str | None = None
    languages: list[str] = field(default_factory=list)
    expires_in: int | None = None  # seconds


@dataclass
class TokenInfo:
    id: str
    kind: TokenKind
    name: str
    user: str
    role: Role
    project: str | None
    created_at: int
    expires_at: int | None
    makers: list[str]  # the ids of the token that made it, last, and of those that led to that one
    token: str | None = None  # only in the reply that makes it


@dataclass
class Revocation:
    revoked: list[TokenInfo]
    left: list[TokenInfo]  # of those that it has made


@dataclass
class JoinRequest:
    code: str


@dataclass
class JoinReply:
    token: str


@dataclass
class DeviceCode:
    device_code: str
    user_code: str
    verification_uri: str
    verification_uri_complete: str
    expires_in: int
    interval: int


@dataclass
class Approval:
    user_code: str
    deny: bool = False


@dataclass
class Refresh:
    refresh_token: str


@dataclass
class Login:
    access_token: str
    refresh_token: str
    expires_in: int
    token_type: str = "Bearer"


@dataclass
class Claim:
    claim_token: str


@dataclass
class UnclaimedProject:
    project_id: str
    claim_token: str
    expires_at: int


@dataclass
class ClaimedProject:
    project_id: str
    workspace_slug: str
