"""Runs each tool on the same folder, checks every result, and prints Markdown tables."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.aging import time_aging
from bench.blocks import time_blocks
from bench.browser import time_browser
from bench.chart import draw
from bench.compare import compare
from bench.cost import count_cost
from bench.folders import contents, prepare
from bench.imports import time_imports
from bench.run import FULL_SAVES, Run, check, print_targets
from bench.tenfold import time_tenfold
from bench.tour import time_tour

_CHART = Path(__file__).parents[1] / "docs" / "performance.svg"
_PARTS = {  # and the programs that each needs
    "folders": (compare, ("git", "syncthing", "unison", "rclone")),
    "strings": (time_blocks, ("git",)),
    "aging": (time_aging, ()),
    "imports": (time_imports, ()),
    "cost": (count_cost, ()),
    "tour": (time_tour, ()),
    "browser": (time_browser, ("chromium",)),
    "tenfold": (time_tenfold, ("git",)),
}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--folder", type=Path, help="default: the notes corpus, or else seeded notes")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--saves", type=int, default=FULL_SAVES, help="fewer also shorten aging and cost")
    parser.add_argument("--size", type=float, default=1, help="scales every input; 0.01 is a quick trial")
    parser.add_argument(
        "--only", choices=_PARTS, action="append", help="repeatable; default: all but tenfold"
    )
    parser.add_argument("--tenfold", action="store_true", help="add ten times the size")
    parser.add_argument("--chart", action="store_true", help="draw the ratios into docs/performance.svg")
    arguments = parser.parse_args()
    if min(arguments.rounds, arguments.saves, arguments.size) <= 0:
        parser.error("--rounds, --saves and --size must be above 0")
    return arguments


def _print_version(program: str) -> None:
    check(shutil.which(program), f"The benchmark needs {program}. On Debian: apt install {program}")
    option = "-version" if program == "unison" else "--version"
    print(subprocess.check_output([program, option], text=True).splitlines()[0])


def main() -> None:
    arguments = _arguments()
    chosen = set(arguments.only or _PARTS.keys() - {"tenfold"}) | (
        {"tenfold"} if arguments.tenfold else set()
    )
    parts = {name: part for name, part in _PARTS.items() if name in chosen}
    for program in sorted({program for _, programs in parts.values() for program in programs}):
        _print_version(program)
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as work:
        run = Run(Path(work), arguments.rounds, arguments.saves, arguments.size)
        source = prepare(arguments.folder, run.notes, run.size)
        sizes = list(map(len, contents(run.notes).values()))
        print(f"{source}: {len(sizes):,} files, {sum(sizes) / 1e6:.1f} MB")
        with run.at_end:
            run.at_end.callback(print_targets, run.targets)  # last, and after a failure too
            for name, (measure, _) in parts.items():
                began = time.monotonic()
                measure(run)
                print(f"({name} took {time.monotonic() - began:.0f} s)", file=sys.stderr)
    if arguments.chart:
        check(run.targets, "These parts have no targets to draw.")
        _CHART.write_text(draw(run.targets), encoding="utf-8")


main()
