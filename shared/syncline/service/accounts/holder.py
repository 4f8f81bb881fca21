"""What the holder of a token does with a workspace's tokens."""

from syncline.model.errors import Code, Refusal
from syncline.service.accounts.grants import Credential, Grant
from syncline.service.accounts.members import languages_for
from syncline.service.accounts.tokens import Token, as_of_today
from syncline.service.core import Core
from syncline.service.jobs import ReviewConnections, enqueue
from syncline.wire.accounts import Made, NewToken, Revocation, Role, TokenInfo
from syncline.wire.project import FLAT

_MAX_TOKEN_SECONDS = 10 * 365 * 24 * 3600
_MAX_TOKENS = 1000  # for each member


class Holder:
    def __init__(self, core: Core, credential: Credential, workspace: str) -> None:
        self._core = core
        self._credential = credential
        self._workspace = workspace
        self._members, self._tokens = core.access.members, core.access.tokens

    def tokens(self) -> list[TokenInfo]:
        grant = self._grant()
        return [_token_info(token) for token in self._working() if _governs(grant, token)]

    def create_token(self, request: NewToken) -> TokenInfo:
        """It can never do more, or last longer, than the token that asks for it."""
        mine, now = self._grant(), self._core.ports.clock.time()
        role = request.role or mine.role
        mine.require(role, "make such a token")
        if request.project and self._core.access.check(self._credential, request.project).grant != mine:
            raise Refusal(Code.FORBIDDEN, "The project is in another workspace.")
        if len(request.name) > 100 or (
            request.expires_in is not None and not 0 < request.expires_in <= _MAX_TOKEN_SECONDS
        ):
            raise Refusal(
                Code.BAD_REQUEST, "A token has a name of up to 100 characters, and lasts up to 10 years."
            )
        if sum(token.grant.user == mine.user for token in self._tokens.all(self._workspace)) >= _MAX_TOKENS:
            raise Refusal(Code.TOO_LARGE, f"A member has at most {_MAX_TOKENS} tokens. Revoke some.")
        expires = min(
            filter(None, (mine.expires, request.expires_in and now + request.expires_in)), default=None
        )
        languages = languages_for(role, request.languages or mine.languages)
        grant = Grant(mine.user, mine.workspace, role, request.project or mine.project, expires, languages)
        secret = self._tokens.issue(grant.within(mine.role, mine.languages), request.name, maker=self._mine())
        token = self._tokens.find(secret)
        assert token
        return _token_info(token, secret)

    def revoke_token(self, id: str, made: Made | None) -> Revocation:
        """With all that it has made, unless `made` says to keep that. It may itself have ended already."""
        grant, mine, working = self._grant(), self._mine(), self._working()

        def goes_too(token: Token) -> bool:
            # A token that replaces the one that made it stays, with what it has made since.
            is_heir = mine and id in mine.makers and mine.id in (token.id, *token.makers)
            return made != "keep" and id in token.makers and _governs(grant, token) and not is_heir

        named = [token for token in working if token.id == id and _governs(grant, token)]
        others = list(filter(goes_too, working))
        if not named and not others:
            raise Refusal(Code.NOT_FOUND, "You have no token with that id. See: syncline token list")
        if made is None:
            _require_no_surprise(id, named, others, is_in_use=bool(mine and mine.id == id))
        revoked: list[Token] = []
        batch = named + others
        while batch:  # again, for any that were made meanwhile
            list(self._core.ports.each(self._tokens.revoke, batch))
            revoked, working = revoked + batch, self._working()
            batch = list(filter(goes_too, working))
        enqueue(self._core.ports.queue, ReviewConnections(self._workspace))
        left = (token for token in working if id in token.makers and (named or _governs(grant, token)))
        return Revocation(list(map(_token_info, revoked)), list(map(_token_info, left)))

    def _working(self) -> list[Token]:
        tokens = self._tokens.all(self._workspace)
        members = {it.user: it for it in self._members.all(self._workspace)}
        return list(filter(None, (as_of_today(token, members.get(token.grant.user)) for token in tokens)))

    def _mine(self) -> Token | None:
        return self._tokens.behind(self._credential)

    def _grant(self) -> Grant:
        return member_grant(self._core, self._credential, self._workspace)


def member_grant(core: Core, credential: Credential, workspace: str | None) -> Grant:
    grant = core.access.grant(credential, workspace)
    if grant.workspace == FLAT:
        raise Refusal(Code.FORBIDDEN, "This is a claim token. Sign in, and run: syncline claim")
    return grant


def _require_no_surprise(id: str, named: list[Token], made: list[Token], *, is_in_use: bool) -> None:
    """Only the caller knows whether it has leaked, so they decide before anyone is locked out."""
    holder = named[0].grant.user if named and not is_in_use else None
    if users := sorted({it.grant.user for it in made if it.kind != "invitation"} - {holder}):
        raise Refusal(
            Code.CONFLICT,
            f"Nothing is revoked yet: {id} has made tokens by which {', '.join(users[:20])} signed in. If it "
            "has leaked, revoke those too, with --made revoke. If you only retire it, use --made keep.",
        )


def _governs(grant: Grant, token: Token) -> bool:
    """Whether the holder of `grant` may see and revoke a token: an owner all, and others their own.

    A narrow token, as CI would hold, has no say over its member's wider ones.
    """
    is_own = token.grant.user == grant.user and grant.project in (None, token.grant.project)
    return (is_own and token.grant.role.rank <= grant.role.rank) or (
        grant.role is Role.OWNER and grant.project is None
    )


def _token_info(token: Token, secret: str | None = None) -> TokenInfo:
    grant = token.grant
    expires = None if grant.expires is None else int(grant.expires)
    return TokenInfo(
        token.id,
        token.kind,
        token.name,
        grant.user,
        grant.role,
        grant.project,
        token.created,
        expires,
        list(token.makers),
        secret,
    )
