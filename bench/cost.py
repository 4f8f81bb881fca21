"""What saves would cost on AWS, from calls counted at the ports, and how soon they would show there."""

import random
from pathlib import Path

from bench.folders import contents
from bench.meter import Bill, MeteredSyncline
from bench.run import Run, check, figure, print_table
from bench.saves import time_saves
from bench.tool import wait_until
from syncline.client.folder.watch import HEAD_SECONDS
from syncline.handlers.feed import FeedHandler
from syncline.handlers.live import LiveHandler
from syncline.service.settings import Settings
from syncline.service.usage.prices import USD, price
from syncline.wire import live

_DAYS = 30
_MONTH = _DAYS * 24 * 3600
_IDLE: Bill = {"alarm-month": 3, "SQS request": 5 * _MONTH / 20}  # Lambda's five pollers, each every 20 s
_DEVICES, _TEAM_SAVES_A_DAY, _WORKING_DAY = 10, 5 * 200, 8 * 3600
_NOTES = 500
_GATEWAY_MS, _STREAM_MS = 15, 213


def _some_notes(run: Run) -> Path:
    """A sample, since ten devices would take long to fetch them all."""
    folder, notes = (
        run.new_folder(),
        sorted(it for it in contents(run.notes).items() if it[0].suffix == ".md"),
    )
    for path, content in random.Random(1).sample(notes, min(_NOTES, len(notes))):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def _bill_of_a_save(tool: MeteredSyncline, count: int) -> Bill:
    tool.take_bill()
    tool.until_posted.clear()
    time_saves(tool, count, pause=0.005)
    return {item: amount / count for item, amount in tool.take_bill().items()}


def _add_listeners(run: Run, tool: MeteredSyncline, count: int) -> None:
    folders = [run.new_folder() for _ in range(count)]
    tool.watch_folders(*folders)
    wait_until(lambda: all(contents(it) == contents(tool.a) for it in folders), every=0.5)
    tool.listeners += folders


def _price_of_staying_connected(tool: MeteredSyncline) -> float:
    """For one device that is on all month: its minutes, its reconnections and its regular pulls."""
    with tool.connection() as connection:
        cursor = connection.request(live.Pull("0"), live.Changes).cursor
    tool.take_bill()
    with tool.connection() as connection:
        connection.request(live.Pull(cursor, subscribe=True), live.Changes)
        opening = price(tool.take_bill())
        tool.clock.skipped += HEAD_SECONDS
        connection.request(live.Pull(cursor), live.Changes)
        pull = price(tool.take_bill())
    reconnection = opening + price(tool.take_bill())
    return _MONTH * (
        USD["connection minute"] / 60 + reconnection / Settings().connection_seconds + pull / HEAD_SECONDS
    )


def count_cost(run: Run) -> None:
    count, team_count = run.scaled_saves(1000), run.scaled_saves(100)
    with run.served(MeteredSyncline, _some_notes(run)) as tool:
        tool.first_sync()
        tool.watch()
        _add_listeners(run, tool, 1)
        in_a_row = _bill_of_a_save(tool, count)

        _add_listeners(run, tool, _DEVICES - 3)
        tool.seconds_a_save = _WORKING_DAY / _TEAM_SAVES_A_DAY
        in_a_team = _bill_of_a_save(tool, team_count)
        live_ms, feed_ms = (1000 * tool.until_posted[it] / team_count for it in (LiveHandler, FeedHandler))
        connected = _DEVICES * _price_of_staying_connected(tool)
        saved = contents(tool.a)
        check(all(contents(it) == saved for it in tool.listeners), "A listener missed a save.")

    print_table(
        ("Billed for a save", f"2 listeners, mean of {count:,}", f"9 listeners, mean of {team_count:,}"),
        ((it, in_a_row.get(it, 0), in_a_team.get(it, 0)) for it in USD if it in in_a_row | in_a_team),
    )
    team = {
        f"{_TEAM_SAVES_A_DAY * _DAYS:,} saves": _TEAM_SAVES_A_DAY * _DAYS * price(in_a_team),
        f"{_DEVICES} devices, always connected": connected,
        "The idle stack": price(_IDLE),
    }
    print_table(("Five people", "USD a month"), team.items())
    run.aim("1,000 saves, two listeners", 1000 * price(in_a_row), "USD", "the budget", 0.02, 1)
    run.aim("Five people, a month", sum(team.values()), "USD", "Obsidian Sync", 20, 0.1)
    run.aim("Idle, a month", price(_IDLE), "USD", "the budget", 1, 1)

    steps = {
        "Gateway and a warm call": float(_GATEWAY_MS),
        "The live function, until it has answered": live_ms,
        "DynamoDB's stream": float(_STREAM_MS),
        "The feed function, until it has posted": feed_ms,
    }
    total = ("In all", f"about {figure(round(sum(steps.values()), -1))}")
    print_table(("Save to visible on AWS: a model, not a measurement", "ms"), [*steps.items(), total])
