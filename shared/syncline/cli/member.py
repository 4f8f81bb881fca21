"""`syncline member`"""

from argparse import ArgumentParser, Namespace
from urllib.parse import quote

from syncline.cli import options
from syncline.cli.place import add_server, find_workspace
from syncline.cli.terminal import Terminal
from syncline.model.errors import SynclineError
from syncline.wire.accounts import JOIN_LINK, Invitation, MemberEdit, MemberInfo

_TASKS = {
    "list": "list the members",
    "invite": "add a member and print a single-use link; again for a new link",
    "set": "change a member's role, languages or OIDC identity",
    "remove": "remove a member, with all their tokens",
}


def add_arguments(parser: ArgumentParser) -> None:
    for name, task in options.add_tasks(parser, _TASKS).items():
        if name != "list":
            task.add_argument("user", metavar="NAME", help="as history and the list of members show it")
        if name in ("invite", "set"):
            options.add_role(task, "a new member's default: editor")
            task.add_argument(
                "--issuer", metavar="URL", help="with --subject: they may also use its OIDC tokens"
            )
            task.add_argument("--subject", help="the token's `sub`, or its verified e-mail address")
        add_server(task)
        options.add_json(task)


def run(arguments: Namespace, terminal: Terminal) -> int:
    workspace = find_workspace(arguments, terminal)
    api = workspace.routes("members")
    if arguments.task == "list":
        members = api.get("", list[MemberInfo])
        terminal.report({"members": members}, map(_line, members), as_json=arguments.json)
        return 0
    route = f"/{quote(arguments.user, safe='')}"
    if arguments.task == "remove":
        api.request("DELETE", route, None, type(None))
        terminal.report({"removed": arguments.user}, [f"Removed {arguments.user}."], as_json=arguments.json)
        return 0
    if arguments.task == "set" and arguments.user not in (it.user for it in api.get("", list[MemberInfo])):
        raise SynclineError(f"The workspace has no member named {arguments.user}. See: syncline member list")
    role = options.role_of(arguments)
    member = api.request(
        "PUT", route, MemberEdit(role, arguments.languages, arguments.issuer, arguments.subject), MemberInfo
    )
    report, lines = vars(member), [_line(member)]
    if arguments.task == "invite":
        report["link"] = (
            workspace.server + JOIN_LINK + api.request("POST", f"{route}/invitation", None, Invitation).code
        )
        lines += [
            "This link works once, for a week, in a browser or with `syncline login LINK`:",
            f"  {report['link']}",
        ]
    terminal.report(report, lines, as_json=arguments.json)
    return 0


def _line(member: MemberInfo) -> str:
    return "  ".join(filter(None, (member.user, member.role, ",".join(member.languages), member.subject)))
