"""`syncline logout`"""

from argparse import ArgumentParser, Namespace

from syncline.cli import options
from syncline.cli.terminal import Terminal
from syncline.client import keychain
from syncline.client.http import call
from syncline.client.tokens import stored_token
from syncline.model.errors import Code, Refusal, SynclineError
from syncline.wire.accounts import Revocation, User
from syncline.wire.project import server_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("server", metavar="URL", help="a server's or a project's")
    options.add_json(parser)


def run(arguments: Namespace, terminal: Terminal) -> int:
    server = server_of(arguments.server)
    try:
        if (token := stored_token(server, server)) is None:
            raise SynclineError(f"This machine is not signed in to {server}.")
        user = call("GET", f"{server}/api/v1/auth/me", token, None, User)
        route = f"{server}/api/v1/{user.workspace}/tokens/{user.token_id}?made=keep"  # other devices stay
        call("DELETE", route, token, None, Revocation)
        keychain.forget(f"{server}/{user.workspace}")
    except Refusal as refusal:
        if refusal.code is not Code.UNAUTHORIZED:  # revoked already
            raise
    keychain.forget(server)
    terminal.report({"signed_out": server}, [f"Signed out of {server}."], as_json=arguments.json)
    return 0
