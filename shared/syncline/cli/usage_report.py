"""Usage as text, for members and for the operator."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable, Iterator

from syncline.model.wording import byte_size
from syncline.wire.usage import KEPT_MONTHS, MONTH, Limits, MonthUsage

QUOTAS = {
    "stored_bytes": "stored bytes",
    "commits": "commits a month",
    "characters": "characters a month",
    "projects": "projects",
}

_HEADINGS = ("commits", "stored", "characters", "~messages", "~requests", "~minutes", "~moved", "~AWS cost")


def add_months(parser: ArgumentParser) -> None:
    parser.add_argument("--month", type=_month, metavar="YYYY-MM", help="default: this one, in UTC")
    parser.add_argument(
        "--months",
        type=int,
        choices=range(1, KEPT_MONTHS + 1),
        default=1,
        metavar="N",
        help=f"that month and those before it, {KEPT_MONTHS} at most",
    )


def table(heading: str, rows: Iterable[tuple[str, MonthUsage]]) -> Iterator[str]:
    cells = [(heading, *_HEADINGS), *((label, *_cells(used)) for label, used in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for label, *figures in cells:
        yield "  ".join([label.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
    yield "~ marks an estimate. The cost is at AWS's us-east-1 prices, with no free tier."


def describe_quotas(quotas: Limits) -> str:
    return ", ".join(f"{limit:,} {QUOTAS[name]}" for name, limit in vars(quotas).items() if limit is not None)


def describe_suspension(reason: str | None) -> str:
    return "" if reason is None else f"suspended{reason and f' ({reason})'}"


def _cells(used: MonthUsage) -> tuple[str, ...]:
    return (
        f"{used.commits:,}",
        byte_size(used.stored_bytes),
        f"{used.characters:,}",
        f"{used.messages:,}",
        f"{used.requests:,}",
        f"{used.connection_minutes:,.0f}",
        byte_size(used.moved_bytes),
        f"${used.cost_usd:,.4f}",
    )


def _month(text: str) -> str:
    if not re.fullmatch(MONTH, text):
        raise ArgumentTypeError("write it as YYYY-MM")
    return text
