"""A project's settings: checked in one place, whether they are created, changed or imported."""

import re

from msgspec.structs import replace

from syncline.model.errors import Code, Refusal
from syncline.service.accounts.grants import Caller, Grant
from syncline.service.blocks.names import locale_name
from syncline.service.projects import Project, new_project_id
from syncline.service.settings import Settings
from syncline.wire.accounts import Role
from syncline.wire.project import ProjectSettings, Trust

_MAX_TEXT = 200  # characters of a name or a pattern
_MAX_PATTERNS = 200
_MAX_TARGETS = 1000
_MAX_TRUSTED = 20


def require_right_to_create(grant: Grant, wanted: ProjectSettings) -> None:
    if wanted.trusted_repositories:
        grant.require(Role.OWNER, "trust a repository")
    if wanted.auto_translate:
        grant.require(Role.OWNER, "have pages translated automatically")


def require_right_to_set(caller: Caller, wanted: ProjectSettings) -> None:
    caller.require_write()
    if wanted != ProjectSettings(None, wanted.default_source_language, wanted.target_languages):
        caller.grant.require(Role.OWNER, "change more than a project's languages")


def new_project(workspace: str, wanted: ProjectSettings, server: Settings) -> Project:
    if wanted.name is None:
        raise Refusal(Code.BAD_REQUEST, "A project needs a name.")
    return configured(Project(new_project_id(), workspace, ""), wanted, server)


def configured(project: Project, wanted: ProjectSettings, server: Settings) -> Project:
    if wanted.name is not None:
        project = replace(project, name=_text(wanted.name, "A project's name"))
    if wanted.allowlist is not None:
        if len(wanted.allowlist) > _MAX_PATTERNS:
            raise Refusal(Code.BAD_REQUEST, f"An allowlist has at most {_MAX_PATTERNS} patterns.")
        project = replace(project, allowlist=tuple(_text(it, "A pattern") for it in wanted.allowlist) or None)
    if wanted.max_file_bytes is not None:
        if not 0 <= wanted.max_file_bytes <= server.max_file_bytes:
            raise Refusal(
                Code.BAD_REQUEST,
                f"A project's size limit is at most the server's, {server.max_file_bytes} bytes.",
            )
        project = replace(project, max_file_bytes=wanted.max_file_bytes or None)
    if wanted.trusted_repositories is not None:
        if len(wanted.trusted_repositories) > _MAX_TRUSTED:
            raise Refusal(Code.BAD_REQUEST, f"A project trusts at most {_MAX_TRUSTED} repositories.")
        project = replace(project, trusted=tuple(_checked(it, server) for it in wanted.trusted_repositories))
    if wanted.auto_translate is not None:
        if wanted.auto_translate and not server.translate_provider:
            raise Refusal(
                Code.BAD_REQUEST,
                "That takes a translation provider. Ask the operator to set SYNCLINE_TRANSLATE_PROVIDER.",
            )
        project = replace(project, auto_translate=wanted.auto_translate)
    targets = project.targets if wanted.target_languages is None else wanted.target_languages
    if len(targets) > _MAX_TARGETS:
        raise Refusal(Code.BAD_REQUEST, f"A project has at most {_MAX_TARGETS} target languages.")
    languages = [wanted.default_source_language or project.languages[0], *targets]
    return replace(project, languages=tuple(dict.fromkeys(map(locale_name, languages))))


def settings_of(project: Project) -> ProjectSettings:
    source, *targets = project.languages
    return ProjectSettings(
        project.name, source, targets, list(project.allowlist or ()), project.max_file_bytes
    )


def _checked(trust: Trust, server: Settings) -> Trust:
    if not re.fullmatch(r"[0-9]{1,20}", trust.repository_id):
        raise Refusal(Code.BAD_REQUEST, "A repository's id is a number. Its name could pass to someone else.")
    if len(trust.refs) > _MAX_TRUSTED or not all(
        _text(ref, "A ref").startswith("refs/") for ref in trust.refs
    ):
        raise Refusal(Code.BAD_REQUEST, f"Give up to {_MAX_TRUSTED} whole refs, such as refs/heads/main.")
    if trust.issuer not in server.audiences:
        raise Refusal(
            Code.BAD_REQUEST, "The server's operator has not named that issuer in SYNCLINE_OIDC_ISSUERS."
        )
    return trust


def _text(text: str, what: str) -> str:
    if not text.strip() or len(text) > _MAX_TEXT:
        raise Refusal(Code.BAD_REQUEST, f"{what} is 1 to {_MAX_TEXT} characters.")
    return text
