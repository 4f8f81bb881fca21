"""The tasks of `syncline admin` that watch and limit workspaces."""

import dataclasses
import re
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from syncline.cli import options
from syncline.cli.terminal import Terminal
from syncline.cli.usage_report import QUOTAS, add_months, describe_quotas, describe_suspension, table
from syncline.service.core import Core
from syncline.service.projects import Workspace
from syncline.service.usage.report import report
from syncline.wire.project import FLAT

_MAX_REASON = 200


def add_tasks(tasks: Any) -> list[ArgumentParser]:
    """`tasks` is what `add_subparsers` returned."""

    def add(name: str, purpose: str, act: Callable[[Core, Namespace, Terminal], int]) -> ArgumentParser:
        task: ArgumentParser = tasks.add_parser(name, help=purpose, description=purpose)
        task.set_defaults(act=act)
        return task

    listing = add("workspaces", "list the workspaces", _list)
    suspend = add("suspend", "refuse a workspace's writes; it can still read and export", _suspend)
    resume = add("resume", "end a suspension", _resume)
    quota = add("quota", "show or set a workspace's quotas; `default` follows the server's", _set_quotas)
    usage = add("usage", "report every workspace's usage and cost", _report)
    for task in (suspend, resume, quota):
        add_workspace(task)
    suspend.add_argument("--reason", type=_reason, default="", help="its members see this")
    for name, what in QUOTAS.items():
        kind, example = (_bytes, "10G") if name == "stored_bytes" else (_number, "N")
        quota.add_argument(
            f"--{name.replace('_', '-')}", type=kind, default=SUPPRESS, metavar=example, help=what
        )
    add_months(usage)
    return [listing, suspend, resume, quota, usage]


def add_workspace(task: ArgumentParser) -> None:
    task.add_argument("workspace", help="as `syncline admin workspaces` lists it")


def _list(core: Core, arguments: Namespace, terminal: Terminal) -> int:
    shown = [_shown(core, workspace) for workspace in core.projects.workspaces()]
    lines = [line for _, line in shown] or ["There is no workspace yet."]
    terminal.report({"workspaces": [value for value, _ in shown]}, lines, as_json=arguments.json)
    return 0


def _suspend(core: Core, arguments: Namespace, terminal: Terminal) -> int:
    return _change(core, arguments, terminal, lambda held: replace(held, suspended=arguments.reason))


def _resume(core: Core, arguments: Namespace, terminal: Terminal) -> int:
    return _change(core, arguments, terminal, lambda held: replace(held, suspended=None))


def _set_quotas(core: Core, arguments: Namespace, terminal: Terminal) -> int:
    given = {name: limit for name, limit in vars(arguments).items() if name in QUOTAS}
    return _change(
        core,
        arguments,
        terminal,
        lambda held: replace(held, quotas=dataclasses.replace(held.quotas, **given)),
    )


def _report(core: Core, arguments: Namespace, terminal: Terminal) -> int:
    slugs = [*(workspace.slug for workspace in core.projects.workspaces()), FLAT]
    *reports, anonymous = (report(core, slug, arguments.month, arguments.months) for slug in slugs)
    if any(used.cost_usd for used in anonymous.months):
        reports.append(anonymous)
    rows = [
        (f"{used.month} {'(anonymous)' if usage is anonymous else usage.workspace}", used)
        for usage in reports
        for used in usage.months
    ]
    total = round(sum(used.cost_usd for _, used in rows), 8)
    lines = [*table("workspace", rows), f"In all: about ${total:,.4f}."]
    terminal.report({"workspaces": reports, "cost_usd": total}, lines, as_json=arguments.json)
    return 0


def _change(
    core: Core, arguments: Namespace, terminal: Terminal, change: Callable[[Workspace], Workspace]
) -> int:
    value, line = _shown(core, core.projects.change_workspace(arguments.workspace, change))
    terminal.report(value, [line], as_json=arguments.json)
    return 0


def _shown(core: Core, it: Workspace) -> tuple[dict[str, object], str]:
    projects = len(core.projects.ids_in(it.slug))
    value = {"workspace": it.slug, "projects": projects, "suspended": it.suspended, "quotas": it.quotas}
    quotas = describe_quotas(it.quotas) or "the server's"
    state = describe_suspension(it.suspended) or "active"
    return value, f"{it.slug}  {state}  projects: {projects}  quotas: {quotas}"


def _reason(text: str) -> str:
    if len(text) > _MAX_REASON or not text.isprintable():
        raise ArgumentTypeError(f"write one line of at most {_MAX_REASON} characters")
    return text


def _number(text: str) -> int | None:
    if text != "default" and not re.fullmatch(r"[0-9]{1,18}", text):
        raise ArgumentTypeError("write a whole number, or `default`")
    return None if text == "default" else int(text)


def _bytes(text: str) -> int | None:
    return None if text == "default" else options.size(text)
