"""`syncline admin`"""

import os
import shlex
from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager, closing
from typing import Protocol

from syncline.cli import admin_usage, options
from syncline.cli.terminal import Terminal
from syncline.model.errors import Code, Refusal, SynclineError
from syncline.service.accounts.grants import OWNER, Grant
from syncline.service.accounts.team import replace_login
from syncline.service.core import Core
from syncline.service.settings import Settings
from syncline.system.places import data_directory
from syncline.wire.accounts import JOIN_LINK, MemberEdit, Role
from syncline.wire.project import ProjectUrl

_STACK_HELP = "the CloudFormation stack's name"


class Home(Protocol):
    core: Core

    def replay_jobs(self) -> int: ...

    def replay_commits(self) -> int: ...


def add_arguments(parser: ArgumentParser) -> None:
    tasks = parser.add_subparsers(dest="task", required=True, metavar="TASK")
    create = tasks.add_parser("create-workspace", help="with a project, and print its owner's login")
    create.add_argument("name", help="lowercase letters, digits and hyphens")
    create.set_defaults(act=_create_workspace)

    replace = tasks.add_parser("replace-login", help="end a member's tokens, and print a new login")
    admin_usage.add_workspace(replace)
    replace.add_argument("member", nargs="?", default=OWNER, help="default: %(default)s")
    replace.add_argument("--make-owner", action="store_true", help="also if they are no member yet")
    replace.set_defaults(act=_replace_login)

    replay = tasks.add_parser("replay", help="try again what the worker and the feed gave up on")
    for task in (create, replace, replay, *admin_usage.add_tasks(tasks)):
        place = task.add_mutually_exclusive_group()
        place.add_argument("--stack", metavar="NAME", help=_STACK_HELP)
        place.add_argument(
            "--data", metavar="DIR", type=options.folder, help="default: that of `syncline serve`"
        )
        options.add_json(task)

    adopt = tasks.add_parser("adopt", help="finish setting up a stack's ExistingTable and ExistingBucket")
    adopt.add_argument("--stack", metavar="NAME", required=True, help=_STACK_HELP)
    options.add_json(adopt)


def run(arguments: Namespace, terminal: Terminal) -> int:
    if arguments.task == "adopt":
        return _adopt(arguments, terminal)
    with _open(arguments) as home:
        if arguments.task == "replay":
            return _replay(home, arguments, terminal)
        return int(arguments.act(home.core, arguments, terminal))


def _open(arguments: Namespace) -> AbstractContextManager[Home]:
    if arguments.stack is not None:
        from syncline.aws.stack import open_stack

        return open_stack(arguments.stack)

    from syncline.embedded.directory import DATABASE, Directory
    from syncline.embedded.setup import last_url

    data = arguments.data or data_directory() / "server"
    if not (data / DATABASE).exists():
        raise SynclineError(f"No server has run in {data}. Pass --stack or --data, or run: syncline serve")
    url = os.environ.get("SYNCLINE_URL") or last_url(data)
    return closing(Directory(data, Settings.read({**os.environ, "SYNCLINE_URL": url.rstrip("/")})))


def _create_workspace(core: Core, arguments: Namespace, terminal: Terminal) -> int:
    name = arguments.name
    if not core.projects.create_workspace(name):
        raise SynclineError(
            f"The workspace {name} exists. Choose another name, or for a new login run: "
            f"syncline admin replace-login {name}"
        )
    grant = Grant(OWNER, name, Role.OWNER)
    token = core.access.tokens.enrol(grant, "from the operator")
    url = str(ProjectUrl(core.settings.url, name, core.projects.create(name, "notes").id))
    login = _login(core, grant, token, arguments)
    lines = [
        *_how_to_sign_in(grant, login),
        "Then, to sync a folder:",
        f"  syncline sync ./notes --url {url}",
    ]
    terminal.report(login | {"project_url": url}, lines, as_json=arguments.json)
    return 0


def _replace_login(core: Core, arguments: Namespace, terminal: Terminal) -> int:
    workspace, user, members = arguments.workspace, arguments.member, core.access.members
    if not workspace or not core.projects.workspace(workspace):
        raise Refusal(
            Code.NOT_FOUND, f"There is no workspace named {workspace}. See: syncline admin workspaces"
        )
    if arguments.make_owner:
        members.set(workspace, user, MemberEdit(Role.OWNER))
    elif members.get(workspace, user) is None:
        owners = ", ".join(it.user for it in members.all(workspace) if it.role is Role.OWNER) or "nobody"
        raise Refusal(
            Code.NOT_FOUND,
            f"{workspace} has no member named {user}, and is owned by {owners}. "
            "Name a member, or add --make-owner.",
        )
    grant = Grant(user, workspace, Role.OWNER)  # the widest role, so that the login follows the member's
    login = _login(core, grant, replace_login(core, workspace, user), arguments)
    lines = [f"All earlier tokens of {user} have ended.", *_how_to_sign_in(grant, login)]
    terminal.report(login, lines, as_json=arguments.json)
    if arguments.stack is None and user == OWNER:
        terminal.say("If `syncline serve DIR` was syncing as this owner, it stops. Start it again.")
    return 0


def _login(core: Core, grant: Grant, token: str, arguments: Namespace) -> dict[str, str]:
    """Only a script gets the token. A terminal's history should hold no lasting secret."""
    tokens = core.access.tokens
    if not arguments.json and (unseen := tokens.find(token)):
        tokens.revoke(unseen)
    url = core.settings.url
    return {"url": url, "link": url + JOIN_LINK + tokens.invite(grant), "token": token}


def _how_to_sign_in(grant: Grant, login: dict[str, str]) -> list[str]:
    return [
        f"To sign in to {grant.workspace} as {grant.user} (the link works once, for a week):",
        f"  syncline login {shlex.quote(login['link'])}",
    ]


def _replay(home: Home, arguments: Namespace, terminal: Terminal) -> int:
    counts = {"worker": home.replay_jobs(), "stream": home.replay_commits()}
    line = "Dead letters replayed: {worker} of the worker, {stream} of the stream.".format_map(counts)
    terminal.report(counts, [line], as_json=arguments.json)
    return 0


def _adopt(arguments: Namespace, terminal: Terminal) -> int:
    from syncline.aws.stack import open_stack

    with open_stack(arguments.stack) as stack:
        stack.adopt()
    settings = stack.core.settings
    report = {"url": settings.url, "table": settings.table, "bucket": settings.bucket}
    line = "The bucket admits this stack's browser app, and the table has expiry and recovery."
    terminal.report(report, [line], as_json=arguments.json)
    return 0
