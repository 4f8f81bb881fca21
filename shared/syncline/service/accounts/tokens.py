"""Tokens, logins and invitations. Only a secret's hash is stored."""

import secrets

from msgspec.structs import replace

from syncline.model.errors import Code, Refusal
from syncline.service.accounts.grants import Credential, Grant, secret_hash
from syncline.service.accounts.members import Member, Members
from syncline.store.documents import Documents, SingleUse
from syncline.store.ports import Ports
from syncline.wire.accounts import MemberEdit, TokenKind
from syncline.wire.project import FLAT

INVITATION_SECONDS = 7 * 24 * 3600

_ID_LENGTH = 12
_MAX_MAKERS = 1000


class Token(SingleUse, frozen=True):
    hash: str
    kind: TokenKind
    grant: Grant
    epoch: str
    name: str
    created: int
    makers: tuple[str, ...] = ()  # the ids of the token that made it, last, and of those that led to that one

    @property
    def id(self) -> str:
        return token_id(self.hash)


def token_id(hash: str) -> str:
    return hash[:_ID_LENGTH]


def as_of_today(token: Token, member: Member | None) -> Token | None:
    """A token does no more than its member may."""
    if member is None or member.epoch != token.epoch:
        return None
    return replace(token, grant=token.grant.within(member.role, member.languages))


class Tokens:
    def __init__(self, ports: Ports, members: Members) -> None:
        self._table, self._clock = ports.table, ports.clock
        self._members = members
        self._by_hash = Documents(ports.table, "tokens", Token)

    def enrol(self, grant: Grant, name: str = "") -> str:
        """For an operator: a token, and a membership that covers it."""
        member = self._members.get(grant.workspace, grant.user)
        if member is None or member.role.rank < grant.role.rank:
            self._members.set(grant.workspace, grant.user, MemberEdit(grant.role, list(grant.languages)))
        return self.issue(grant, name)

    def issue(
        self,
        grant: Grant,
        name: str = "",
        kind: TokenKind = "token",
        secret: str = "",
        maker: Token | None = None,
    ) -> str:
        secret = secret or "syl_" + secrets.token_urlsafe(32)
        member = self._members.get(grant.workspace, grant.user)
        makers = (*maker.makers, maker.id) if maker else ()
        if len(makers) > _MAX_MAKERS:
            raise Refusal(
                Code.TOO_LARGE,
                f"This token comes of {_MAX_MAKERS} others in a row. Use an older or a fresh one.",
            )
        epoch, now = member.epoch if member else "", int(self._clock.time())
        token = Token(secret_hash(secret), kind, grant, epoch, name, now, makers)
        # The list is written first and removed last, so no working token is ever missing from it.
        self._of(grant.workspace).put(token.id, token, expires=_expiry(grant))
        self._by_hash.put(token.hash, token, expires=_expiry(grant))
        # Whoever revokes the maker looks for its tokens afterwards. Either they find this one, or we see it.
        if maker and self._by_hash.get(maker.hash) is None:
            self.revoke(token)
            raise Refusal(Code.UNAUTHORIZED, "The token has just been revoked.")
        return secret

    def grant(self, credential: Credential) -> Grant | None:
        """What the token may do today."""
        token = self._by_hash.get(credential.hash)
        if token is None or token.kind != credential.kind or self._has_expired(token):
            return None
        if token.grant.workspace == FLAT:
            return token.grant
        token = as_of_today(token, self._members.get(token.grant.workspace, token.grant.user))
        return token.grant if token else None

    def behind(self, credential: Credential) -> Token | None:
        """As it was issued. An OIDC identity has none."""
        if credential.identity:
            return None
        if token := self._by_hash.get(credential.hash):
            return token
        raise Refusal(Code.UNAUTHORIZED, "The token has just been revoked.")

    def all(self, workspace: str) -> list[Token]:
        return [token for token in self._of(workspace).all() if not self._has_expired(token)]

    def find(self, secret: str) -> Token | None:
        return self._by_hash.get(secret_hash(secret))

    def revoke(self, token: Token) -> None:
        self._by_hash.delete(token.hash)
        self._of(token.grant.workspace).delete(token.id)

    def revoke_all(self, workspace: str, *, user: str | None = None, project: str | None = None) -> None:
        for token in self._of(workspace).all():
            if user in (None, token.grant.user) and project in (None, token.grant.project):
                self.revoke(token)

    def invite(self, grant: Grant, seconds: int = INVITATION_SECONDS, maker: Token | None = None) -> str:
        """A code that `join` trades for a token, once."""
        expires = int(self._clock.time()) + seconds
        return self.issue(
            replace(grant, expires=expires), kind="invitation", secret=secrets.token_hex(16), maker=maker
        )

    def join(self, code: str, device: str) -> str:
        credential = Credential(secret_hash(code.strip().lower()), "invitation")
        if (grant := self.grant(credential)) and (
            invitation := self._by_hash.spend(credential.hash, expires=_expiry(grant))
        ):
            secret = self.issue(replace(invitation.grant, expires=None), device, maker=invitation)
            self.revoke(invitation)
            return secret
        raise Refusal(Code.UNAUTHORIZED, "The code is wrong, expired or already used. Ask for a new one.")

    def _has_expired(self, token: Token) -> bool:
        return token.grant.expires is not None and token.grant.expires <= self._clock.time()

    def _of(self, workspace: str) -> Documents[Token]:
        return Documents(self._table, f"tokens#{workspace}", Token)


def _expiry(grant: Grant) -> int | None:
    return None if grant.expires is None else int(grant.expires) + 1
