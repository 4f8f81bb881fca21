"""What the user sees. Results go to standard output, and everything else to standard error."""

import re
import sys
from collections.abc import Iterable
from contextlib import suppress

import msgspec

_LONG_WORK = 200  # files


class Terminal:
    def __init__(self) -> None:
        self._clear = ""

    def result(self, line: str) -> None:
        self._to_stderr("")
        print(_plain(line))

    def json(self, value: object) -> None:
        self._to_stderr("")
        # JSON is UTF-8 whatever the locale is, and on Windows a pipe's is not.
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value), indent=0) + b"\n")
        sys.stdout.buffer.flush()

    def report(self, value: object, lines: Iterable[str], *, as_json: bool) -> None:
        if as_json:
            self.json(value)
        else:
            for line in lines:
                self.result(line)

    def say(self, line: str) -> None:
        self._to_stderr(_plain(line) + "\n")

    def wrong_usage(self, line: str) -> int:
        """For what argparse cannot see. Returns the exit status."""
        self.say(f"syncline: {line}")
        return 2

    def progress(self, doing: str, remaining: int) -> None:
        if remaining < _LONG_WORK:
            return
        line = f"{doing}: {remaining} files to go"
        if sys.stderr.isatty():
            self._to_stderr(line)
            self._clear = "\r\x1b[K"
        else:
            self.say(line)

    def _to_stderr(self, text: str) -> None:
        # A closed terminal or a full disk under the log is no reason to stop syncing.
        with suppress(OSError):
            print(self._clear + text, end="", file=sys.stderr, flush=True)
        self._clear = ""


def _plain(line: str) -> str:
    """File names and servers' messages must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], line)
