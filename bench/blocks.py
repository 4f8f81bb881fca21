"""Pushes and pulls 100,000 strings in 1,000 files, counting the requests on the way to the server."""

import http.client
import json
import random
import re
import shutil
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import urlsplit

from bench.folders import contents, made_up_words
from bench.git import Git
from bench.ours import SYNCLINE, Syncline
from bench.run import Run, check, print_table, seconds
from bench.samples import made_up_strings
from syncline.wire.chunks import decode_chunk

FILES, _STRINGS_A_FILE = 1000, 100
FIRST_PUSH, ONE_CHANGED, FIRST_PULL = "First push", "One string changed", "First pull"
_MAX_REQUESTS = 8  # for a push of the usual size, besides chunks and polls


class Round(NamedTuple):
    strings: int
    times: dict[str, float]
    counts: dict[str, tuple[int, ...]]
    server_peak_mb: float


class _Counting(ThreadingHTTPServer):
    def __init__(self, upstream: str) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream = upstream
        self.requests: Counter[str] = Counter()
        self.chunks: list[bytes] = []


class _Relay(BaseHTTPRequestHandler):
    server: _Counting

    def relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        kind = re.search(r"/(chunks|status)\b", self.path)
        self.server.requests[kind[1] if kind else "other"] += 1
        self.server.chunks += [body] * (self.command == "PUT")
        upstream = http.client.HTTPConnection(self.server.upstream)
        upstream.request(self.command, self.path, body, dict(self.headers))
        reply = upstream.getresponse()
        self.send_response_only(reply.status)
        for header in reply.getheaders():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(reply.read())

    do_GET = do_POST = do_PUT = do_PATCH = relay


def _write_strings(folder: Path, files: int, seed: int) -> None:
    chance = random.Random(seed)
    words = made_up_words(chance)
    folder.mkdir(parents=True)
    for number in range(files):
        strings = made_up_strings(chance, words, _STRINGS_A_FILE)
        (folder / f"{number}.json").write_text(json.dumps(strings, indent=2) + "\n", encoding="utf-8")


def _change_one(folder: Path) -> None:
    changed = folder / "0.json"
    changed.write_text(changed.read_text().replace('"key50": "', '"key50": "new '))


def time_strings(run: Run, files: int) -> Round:
    times: dict[str, float] = {}
    counts: dict[str, tuple[int, ...]] = {}
    with Syncline(run.new_folder()) as tool:
        tool.serve()
        upstream = urlsplit(tool.url).netloc
        relay = tool.enter_context(_Counting(upstream))
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        tool.callback(relay.shutdown)

        def timed(work: str, command: str) -> int:
            relay.requests.clear()
            relay.chunks.clear()
            times[work] = seconds(tool.run, SYNCLINE, command, cwd=tool.a)
            blocks, sent = sum(len(decode_chunk(chunk).blocks) for chunk in relay.chunks), relay.requests
            counts[work] = sent["other"], sent["chunks"], sent["status"], blocks
            if command == "push" and files <= FILES:
                check(sent["other"] <= _MAX_REQUESTS, f"{work} took {sent['other']} requests.")
            return blocks

        _write_strings(tool.a / "en", files, 1)
        url = tool.url.replace(upstream, f"127.0.0.1:{relay.server_port}")
        tool.run(SYNCLINE, "init", "--url", url, cwd=tool.a)
        strings = files * _STRINGS_A_FILE
        check(timed(FIRST_PUSH, "push") == strings, "The first push did not send every string.")
        changes = []
        for _ in range(run.rounds):
            _change_one(tool.a / "en")
            check(timed(ONE_CHANGED, "push") == 1, "Changing one string did not send exactly one block.")
            changes.append(times[ONE_CHANGED])
        times[ONE_CHANGED] = median(changes)

        _write_strings(tool.a / "de", files, 2)
        recipe = tool.a / "kapi.yaml"
        recipe.write_text(recipe.read_text().replace("[]", "[de]"))
        timed("First push of their translations", "push")
        expected = contents(tool.a / "de")
        shutil.rmtree(tool.a / "de")
        timed(FIRST_PULL, "pull")
        timed("Pull with nothing new", "pull")
        check(contents(tool.a / "de") == expected, "The pull did not give back what was pushed.")
        return Round(strings, times, counts, tool.server_peak_mb())


def _time_floors(run: Run, files: int) -> tuple[float, float]:
    """The bare script; and git's commit and push of one string, plus Python's start with our imports."""
    with Git(run.new_folder()) as git:
        _write_strings(folder := git.a / "en", files, 1)
        git.serve()
        git.commit_and_push()

        def run_bare() -> None:
            count = git.run(sys.executable, Path(__file__).with_name("bare.py"), folder)
            check(int(count) == files * _STRINGS_A_FILE, "The bare script missed some strings.")

        bare, small = [], []
        for _ in range(run.rounds):
            bare.append(seconds(run_bare))
            _change_one(folder)
            start = seconds(git.run, sys.executable, "-c", "import syncline.cli.main, syncline.cli.push")
            small.append(seconds(git.commit_and_push) + start)
    return median(bare), median(small)


def time_blocks(run: Run) -> None:
    files = run.scaled(FILES)
    rounds = [time_strings(run, files) for _ in range(run.rounds)]
    times = {work: median(it.times[work] for it in rounds) for work in rounds[0].times}
    strings = f"{rounds[0].strings:,} strings"
    print_table(
        (strings, "s", "Requests", "Chunks", "Status polls", "Blocks sent"),
        ((work, times[work], *(f"{it:,}" for it in counts)) for work, counts in rounds[-1].counts.items()),
    )
    bare, small = _time_floors(run, files)
    for work in (FIRST_PUSH, FIRST_PULL):
        run.aim(f"{strings}, {work.lower()}", times[work], "s", "the bare script", bare, 3)
    run.aim(ONE_CHANGED, times[ONE_CHANGED], "s", "git and Python's start", small, 2)
