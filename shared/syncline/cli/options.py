"""Options that several commands have."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def add_tasks(parser: ArgumentParser, purposes: Mapping[str, str]) -> dict[str, ArgumentParser]:
    """Subcommands. The chosen one's name goes to `task`."""
    tasks = parser.add_subparsers(dest="task", required=True, metavar="TASK")
    return {name: tasks.add_parser(name, help=it, description=it) for name, it in purposes.items()}


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one line of JSON")


def add_dry_run(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")


def add_start_over(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--start-over",
        action="store_true",
        help="forget DIR's sync state and link it afresh; deletes no file",
    )


def add_stream_and_locales(parser: ArgumentParser) -> None:
    parser.add_argument("--stream", help="default: the git branch")
    add_locales(parser)


def add_locales(
    parser: ArgumentParser, help: str = "default: the recipe's languages, or else the project's"
) -> None:
    parser.add_argument(
        "--locales",
        "--locale",
        type=comma_separated,
        action="extend",
        metavar="fr,de",
        help=help,
    )


def add_role(parser: ArgumentParser, default: str) -> None:
    parser.add_argument("--role", choices=["owner", "editor", "translator", "reader"], help=default)
    parser.add_argument("--languages", type=comma_separated, metavar="fr,de", help="a translator's")


def role_of(arguments: Namespace) -> Any:
    return arguments.role or ("translator" if arguments.languages else None)


def folder(text: str) -> Path:
    if not text:
        raise ArgumentTypeError("the folder's name is empty")
    path = Path(text).expanduser().resolve()
    if path.exists() and not path.is_dir():
        raise ArgumentTypeError(f"{text} is not a folder")
    return path


def size(text: str) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,18})|([0-9]{1,6})([KMGT])(?:I?B)?", text.upper())):
        raise ArgumentTypeError(f"{text!r} is not a size, such as 4096, 500K or 2M")
    return int(found[1]) if found[1] else int(found[2]) << 10 * ("KMGT".index(found[3]) + 1)


def comma_separated(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]
