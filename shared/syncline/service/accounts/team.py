"""What a member does with a workspace's members."""

from syncline.model.errors import Code, Refusal
from syncline.service.accounts.grants import Credential, Grant
from syncline.service.accounts.members import Member
from syncline.service.accounts.tokens import INVITATION_SECONDS
from syncline.service.core import Core
from syncline.service.jobs import ReviewConnections, enqueue
from syncline.wire.accounts import (
    Invitation,
    MemberEdit,
    MemberInfo,
    Role,
)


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
        code = self._tokens.invite(
            Grant(member.user, self._workspace, Role.OWNER), maker=self._tokens.behind(self._credential)
        )
        return Invitation(code, int(self._core.ports.clock.time()) + INVITATION_SECONDS)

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


def replace_login(core: Core, workspace: str, user: str) -> str:
    """For an operator: ends all of a member's tokens, and returns a new one."""
    if core.access.members.get(workspace, user) is None:
        raise Refusal(Code.NOT_FOUND, f"The workspace {workspace} has no member named {user}.")
    core.access.members.sign_out(workspace, user)
    core.access.tokens.revoke_all(workspace, user=user)
    enqueue(core.ports.queue, ReviewConnections(workspace))
    return core.access.tokens.issue(Grant(user, workspace, Role.OWNER), "from the operator")


def _member_info(member: Member) -> MemberInfo:
    return MemberInfo(member.user, member.role, list(member.languages), member.issuer, member.subject)
