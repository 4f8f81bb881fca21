"""One folder's three trees, and what is left to do about them."""

import time
from collections.abc import Callable, Collection, Iterator

from syncline.client.folder.agenda import FLUX_SECONDS, Agenda
from syncline.client.folder.disk import Disk
from syncline.client.folder.doubts import Doubts
from syncline.client.folder.errands import Errand
from syncline.client.folder.linking import OpenFolder
from syncline.client.folder.plan import UNKNOWN, Plan, last_copies, make_plan
from syncline.client.folder.problems import Problem
from syncline.client.folder.rules import IGNORE_FILE, IgnoreRules, read_rules
from syncline.client.folder.scan import EVERYTHING, LocalTree
from syncline.client.folder.sealer import Sealer
from syncline.model.hashes import EMPTY_HASH, cursor_version
from syncline.wire.live import Changes


class Replica:
    def __init__(self, folder: OpenFolder, disk: Disk, now: Callable[[], float] = time.monotonic) -> None:
        self.folder = folder
        self.state = folder.state
        self.disk = disk
        self.sealer = Sealer()
        self.local = LocalTree(disk, self.state.link.project, self.state.tracked, self.sealer.offer)
        self.agenda = Agenda()
        self.doubts = Doubts(self.state.tracked)
        self.just_deleted: set[str | None] = set()  # content, since the last plan
        self.now = now
        self._recent_rules: list[tuple[str, ...]] = []
        self._rules_settle_at = 0.0

    def scan(self, names: Collection[str]) -> None:
        if EVERYTHING in names or IGNORE_FILE in names:
            self._read_rules()
            names = [EVERYTHING]
        changed, new_folders = self.local.scan(names)
        # After the scan: a drive that left during it looks like a mass delete.
        self.folder.require_present()
        self.agenda.unsettled.update(self._out_of_step() if changed is None else changed)
        for folder in new_folders:
            # Files can arrive before the system has begun to watch a new folder.
            self.agenda.rescan_at(folder, self.now() + FLUX_SECONDS)

    def _out_of_step(self) -> Iterator[str]:
        """All paths but those for which `agree` would change nothing."""
        files = self.local.files
        yield from files.keys() - self.state.tracked.keys()
        for path, it in self.state.tracked.items():
            file = files.get(path)
            is_agreed = it.base == it.remote and it.base_version == it.remote_version
            if not (is_agreed and file and file.hash == it.base and file.stamp == it.stamp):
                yield path

    def _read_rules(self) -> None:
        """New rules hold at once, and old ones a little longer: mid-save, the file is gone or empty."""
        lines, link = read_rules(self.folder.root), self.state.link
        if lines != (self._recent_rules or [link.rules])[-1]:
            self._recent_rules.append(lines)
            self._rules_settle_at = self.now() + FLUX_SECONDS
            self.agenda.rescan_at(IGNORE_FILE, self._rules_settle_at)
        elif self.now() >= self._rules_settle_at:
            link.rules, self._recent_rules = lines, []
        self.local.rules = IgnoreRules(link.rules, *self._recent_rules)

    @property
    def are_rules_in_flux(self) -> bool:
        return bool(self._recent_rules)

    def absorb(self, changes: Changes) -> None:
        if changes.reset:
            self.state.restart_from(changes.files)
            self.agenda.unsettled.update(self.local.files, self.state.tracked)
        for file in changes.files:
            self.state.set_remote(file)
            self.agenda.unsettled.add(file.path)
        self.state.link.cursor = changes.cursor

    def plan(self) -> Plan:
        """What can be done now. Paths on which both sides agree are recorded and dropped."""
        views, idle, vanished = [], [], set()
        for path in sorted(self.agenda.unsettled):
            local, tracked = self.local.observe(path), self.state.of(path)
            if local is UNKNOWN:
                idle.append(path)
                continue
            if tracked.base and (local is None or local.hash == EMPTY_HASH != tracked.base):
                vanished.add(path)
            if not self.agenda.is_set_back(path, self._sides(path)):
                views.append((path, local, tracked))
        for path in last_copies(views, self.state.tracked, self.just_deleted):
            self.state.set_base(path, None, 0)  # so it goes up again
        self.just_deleted = set()
        self.doubts.note_moves(views)
        plan = make_plan(views, self.agenda.in_flux(vanished, self.now()))
        for path in plan.agreed:
            self.agree(path)
        self.agenda.settled(idle)
        link = self.state.link
        link.deletes.screen(
            plan, self.state.tracked, self.local.files, cursor_version(link.cursor), time.time()
        )
        return plan

    def take(self, errand: Errand) -> None:
        """Call it after a scan."""
        deletes = self.state.link.deletes
        if errand.confirm:
            deletes.confirm(set(errand.confirm))
        if errand.bring_back:
            deletes.release(set(errand.bring_back))
        for path in errand.bring_back - self.local.files.keys():
            self.state.set_base(path, None, 0)  # so it is a file that this device has yet to receive
            self.agenda.unsettled.add(path)
        self.agenda.retry(self.agenda.problems())

    def agree(self, path: str) -> None:
        """The local file is the server's."""
        tracked, local = self.state.of(path), self.local.files.get(path)
        self.state.set_base(path, tracked.remote, tracked.remote_version, local.stamp if local else None)
        self.agenda.settled([path])

    def set_back(self, path: str, problem: Problem) -> None:
        """Leave a path alone for a while, so that the others do not wait on it."""
        self.agenda.set_back(path, problem, self._sides(path), self.now())

    def _sides(self, path: str) -> tuple[str | None, str | None]:
        return self.local.hash_at(path), self.state.of(path).remote
