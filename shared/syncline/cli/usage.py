"""`syncline usage`"""

from argparse import ArgumentParser, Namespace

from syncline.cli import options
from syncline.cli.place import add_server, find_workspace
from syncline.cli.terminal import Terminal
from syncline.cli.usage_report import add_months, describe_quotas, describe_suspension, table
from syncline.wire.usage import Usage


def add_arguments(parser: ArgumentParser) -> None:
    add_months(parser)
    add_server(parser)
    options.add_json(parser)


def run(arguments: Namespace, terminal: Terminal) -> int:
    api = find_workspace(arguments, terminal).routes("usage")
    usage = api.get("", Usage, month=arguments.month, months=arguments.months)
    lines = [
        *table(usage.workspace, ((used.month, used) for used in usage.months)),
        f"Projects: {usage.projects}. Quotas: {describe_quotas(usage.quotas) or 'none'}.",
    ]
    if suspension := describe_suspension(usage.suspended):
        lines.append(f"The workspace is {suspension}. It can be read and exported, but not changed.")
    terminal.report(usage, lines, as_json=arguments.json)
    return 0
