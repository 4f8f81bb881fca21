"""Parses the command line, runs a command, and turns failures into a message and an exit status."""

import argparse
import atexit
import gc
import importlib
import io
import keyword
import os
import signal
import sqlite3
import sys
from types import ModuleType

from syncline.cli.terminal import Terminal
from syncline.model.errors import Code, Refusal, SynclineError

# Each has a module with `add_arguments` and `run`.
_COMMANDS = {
    "serve": "run a server on this machine",
    "sync": "keep a folder in sync",
    "status": "show what is and is not in sync",
    "init": "find the locale files and write a kapi.yaml",
    "push": "send a recipe's strings and translations",
    "pull": "write the server's translations into the files",
    "translate": "translate what is missing or stale",
    "check": "fail on broken placeholders or low coverage",
    "stream": "list, compare, merge and lock branches",
    "history": "show who changed what",
    "restore": "bring back files as they were",
    "conflicts": "list and resolve conflicts",
    "export": "write a project and its history to one archive",
    "import": "load an archive into a server",
    "login": "sign in to a server, or approve a device",
    "logout": "sign out, and revoke this device's login",
    "member": "invite and manage a workspace's members",
    "token": "make, list and revoke tokens",
    "project": "manage projects",
    "claim": "move an anonymous project into your workspace",
    "usage": "show what a workspace has used, and its cost",
    "admin": "operate a server",
}
_TOKEN_HINT = "Check SYNCLINE_TOKEN, or run `syncline login URL`."


def main() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", line_buffering=True)
    gc.disable()  # imports, and a short run, make many objects and few cycles
    command, arguments = _parse(sys.argv[1:])
    # Stopping is safe at any moment, so a service manager's signal is just Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    runs_until_stopped = arguments.command == "serve" or getattr(arguments, "once", True) is False
    if runs_until_stopped:
        gc.freeze()  # what the imports made is never worth a look
        gc.enable()
    atexit.register(gc.freeze)  # spares the interpreter's last collection
    terminal = Terminal()
    try:
        return int(command.run(arguments, terminal))
    except KeyboardInterrupt:
        return 0 if runs_until_stopped else 1
    except Refusal as error:
        hint = f" {_TOKEN_HINT}" if error.code is Code.UNAUTHORIZED else ""
        terminal.say(f"syncline: {error}{hint}")
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (SynclineError, OSError) as error:
        for line in (*getattr(error, "__notes__", ()), error):
            terminal.say(f"syncline: {_in_words(line)}")
    except sqlite3.Error as error:
        terminal.say(
            f"syncline: A database cannot be used: {error}. Check the disk. "
            "If a folder's .syncline/ is damaged, sync it with --url and --start-over, which deletes no file."
        )
    return 1


def _in_words(cause: object) -> str:
    if isinstance(cause, OSError) and cause.filename:
        return f"Cannot use {cause.filename}: {cause.strerror}."
    return str(cause)


def _parse(words: list[str]) -> tuple[ModuleType, argparse.Namespace]:
    parser = argparse.ArgumentParser(
        prog="syncline",
        description="Keeps text and its translations in sync.",
        epilog="`syncline --version` names the release.",
    )
    if words == ["--version"]:
        from importlib.metadata import version

        print(f"syncline {version('syncline')}")
        parser.exit()
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    named = [name for name in _COMMANDS if words[:1] == [name]]
    for name in named or _COMMANDS:
        command = commands.add_parser(name, help=_COMMANDS[name], description=_COMMANDS[name])
        if named:
            _module(name).add_arguments(command)
    arguments = parser.parse_args(words)
    return _module(arguments.command), arguments


def _module(command: str) -> ModuleType:
    return importlib.import_module(f"syncline.cli.{command}{'_' * keyword.iskeyword(command)}")
