"""What the users did, and so what the end must look like. Each line of a note is a word of its own."""

import re
from collections import Counter, defaultdict

from syncline.model.paths import ancestors, is_conflict_copy

_NAMES = ["a.md", "b.md", "c.md", "d/a.md", "d/b.md", "e/a.md", "a.md/x.md"]
_ACTS = ["create", "append", "append", "insert", "edit", "cut", "rename", "delete"]

# From this seed on, users keep moving a few files about, and over each other.
MOVERS = 1_000_000
_MOVERS_NAMES = ["a.md", "b.md", "d/a.md"]
_MOVERS_ACTS = [*_ACTS, "create", "create", "rename", "rename", "rename", "move over"]


def words_in(content):
    return re.findall(rb"w\d+\.", content)


class Ledger:
    def __init__(self, fate):
        self._fate, self._clock = fate, 0
        self.written, self.removed, self.erased = set(), set(), set()  # erased: from all of a user's files
        self.acknowledged, self.pushes = set(), {}
        # A file's name and words are contested once two users changed it, neither having seen the other.
        self._contested, self._touches = set(), []
        self._sent, self._seen = defaultdict(list), Counter()

    def tick(self):
        self._clock += 1
        return self._clock

    def touch(self, device, things):
        # A file is still the same file after its name and all its words have changed.
        kin = set(things)
        for _, _, earlier in reversed(self._touches):
            if any(isinstance(thing, bytes) for thing in kin & earlier):
                kin |= {thing for thing in earlier if isinstance(thing, bytes)}
        for other, when, theirs in self._touches:
            if kin & theirs and not self._has_seen(device, other, when):
                self._contested |= things | theirs
        self._touches.append((device, self.tick(), things))

    def sent(self, device, began):
        """The server has all that the user did before `began`."""
        self._sent[device].append((began, self.tick()))

    def synced(self, device, began):
        """And the device has all that the server had then."""
        self.sent(device, began)
        self._seen[device] = began

    def _has_seen(self, device, other, when):
        # A 1.0 client cannot tell the server which version it edited, so its word counts for less.
        if other is device:
            return not device.speaks_10
        return any(when < began and ended < self._seen[device] for began, ended in self._sent[other])

    def check(self, files):
        require, live = (
            self._fate.require,
            Counter(word for content in files.values() for word in words_in(content)),
        )
        require(not (lost := self.written - self.removed - live.keys()), "no word is lost", lost)
        for path, content in files.items():
            words = words_in(content)
            require(len(words) == len(set(words)), "nothing is doubled", path, content[:200])
            if is_conflict_copy(path):
                original = re.sub(r" \(conflict [^)]*\)", "", path)
                require(
                    not self._contested.isdisjoint({*words, original}),
                    "no conflict without a cause",
                    path,
                    words,
                )
        doubled = {word for word, count in live.items() if count > 1}
        require(not (doubled := doubled - self._contested), "nothing is doubled", doubled)
        # A word in a conflict copy has not come back: the user removed it from another file.
        named = words_in(b"".join(content for path, content in files.items() if not is_conflict_copy(path)))
        require(
            not (back := self.erased.intersection(named) - self._contested),
            "nothing deleted comes back",
            back,
        )


class User:
    def __init__(self, device, fate, ledger):
        self._device, self._fate, self._ledger = device, fate, ledger

    def act(self):
        chance, ledger, files = self._fate.chance, self._ledger, self._device.files()
        names, acts = (_MOVERS_NAMES, _MOVERS_ACTS) if self._fate.seed >= MOVERS else (_NAMES, _ACTS)
        word, name = b"w%d." % ledger.tick(), chance.choice(names)
        is_free = not any(
            name == path or name in ancestors(path) or path in ancestors(name) for path in files
        )
        path = chance.choice(sorted(files) or [None])
        lines = files[path].splitlines(keepends=True) if path else []
        at = chance.randrange(len(lines) or 1)
        match chance.choice(acts) if path else "create":
            case "create" if is_free:
                # Now and then too large for a frame, so that it goes through the bucket and the worker.
                is_large = chance.random() < 0.15 and not self._device.speaks_10
                saves = {
                    name: word
                    + b"\n"
                    + (chance.randbytes(30_000).hex().encode() + b"\n" if is_large else b"")
                }
            case "append":
                saves = {path: b"".join([*lines, word, b"\n"])}
            case "insert":
                saves = {path: b"".join([*lines[:at], word, b"\n", *lines[at:]])}
            case "edit":
                saves = {path: b"".join([*lines[:at], word, b"\n", *lines[at + 1 :]])}
            case "cut" if len(lines) > 1:
                saves = {path: b"".join([*lines[:at], *lines[at + 1 :]])}
            case "rename" if is_free:
                saves = {path: None, name: files[path]}
            case "move over" if name in files and name != path:
                saves = {path: None, name: files[path]}
            case "delete":
                saves = {path: None}
            case _:
                return
        self._fate.note(self._device.name, "saves", {path: it and words_in(it) for path, it in saves.items()})
        for path, content in saves.items():
            self._device.save(path, content)

        before, after = (
            {word for path in saves for word in words_in(side.get(path) or b"")} for side in (files, saves)
        )
        ledger.written |= after
        ledger.removed |= before - after
        if (
            not self._device.speaks_10
        ):  # a 1.0 client's removal may be taken for an old copy, and not believed
            ledger.erased |= before - set(words_in(b"".join(self._device.files().values())))
        names = {name for path in saves for name in (path, *ancestors(path)) if name.endswith(".md")}
        ledger.touch(self._device, before | after | names)
