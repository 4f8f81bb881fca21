"""What a member does with a workspace's members and tokens."""

from syncline.model.errors import Code, Refusal
from syncline.service.accounts.grants import Credential, Grant, secret_hash
from syncline.service.accounts.members import Member, languages_for
from syncline.service.accounts.tokens import INVITATION_SECONDS, Token, as_of_today, token_id
from syncline.service.core import Core
from syncline.service.jobs import ReviewConnections, enqueue
from syncline.wire.accounts import (
    Invitation,
    Made,
    MemberEdit,
    MemberInfo,
    NewToken,
    Revocation,
    Role,
    TokenInfo,
)
from syncline.wire.project import FLAT

_MAX_TOKEN_SECONDS = 10 * 365 * 24 * 3600
_MAX_TOKENS = 1000  # for each member


class Team:
    def __init__(self, core: Core, credential: Credential, workspace: str) -> None:
        self._core = core
        self._credential = credential
        self._workspace = workspace
        self._members, self._tokens = core.access.members, core.access.tokens

    def members(self) -> list[MemberInfo]:
        self._core.access.check_workspace(self._credential, self._workspace, Role.READER, "list its members")
        return list(map(_member_info, self._members.all(self._workspace)))

    def set_member(self, user: str, edit: MemberEdit) -> MemberInfo:
        if user == self._owner().user and edit.role not in (None, Role.OWNER):
            raise Refusal(
                Code.BAD_REQUEST, "Another owner has to change your role, so that one always remains."
            )
        if edit.issuer and edit.issuer not in self._core.settings.audiences:
            raise Refusal(Code.BAD_REQUEST, "The server's operator has not named that issuer.")
        member = self._members.set(self._workspace, user, edit)
        self._review()
        return _member_info(member)

    def remove_member(self, user: str) -> None:
        if user == self._owner().user:
            raise Refusal(Code.BAD_REQUEST, "Another owner has to remove you, so that one always remains.")
        self._members.remove(self._workspace, self._member(user))
        self._tokens.revoke_all(self._workspace, user=user)
        self._review()

    def invite(self, user: str) -> Invitation:
        """The member's earlier invitations stop working."""
        self._owner()
        member = self._member(user)
        for token in self._tokens.all(self._workspace):
            if (token.kind, token.grant.user) == ("invitation", user):
                self._tokens.revoke(token)
        # The widest role, so that the token follows the member's.
        code = self._tokens.invite(Grant(member.user, self._workspace, Role.OWNER), maker=self._mine())
        return Invitation(code, int(self._core.ports.clock.time()) + INVITATION_SECONDS)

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
        token = self._tokens.get(self._workspace, token_id(secret_hash(secret)))
        assert token
        return _token_info(token, secret)

    def revoke_token(self, id: str, made: Made | None) -> Revocation:
        """With all that it has made, unless `made` says to keep that. It may itself have ended already."""
        grant, mine, working = self._grant(), self._mine(), self._working()

        def goes_too(token: Token) -> bool:
            # A token that replaces the one that made it stays, with what it has made since.
            is_heir = mine and id in mine.makers and mine.id in (token.id, *token.makers)
            return made != "keep" and id in token.makers and _governs(grant, token) and not is_heir

        revoked = [token for token in working if token.id == id and _governs(grant, token)]
        others = list(filter(goes_too, working))
        if not revoked and not others:
            raise Refusal(Code.NOT_FOUND, "You have no token with that id. See: syncline token list")
        if made is None:
            _require_no_surprise(id, revoked, others, is_in_use=bool(mine and mine.id == id))
        batch, revoked = revoked + others, []
        while batch:  # again, for any that were made meanwhile
            list(self._core.ports.each(self._tokens.revoke, batch))
            revoked, working = revoked + batch, self._working()
            batch = list(filter(goes_too, working))
        self._review()
        left = (token for token in working if id in token.makers)
        return Revocation(list(map(_token_info, revoked)), list(map(_token_info, left)))

    def _working(self) -> list[Token]:
        tokens = self._tokens.all(self._workspace)
        members = {it.user: it for it in self._members.all(self._workspace)}
        return list(filter(None, (as_of_today(token, members.get(token.grant.user)) for token in tokens)))

    def _mine(self) -> Token | None:
        return self._tokens.behind(self._credential)

    def _grant(self) -> Grant:
        return member_grant(self._core, self._credential, self._workspace)

    def _owner(self) -> Grant:
        return self._core.access.check_workspace(
            self._credential, self._workspace, Role.OWNER, "manage members"
        )

    def _member(self, user: str) -> Member:
        if (member := self._members.get(self._workspace, user)) is None:
            raise Refusal(Code.NOT_FOUND, "The workspace has no such member. See: syncline member list")
        return member

    def _review(self) -> None:
        enqueue(self._core.ports.queue, ReviewConnections(self._workspace))


def member_grant(core: Core, credential: Credential, workspace: str | None) -> Grant:
    grant = core.access.grant(credential, workspace)
    if grant.workspace == FLAT:
        raise Refusal(Code.FORBIDDEN, "This is a claim token. Sign in, and run: syncline claim")
    return grant


def replace_login(core: Core, workspace: str, user: str) -> str:
    """For an operator: ends all of a member's tokens, and returns a new one."""
    if core.access.members.get(workspace, user) is None:
        raise Refusal(Code.NOT_FOUND, f"The workspace {workspace} has no member named {user}.")
    core.access.members.sign_out(workspace, user)
    core.access.tokens.revoke_all(workspace, user=user)
    enqueue(core.ports.queue, ReviewConnections(workspace))
    return core.access.tokens.issue(Grant(user, workspace, Role.OWNER), "from the operator")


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


def _member_info(member: Member) -> MemberInfo:
    return MemberInfo(member.user, member.role, list(member.languages), member.issuer, member.subject)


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
