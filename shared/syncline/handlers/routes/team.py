"""A workspace's members and tokens."""

from aws_lambda_powertools.event_handler import Response

from syncline.handlers.routes.request import WORKSPACE, Routes
from syncline.service.accounts.holder import Holder
from syncline.service.accounts.team import Team
from syncline.wire.accounts import Invitation, Made, MemberEdit, MemberInfo, NewToken, Revocation, TokenInfo

_MEMBERS, _TOKENS = f"{WORKSPACE}/members", f"{WORKSPACE}/tokens"


class TeamRoutes(Routes):
    def add_routes(self) -> None:
        app = self.app
        app.get(_MEMBERS, summary="List the members")(self.members)
        app.put(f"{_MEMBERS}/<user>", summary="Add or change a member")(self.set_member)
        app.delete(f"{_MEMBERS}/<user>", summary="Remove a member", status_code=204)(self.remove_member)
        app.post(f"{_MEMBERS}/<user>/invitation", summary="Invite a member, or do so again", status_code=201)(
            self.invite
        )
        app.get(_TOKENS, summary="List your tokens or, for an owner, all")(self.tokens)
        app.post(_TOKENS, summary="Make a token", status_code=201)(self.create_token)
        app.delete(f"{_TOKENS}/<id>", summary="Revoke a token, and those that it has made")(self.revoke_token)

    def members(self, workspace: str) -> list[MemberInfo]:
        return self._team(workspace).members()

    def set_member(self, workspace: str, user: str, request: MemberEdit) -> MemberInfo:
        return self._team(workspace).set_member(user, request)

    def remove_member(self, workspace: str, user: str) -> Response[str]:
        self._team(workspace).remove_member(user)
        return Response(204, body="")

    def invite(self, workspace: str, user: str) -> Invitation:
        return self._team(workspace).invite(user)

    def tokens(self, workspace: str) -> list[TokenInfo]:
        return self._holder(workspace).tokens()

    def create_token(self, workspace: str, request: NewToken) -> TokenInfo:
        return self._holder(workspace).create_token(request)

    def revoke_token(self, workspace: str, id: str, made: Made | None = None) -> Revocation:
        return self._holder(workspace).revoke_token(id, made)

    def _team(self, workspace: str) -> Team:
        return Team(self.core, self.credential(), workspace)

    def _holder(self, workspace: str) -> Holder:
        return Holder(self.core, self.credential(), workspace)
