"""`syncline token`"""

import re
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from urllib.parse import quote

from syncline.cli import options
from syncline.cli.place import add_server, find_workspace
from syncline.cli.terminal import Terminal
from syncline.client.http import call
from syncline.wire.accounts import NewToken, Revocation, TokenInfo

_SECONDS = {"m": 60, "h": 3600, "d": 24 * 3600, "y": 365 * 24 * 3600}
_TASKS = {
    "create": "make a token, and show it once",
    "revoke": "end a token, those that it has made, and their connections",
    "list": "your tokens or, for an owner, all",
}


def add_arguments(parser: ArgumentParser) -> None:
    tasks = options.add_tasks(parser, _TASKS)
    create, revoke = tasks["create"], tasks["revoke"]
    create.add_argument("name", metavar="NAME", nargs="?", default="", help="what it is for")
    create.add_argument("--project", metavar="ID_OR_URL", help="only for this project")
    create.add_argument("--expires", type=_duration, metavar="90d", help="default: when it is revoked")
    options.add_role(create, "default: yours")
    revoke.add_argument("id", metavar="ID", help="as `syncline token list` shows it")
    revoke.add_argument(
        "--made",
        choices=["revoke", "keep"],
        help="the tokens that it has made; default: revoke, but ask before you or a teammate are signed out",
    )
    for task in tasks.values():
        add_server(task)
        options.add_json(task)


def run(arguments: Namespace, terminal: Terminal) -> int:
    api = find_workspace(arguments, terminal).routes("tokens")
    if arguments.task == "list":
        tokens = sorted(api.get("", list[TokenInfo]), key=lambda token: token.created_at)
        terminal.report({"tokens": tokens}, map(_line, tokens), as_json=arguments.json)
    elif arguments.task == "revoke":
        route = f"/{quote(arguments.id, safe='')}" + (f"?made={arguments.made}" if arguments.made else "")
        done = api.request("DELETE", route, None, Revocation)
        terminal.report(done, _outcome(done), as_json=arguments.json)
    else:
        project = arguments.project and arguments.project.rstrip("/").rpartition("/")[2]
        role = options.role_of(arguments)
        request = NewToken(arguments.name, role, project, arguments.languages or [], arguments.expires)
        token = call("POST", api.url.api, api.token, request, TokenInfo)  # not retried, which could make two
        terminal.say(f"{_line(token)}. It is not shown again.")
        terminal.report(token, [token.token or ""], as_json=arguments.json)
    return 0


def _outcome(done: Revocation) -> Iterator[str]:
    for heading, tokens in (("Revoked:", done.revoked), ("It has made these, which still work:", done.left)):
        if tokens:
            yield heading
            yield from (f"  {_line(token)}" for token in tokens)


def _line(token: TokenInfo) -> str:
    expiry = token.expires_at and time.strftime("until %Y-%m-%d %H:%M", time.localtime(token.expires_at))
    words = (
        token.id,
        token.kind,
        token.user,
        token.role,
        token.project and f"project {token.project}",
        expiry,
        token.name,
    )
    return "  ".join(str(word) for word in words if word)


def _duration(text: str) -> int:
    if not (found := re.fullmatch(r"([1-9][0-9]{0,8})([mhdy])", text.lower())):
        raise ArgumentTypeError("a duration looks like 30m, 12h, 90d or 1y")
    return int(found[1]) * _SECONDS[found[2]]
