"""The seed: the clock, the faults, and who runs next.

There are no threads. At each step of an actor, such as a storage call, another actor may run in the
middle of it. That gives the races of real concurrency, and a seed still replays exactly.
"""

import hashlib
import random
from collections import Counter
from contextlib import contextmanager

_DEEPEST = 3


class Died(BaseException):
    """A process is gone. Nothing that it does while the stack unwinds takes effect."""


class Broken(Exception):
    """A promise does not hold. The message begins with its name."""


class Fate:
    def __init__(self, seed, log=None):
        self.seed = seed
        self.chance = random.Random(seed)
        self.now = 1_800_000_000.0
        self.actors, self.running = [], []
        self.counts, self.trace, self._log = Counter(), hashlib.sha256(), log
        # Each seed has a climate of its own, so that rare faults are not always drowned by common ones.
        self.storminess = self.chance.choice([0.3, 1, 1, 2])
        self._spared = self.chance.sample(
            ["handler dies", "device dies", "storage fails", "interleave", ""], 1
        )
        self.broken = None

    def time(self):
        self.now += 0.001
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def note(self, *event):
        self.trace.update(repr(event).encode())
        if self._log:
            self._log("  " * len(self.running), *event)

    def strikes(self, fault, rate):
        if fault in self._spared or self.chance.random() >= rate * self.storminess:
            return False
        self.counts[fault] += 1
        self.note("!", fault)
        return True

    def require(self, holds, promise, *details):
        if not holds:
            # Kept, since a handler that is further up the stack may swallow the exception.
            self.broken = self.broken or Broken(f"{promise}: {details}")
            raise self.broken

    @contextmanager
    def as_actor(self, actor):
        self.running.append(actor)
        try:
            yield
        finally:
            self.running.pop()

    def run_someone(self):
        """Users can save at any moment. The others do one thing at a time."""
        actor = self.chance.choice(self.actors)
        if actor not in self.running:
            with self.as_actor(actor):
                actor.act()

    def interleave(self, rate):
        if len(self.running) <= _DEEPEST and self.strikes("interleave", rate):
            self.run_someone()
