"""`syncline check`"""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from syncline.cli import options
from syncline.cli.github import annotation
from syncline.cli.recipe_report import coverage_lines
from syncline.cli.terminal import Terminal
from syncline.client.recipe.check import CheckReport, check, unreadable
from syncline.client.recipe.git import repository_root
from syncline.client.recipe.recipe import Recipe, find_root
from syncline.model.errors import SynclineError
from syncline.model.wording import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--min-coverage", type=percentage, default=0, metavar="PERCENT", help="that each language must reach"
    )
    options.add_locales(parser, "check only these languages")
    options.add_json(parser)


def run(arguments: Namespace, terminal: Terminal) -> int:
    root = find_root(Path.cwd().resolve())
    report = checked(root, arguments.locales, arguments.min_coverage)
    is_on_github = bool(os.environ.get("GITHUB_ACTIONS"))
    if is_on_github and arguments.json:  # the runner reads standard error too
        for line in annotations(root, report):
            terminal.say(line)
    problems = annotations(root, report) if is_on_github else map(str, report.problems)
    terminal.report(report, [*problems, *verdict_lines(report)], as_json=arguments.json)
    return 1 if report.problems else 0


def checked(root: Path, languages: list[str] | None, min_coverage: float) -> CheckReport:
    """A file that cannot be parsed is a problem like any other."""
    try:
        return check(Recipe(root), languages, min_coverage)
    except SynclineError as error:
        if problems := unreadable(error):
            return CheckReport(problems, {})
        raise


def annotations(root: Path, report: CheckReport) -> Iterator[str]:
    top = repository_root(root) or Path(os.environ.get("GITHUB_WORKSPACE", root)).resolve()
    for problem in report.problems:
        path = Path(os.path.relpath(root / problem.path, top)).as_posix()
        # The log shows only the message, so that names the place too.
        yield annotation("error", str(problem), file=path, line=str(problem.line))


def verdict_lines(report: CheckReport) -> Iterator[str]:
    yield from coverage_lines(report.languages)
    yield f"{counted(len(report.problems), 'problem')}." if report.problems else "No problems."


def percentage(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (number := float(text.removesuffix("%"))) <= 100:
            return number
    raise ArgumentTypeError(f"{text!r} is not a percentage from 0 to 100")
