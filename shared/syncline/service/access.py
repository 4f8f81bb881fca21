"""Turns what a request presents into what it may do."""

from fnmatch import fnmatchcase

from msgspec.structs import replace

from syncline.model.errors import Code, Refusal
from syncline.service.accounts.grants import Caller, Credential, Grant, Identity, secret_hash
from syncline.service.accounts.issuers import Issuers
from syncline.service.accounts.members import Members
from syncline.service.accounts.passes import Passes
from syncline.service.accounts.tokens import Tokens
from syncline.service.projects import Project, Projects
from syncline.service.recent import remembered
from syncline.service.settings import Settings
from syncline.store.ports import Ports
from syncline.wire.accounts import Role


class Access:
    def __init__(self, ports: Ports, settings: Settings, projects: Projects) -> None:
        self._clock = ports.clock
        self._projects = projects
        self._issuers = Issuers(settings, ports.clock)
        self.members = Members(ports.table)
        self.tokens = Tokens(ports, self.members)
        self.access_tokens = Passes(ports, "access-tokens", "sya_", 3600)
        self.tickets = Passes(ports, "tickets", "", 60)
        self._recently_checked = remembered(ports.clock, self.check)

    def identify(self, secret: str) -> Credential:
        credential = None
        if secret.count(".") == 2:
            credential = self._issuers.verify(secret)
        elif secret.startswith(self.access_tokens.prefix):
            credential = self.access_tokens.show(secret)
        return replace(credential or Credential(secret_hash(secret)), shown_at=self._clock.time())

    def redeem_ticket(self, ticket: str) -> Credential:
        if (credential := self.tickets.spend(ticket)) is None:
            raise Refusal(Code.UNAUTHORIZED, "The ticket is wrong, expired or already used.")
        return credential

    def grants(self, credential: Credential) -> list[Grant]:
        """A token has one. An OIDC identity has one for each workspace that it is a member of."""
        if credential.expires is None or credential.expires > self._clock.time():
            if credential.identity:
                return self.members.grants_of(credential.identity)
            if grant := self.tokens.grant(credential):
                return [grant]
        raise Refusal(Code.UNAUTHORIZED, "The token is unknown, expired or revoked.")

    def grant(self, credential: Credential, workspace: str | None = None) -> Grant:
        """A member's rights in the workspace or, if none is named, in their only one."""
        grants = [grant for grant in self.grants(credential) if workspace in (None, grant.workspace)]
        if len(grants) > 1:  # any owner can record any identity, and must not draw its work in by that
            slugs = ", ".join(sorted(it.workspace for it in grants))
            raise Refusal(
                Code.CONFLICT,
                f"Several workspaces have you as a member: {slugs}. Name yours: set SYNCLINE_WORKSPACE, "
                "give kapi --workspace, or add ?workspace= to the request.",
            )
        if grants:
            return grants[0]
        raise Refusal(Code.FORBIDDEN, "This token is not that of a member of the workspace.")

    def check_workspace(
        self, credential: Credential, workspace: str | None, role: Role, action: str
    ) -> Grant:
        grant = self.grant(credential, workspace)
        if grant.project:
            raise Refusal(Code.FORBIDDEN, f"It takes a token for the whole workspace to {action}.")
        grant.require(role, action)
        return grant

    def check(self, credential: Credential, project_id: str) -> Caller:
        grants = self.grants(credential)
        if project := self._projects.get(project_id):
            for grant in (*grants, *_job_grants(credential.identity, project)):
                if grant.workspace == project.workspace and grant.project in (None, project.id):
                    return Caller(credential, grant, project)
        # One answer for both, so that a token cannot probe for other teams' projects.
        job = credential.identity
        hint = (
            f" It would have to trust repository {job.repository_id} on {job.ref}."
            if job and job.repository_id
            else ""
        )
        raise Refusal(Code.FORBIDDEN, f"The project does not exist, or this token is not for it.{hint}")

    def recheck(self, credential: Credential, project_id: str) -> Caller:
        """`check` for an open connection. It reads the table only now and then."""
        return self._recently_checked(credential, project_id)


def _job_grants(job: Identity | None, project: Project) -> list[Grant]:
    return [
        Grant(f"ci:{job.repository or job.repository_id}", project.workspace, Role.EDITOR, project.id)
        for trust in project.trusted
        if job
        and (trust.issuer, trust.repository_id) == (job.issuer, job.repository_id)
        and (not trust.refs or any(fnmatchcase(job.ref, pattern) for pattern in trust.refs))
    ]
