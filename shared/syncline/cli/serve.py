"""`syncline serve`"""

import os
import shlex
import shutil
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from syncline.cli import options
from syncline.cli.terminal import Terminal
from syncline.client import keychain
from syncline.client.folder.linking import known_url, link_folder
from syncline.client.folder.watch import watch
from syncline.embedded.server import Server
from syncline.embedded.setup import WORKSPACE, Setup, addresses
from syncline.handlers.app import has_bundle
from syncline.model.errors import Refusal
from syncline.service.settings import Settings
from syncline.system.places import data_directory
from syncline.wire.accounts import APP
from syncline.wire.project import ProjectUrl


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", nargs="?", type=options.folder, help="also sync this folder")
    parser.add_argument(
        "--data", metavar="DIR", type=options.folder, help="default: the user's data directory"
    )
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in")
    parser.add_argument("--port", type=_port, default=8737, help="0 picks one; default: %(default)s")
    options.add_start_over(parser)
    options.add_json(parser)


def run(arguments: Namespace, terminal: Terminal) -> int:
    root: Path | None = arguments.folder
    data = arguments.data or data_directory() / "server"
    # Where other machines can connect, anonymous projects need the operator's word.
    is_open = arguments.host not in ("127.0.0.1", "::1", "localhost")
    defaults = {"SYNCLINE_ANONYMOUS_PROJECTS": "false"} if is_open else {}
    settings = Settings.read(defaults | {name: value for name, value in os.environ.items() if value})
    with Server(data, settings) as server:
        if settings.translate_provider == "amazon" or settings.chat_key_parameter:
            from syncline.aws.home import add_provider

            add_provider(server.core)
        setup = Setup(data, server.core)
        listener = setup.listen(arguments.host, arguments.port)
        linked = known_url(root) if root and not arguments.start_over else None
        project = setup.project_for(root, linked.id if linked else None)
        server.start(listener)

        here, there = addresses(listener)
        own_url = ProjectUrl(f"http://{here}", WORKSPACE, project.id)
        url = ProjectUrl(settings.url.rstrip("/") or f"http://{there}", WORKSPACE, project.id)
        # This machine is signed in as the owner. It can read the data directory anyway.
        for name in (own_url.server, f"{own_url.server}/{WORKSPACE}"):
            keychain.save(name, keychain.Stored(setup.token), in_file=True)
        if root:
            link_folder(root, own_url, setup.token, is_named=True, start_over=arguments.start_over)
        if arguments.json:
            ws_url = f"ws{url.server.removeprefix('http')}/ws?project={project.id}"
            terminal.json(
                {"url": url.server, "ws_url": ws_url, "project_url": str(url), "token": setup.token}
            )
        else:
            second = f"./{root.name if root else 'notes'}-2"
            join = [_command(), "sync", second, "--url", str(url), "--code", setup.join_code(project)]
            terminal.result(f"Serving {url}, with data in {data}")
            if has_bundle():
                terminal.result("Open the editor (the link signs you in as the owner once, within a day):")
                terminal.result(f"  {setup.editor_link(url.server, project)}")
            else:
                terminal.result(f"The editor is not installed: it needs Node 20.19+. See {url.server}{APP}")
            terminal.result("To sync a second folder, run this (the code works once, for a day):")
            terminal.result(f"  {shlex.join(join)}")
            if not (is_open or settings.url):
                terminal.result("Only this machine can connect. To let others in, add --host 0.0.0.0.")
            elif url.server.startswith("http:"):
                terminal.result(
                    "Traffic is not encrypted. Outside a network that you trust, put TLS in front."
                )
        if root:
            _watch_until_refused(root, setup.token, terminal)
        while True:
            time.sleep(0.5)  # a signal that reaches another thread would not end an endless wait


def _watch_until_refused(root: Path, token: str, terminal: Terminal) -> None:
    """An owner may revoke the token or delete the project. Everyone else still needs the server."""
    try:
        watch(root, token, terminal)
    except Refusal as refusal:
        terminal.say(f"{root} no longer syncs: {refusal} The server goes on; restart it to sync the folder.")


def _command() -> str:
    """How to run this program from another shell."""
    return "syncline" if shutil.which("syncline") else os.path.abspath(sys.argv[0])


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)
