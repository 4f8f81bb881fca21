"""`syncline login`"""

import time
from argparse import ArgumentParser, Namespace
from urllib.parse import urlencode

from syncline.cli import options
from syncline.cli.place import find_workspace
from syncline.cli.terminal import Terminal
from syncline.client import keychain
from syncline.client.http import call
from syncline.client.keychain import Stored
from syncline.client.tokens import from_login, redeem_code
from syncline.client.workspace import Workspace
from syncline.model.errors import Code, Refusal, SynclineError
from syncline.wire.accounts import JOIN_LINK, Approval, DeviceCode, Login, User
from syncline.wire.project import server_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "server", metavar="URL", nargs="?", help="a server's or a project's, or an invitation's link"
    )
    answer = parser.add_mutually_exclusive_group()
    answer.add_argument("--approve", metavar="CODE", help="sign in the device that shows CODE, as yourself")
    answer.add_argument("--deny", metavar="CODE", help="turn away the device that shows CODE")
    options.add_json(parser)


def run(arguments: Namespace, terminal: Terminal) -> int:
    if code := arguments.approve or arguments.deny:
        workspace = find_workspace(arguments, terminal)
        url = f"{workspace.server}/api/v1/auth/device/approve?workspace={workspace.slug}"
        reply = call("POST", url, workspace.token, Approval(code, bool(arguments.deny)), dict[str, str])
        line = f"{'Denied' if arguments.deny else 'Signed in'} the device {reply['device']}."
        terminal.report(reply, [line], as_json=arguments.json)
        return 0
    if not arguments.server:
        return terminal.wrong_usage("Name the server: syncline login URL")
    address, _, code = arguments.server.partition("?")[0].partition(JOIN_LINK)
    server = server_of(address)
    stored = Stored(redeem_code(server, code)) if code else _by_device_flow(server, terminal)
    user = call("GET", f"{server}/api/v1/auth/me", stored.token, None, User)
    # The last login also answers for a URL that names no workspace.
    for name in (f"{server}/{user.workspace}", server):
        keychain.save(name, stored)
    _forget_dead_project_tokens(Workspace(server, user.workspace, stored.token, terminal.say))
    terminal.report(
        user,
        [f"Signed in to {server} as {user.name}, {user.role} of {user.workspace}."],
        as_json=arguments.json,
    )
    return 0


def _forget_dead_project_tokens(workspace: Workspace) -> None:
    """A project's own token comes before a login, so a revoked one would hide it."""
    for project in workspace.projects():
        if stored := keychain.load(name := str(workspace.url_of(project.id))):
            try:
                call("GET", f"{workspace.server}/api/v1/auth/me", stored.token, None, User)
            except Refusal as refusal:
                if refusal.code is not Code.UNAUTHORIZED:
                    raise
                keychain.forget(name)


def _by_device_flow(server: str, terminal: Terminal) -> Stored:
    device = call("POST", f"{server}/api/v1/auth/device/start", None, None, DeviceCode)
    terminal.say(
        f"Your code is {device.user_code}. Where you are signed in, open {device.verification_uri_complete}"
    )
    terminal.say(f"or run: syncline login {server} --approve {device.user_code}")
    form = urlencode({"device_code": device.device_code}).encode()
    for _ in range(device.expires_in // device.interval):
        time.sleep(device.interval)
        try:
            return from_login(call("POST", f"{server}/api/v1/auth/device/poll", None, form, Login))
        except Refusal as refusal:
            if refusal.code is not Code.AUTHORIZATION_PENDING:
                raise
    raise SynclineError("Nobody approved the code in time. Start the login again.")
