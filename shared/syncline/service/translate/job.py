"""The worker's part: rounds of translating and committing, until the job is done or its time is up.

No answer is paid for twice. One worker at a time holds a stream's lease, each answer and then the round's
results rest in the bucket before they are committed, and a commit names its round.
"""

import secrets
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from syncline.model.blocks import source_key
from syncline.model.errors import Refusal
from syncline.model.translations import written
from syncline.service.accounts.grants import Caller, Credential
from syncline.service.blocks.content import Content, item_key, target_key
from syncline.service.branch import Branch
from syncline.service.core import Core
from syncline.service.jobs import Translate, enqueue
from syncline.service.projects import Project
from syncline.service.streams.state import require_writable
from syncline.service.translate.records import TRANSLATED, Record, cost_of, records_of
from syncline.service.translate.round import Results, Round, stored
from syncline.service.translate.start import NO_PROVIDER, provider_for
from syncline.service.translate.steps import Steps
from syncline.service.translate.wanted import may_replace
from syncline.store.documents import Documents
from syncline.store.ports import TEMPORARY

WORK_SECONDS = 60  # no step begins after this, which leaves the slowest four of the worker's five minutes
OUTAGE_SECONDS = (30, 120, 600)

_LEASE_SECONDS = 330
_BUSY_SECONDS = 3
_LISTED_FAILURES = 100


class _Lease(Struct, frozen=True):
    job: str = ""
    holder: str = ""  # empty after a failure: the job has to land its round before another job begins
    until: float = 0


def run_job(core: Core, project: Project, job: Translate) -> None:
    records = records_of(core, project.id)
    if (record := records.get(job.id)) is None or record.progress.status in ("completed", "failed"):
        return
    leases, now = Documents(core.ports.table, f"translating#{project.id}", _Lease), core.ports.clock.time()
    mine = _Lease(job.id, secrets.token_hex(8), now + _LEASE_SECONDS)

    def take(held: _Lease) -> _Lease:
        return mine if held.until < now or (held.job, held.holder) == (job.id, "") else held

    if leases.update(record.stream, _Lease(), take) != mine:
        enqueue(core.ports.queue, job, delay=_BUSY_SECONDS)
        return
    left = replace(mine, holder="")
    try:
        record = records.get(job.id) or record  # the last holder may have moved it on
        delay, left = _Job(core, project, record).run(now + WORK_SECONDS), _Lease()
    finally:
        leases.update(record.stream, mine, lambda held: left if held == mine else held)
    if delay is not None:
        enqueue(core.ports.queue, job, delay=delay)


class _Job:
    def __init__(self, core: Core, project: Project, record: Record) -> None:
        self._core, self._project, self._record = core, project, record
        self._progress = record.progress
        self._branch = Branch.named(
            core, Caller(Credential(""), record.grant, project, "translate"), record.stream
        )
        self._provider = provider_for(core, pseudo=record.pseudo)
        self._steps = Steps(record, project.languages[0], has_provider=self._provider is not None)

    def run(self, deadline: float) -> int | None:
        """Returns the delay after which to go on, or None at the end."""
        record, delay, first_round = self._record, 0, self._record.rounds
        while self._progress.status in ("queued", "in_progress"):
            if delay or (record.rounds > first_round and self._core.ports.clock.time() > deadline):
                return delay
            try:
                delay = self._round(deadline)
            except Refusal as refusal:
                if refusal.code.retryable:
                    raise
                self._end(str(refusal))
            records_of(self._core, self._project.id).put(
                self._progress.job_id, record, expires=record.expires
            )
        return None

    def _round(self, deadline: float) -> int:
        record, progress, blobs = self._record, self._progress, self._core.ports.blobs
        name = f"{progress.job_id}-{record.rounds}"
        key = f"{TEMPORARY}{self._project.id}/translated/{name}"
        earlier = stored(blobs, key, Results)
        results = earlier or self._translate(key, deadline)
        if results is None:
            is_short = self._provider is None and progress.from_memory < progress.total
            self._end(NO_PROVIDER if is_short else "")
            return 0
        if results.characters and not earlier:
            blobs.put(key, msgspec.json.encode(results))
        if results.made or results.characters:
            self._branch.write(lambda content: self._store(content, results, name))

        record.rounds += 1
        from_memory = sum(made.origin == "memory" for _, made in results.made)
        progress.status = "in_progress"
        progress.from_memory += from_memory
        progress.translated += len(results.made) - from_memory
        progress.characters += results.characters
        progress.cost_usd = cost_of(self._core, progress.characters)
        failures = [failure for failure in results.failures if failure not in progress.failures]
        progress.failed += len(failures)
        progress.failures = [*progress.failures, *failures][:_LISTED_FAILURES]
        if not results.outage:
            record.reached, record.outages = results.reached, 0
            return 0
        record.outages = 1 if results.characters else record.outages + 1
        if results.is_hopeless or record.outages > len(OUTAGE_SECONDS):
            self._end(results.outage)
            return 0
        progress.reason = f"{results.outage} Trying again."
        return OUTAGE_SECONDS[record.outages - 1]

    def _translate(self, prefix: str, deadline: float) -> Results | None:
        # The stream is not held while the provider works.
        with self._branch.read() as content:
            require_writable(self._branch.stream, self._record.grant)
            if not (steps := self._steps.next(content)):
                return None
            voices = _voices(content, {want.item for step in steps for want in step})
        results = Results(self._record.reached)
        round = Round(
            self._core, self._provider, self._steps.memories.get(steps[0][0].locale), results, prefix
        )
        for step in steps:
            try:
                round.run(step, self._project.languages[0], voices, self._project.workspace)
            except Refusal:
                if step is steps[0]:
                    raise
                break  # what is paid for lands first, and the next round meets the quota again
            results.reached = step[-1].locale, step[-1].item, step[-1].key
            if results.outage or self._core.ports.clock.time() > deadline:
                break
        return results

    def _store(self, content: Content, results: Results, round: str) -> None:
        if content.tag(TRANSLATED) == round:
            return
        names = {want.item for want, _ in results.made}
        locale, version = results.reached[0], content.tree.version + 1
        content.preload(key for name in names for key in (item_key(name), target_key(name, locale)))
        held = {name: content.translations(name, locale) for name in names}
        sources = {name: {block.key: block.text for block in content.item(name).blocks} for name in names}
        for want, made in results.made:
            by_key = held[want.item].by_key
            # A person may have got there first, or the source may have changed again.
            if may_replace(by_key.get(want.key), pseudo=self._record.pseudo):
                now = sources[want.item].get(source_key(want.key, sources[want.item]) or "", want.source)
                made = replace(made, earlier_source=None if now == want.source else want.source)
                by_key[want.key] = replace(written(by_key.get(want.key), made), version=version)
        for name, translations in held.items():
            content.write(key := target_key(name, locale), translations, content.tag(key) or "")
        content.write(TRANSLATED, None, round)
        content.paid_characters = results.characters

    def _end(self, reason: str) -> None:
        self._progress.status, self._progress.reason = "failed" if reason else "completed", reason


def _voices(content: Content, names: set[str]) -> dict[str, Any]:
    context = content.context()
    collections = {name: context.collections.get(content.item(name).collection) for name in names}
    return {name: context.voices.get(it.voice_profile) if it else None for name, it in collections.items()}
