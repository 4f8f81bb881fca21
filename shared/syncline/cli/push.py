"""`syncline push`"""

from argparse import ArgumentParser, Namespace
from itertools import chain
from pathlib import Path

from syncline.cli import options
from syncline.cli.recipe_report import flag_lines, push_lines
from syncline.cli.terminal import Terminal
from syncline.client.recipe.push import push
from syncline.client.recipe.recipe import find_root
from syncline.client.recipe.session import Session


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="even if the stream has a newer git commit")
    parser.add_argument("--no-brand", action="store_true", help="declare the collections without voices")
    options.add_stream_and_locales(parser)
    options.add_dry_run(parser)
    options.add_json(parser)


def run(arguments: Namespace, terminal: Terminal) -> int:
    session = Session(find_root(Path.cwd().resolve()), arguments.stream, arguments.locales, terminal.say)
    report = push(
        session, dry_run=arguments.dry_run, force=arguments.force, with_voices=not arguments.no_brand
    )
    terminal.report(report, chain(flag_lines(report.flagged), push_lines(report)), as_json=arguments.json)
    return 0
