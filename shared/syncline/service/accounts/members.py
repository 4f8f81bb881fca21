"""A workspace's members."""

import re
import secrets

from msgspec import Struct
from msgspec.structs import replace

from syncline.model.errors import Code, Refusal
from syncline.service.accounts.grants import Grant, Identity, secret_hash
from syncline.service.blocks.names import locale_name
from syncline.store.documents import Documents
from syncline.store.ports import Table
from syncline.wire.accounts import MemberEdit, Role

_NAME = re.compile(r"\w[\w.@+-]{0,99}", re.ASCII)  # no colon, which marks a CI job
_MAX_LANGUAGES = 200
_MAX_IDENTITY = 500


class Member(Struct, frozen=True):
    user: str
    role: Role
    epoch: str  # each of their tokens names it, so a new one ends them all
    languages: tuple[str, ...] = ()
    issuer: str = ""
    subject: str = ""


class Members:
    def __init__(self, table: Table) -> None:
        self._table = table

    def all(self, workspace: str) -> list[Member]:
        return self._of(workspace).all()

    def get(self, workspace: str, user: str) -> Member | None:
        return self._of(workspace).get(user) if _NAME.fullmatch(user) else None

    def set(self, workspace: str, user: str, edit: MemberEdit) -> Member:
        """Adds the member if need be."""
        if not _NAME.fullmatch(user):
            raise Refusal(Code.BAD_REQUEST, "A member's name is up to 100 letters, digits and . @ + - _")
        new = Member(user, Role.EDITOR, secrets.token_hex(8))
        member = self._of(workspace).update(user, None, lambda held: _edited(held or new, edit))
        assert member
        if member.issuer:
            self._known_as(member.issuer, member.subject).put(workspace, (workspace, user))
        return member

    def sign_out(self, workspace: str, user: str) -> None:
        """Ends all of a member's tokens at once."""
        epoch = secrets.token_hex(8)
        self._of(workspace).update(user, None, lambda held: replace(held, epoch=epoch) if held else None)

    def remove(self, workspace: str, member: Member) -> None:
        self._of(workspace).delete(member.user)
        if member.issuer:
            self._known_as(member.issuer, member.subject).delete(workspace)

    def grants_of(self, identity: Identity) -> list[Grant]:
        """One for each workspace that knows the person."""
        grants: dict[str, Grant] = {}
        for subject in identity.subjects:
            for workspace, user in self._known_as(identity.issuer, subject).all():
                it = self.get(workspace, user)
                if it and (it.issuer, it.subject) == (identity.issuer, subject):
                    grants.setdefault(workspace, Grant(it.user, workspace, it.role, languages=it.languages))
        return list(grants.values())

    def _of(self, workspace: str) -> Documents[Member]:
        return Documents(self._table, f"members#{workspace}", Member)

    def _known_as(self, issuer: str, subject: str) -> Documents[tuple[str, str]]:
        """Only a hint: the member's own record decides."""
        return Documents(self._table, f"identity#{secret_hash(f'{issuer} {subject}')}", tuple[str, str])


def languages_for(role: Role, languages: list[str] | tuple[str, ...]) -> tuple[str, ...]:
    if role is not Role.TRANSLATOR:
        return ()
    if not 0 < len(languages) <= _MAX_LANGUAGES:
        raise Refusal(Code.BAD_REQUEST, f"A translator needs 1 to {_MAX_LANGUAGES} languages.")
    return tuple(dict.fromkeys(map(locale_name, languages)))


def _edited(member: Member, edit: MemberEdit) -> Member:
    role = edit.role or member.role
    if edit.languages and role is not Role.TRANSLATOR:
        raise Refusal(Code.BAD_REQUEST, "Only the role translator is limited to languages.")
    issuer = member.issuer if edit.issuer is None else edit.issuer
    subject = member.subject if edit.subject is None else edit.subject
    if bool(issuer) != bool(subject) or len(issuer + subject) > _MAX_IDENTITY:
        raise Refusal(Code.BAD_REQUEST, f"Give both an issuer and a subject, in {_MAX_IDENTITY} characters.")
    languages = languages_for(role, edit.languages or member.languages)
    return replace(member, role=role, languages=languages, issuer=issuer, subject=subject)
