"""Reads a SimpleSync 1.0 listing, which says what a client holds but not what it changed.

The server remembers, per client and path, the last version that both sides held. One socket's
messages are handled in any order, so an old listing can look like a delete or an undo. Those count
only once the client has itself announced the state that they take back. Times are the gateway's,
and only put one client's messages in order.
"""

from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from syncline.model.changes import Change

_REMEMBERED = 16


class Held(Struct, frozen=True, omit_defaults=True):
    """What the server remembers about one path on one client."""

    path: str
    spelling: str | None = None  # the client's name for it, where that is not NFC
    base: str | None = None
    version: int = 0
    announced_at: int | None = None  # when the client first listed `base`
    heard_at: int = 0
    earlier: tuple[str, ...] = ()  # former bases, and pushes that were overtaken
    offered: tuple[tuple[str, int], ...] = ()  # pushed and not yet acknowledged: hash, version
    overtaken: tuple[tuple[str, int], ...] = ()  # the same, but the client has had a later version
    pending: str | None = None  # announced and not yet stored
    # An upload may have been committed without `base` following it, or another file may have this name now.
    is_in_doubt: bool = False

    def change_to(self, hash: str | None, at: int) -> Change:
        is_unsure = self.is_in_doubt or bool(self.offered)
        return Change(self.path, hash, self.base, self.version, at, unsure=is_unsure)

    def was_pushed(self, hash: str) -> bool:
        return any(hash == pushed for pushed, _ in (*self.offered, *self.overtaken))

    def agreed(self, hash: str | None, version: int, at: int, *, announced: bool) -> "Held":
        """Both sides are known to hold `hash`."""
        if hash == self.base:
            if not self.pending and (self.announced_at is not None or not announced):
                return self
            return replace(self, announced_at=self.announced_at or at, heard_at=at, pending=None)
        passed = [offer for offer in self.offered if offer[1] <= version and offer[0] != hash]
        return replace(
            self,
            base=hash,
            version=version,
            announced_at=at if announced else None,
            heard_at=max(at, self.heard_at),
            earlier=tuple(filter(None, (*self.earlier, self.base, *dict(passed))))[-_REMEMBERED:],
            overtaken=(*self.overtaken, *passed)[-_REMEMBERED:],
            offered=tuple(offer for offer in self.offered if offer[1] > version),
            pending=None,
            is_in_doubt=False,
        )

    def offering(self, hash: str, version: int) -> "Held":
        if (hash, version) in self.offered:
            return self
        return replace(self, offered=(*self.offered, (hash, version))[-_REMEMBERED:])

    def acknowledged(self, version: int, at: int) -> "Held":
        """Two functions' posts can cross, so the client may have taken an older version last."""
        hash = next((hash for hash, offered in (*self.offered, *self.overtaken) if offered == version), None)
        # A pending edit was made on the old base, and must be merged against it.
        if hash is None or self.pending or at < self.heard_at:
            return self
        return self.agreed(hash, version, at, announced=False)

    def stored(self, hash: str | None, version: int) -> "Held":
        """An announced change was committed. One that was announced since then still waits."""
        pending = None if self.pending == hash else self.pending
        return replace(self.agreed(hash, version, self.heard_at, announced=True), pending=pending)


class Verdict(Enum):
    NOTHING = auto()
    OFFER = auto()
    EDIT = auto()
    CONFLICT = auto()
    DELETE = auto()


def judge(held: Held, listed: str | None, server: str | None, version: int, at: int) -> tuple[Verdict, Held]:
    """What a listing received at `at` means for one path, and what to remember."""
    offer = Verdict.OFFER if server not in (None, listed) else Verdict.NOTHING
    if at < held.heard_at:
        return Verdict.NOTHING if held.pending else offer, held
    if listed is None and not (held.base or held.earlier or held.pending):
        return offer, held
    if listed == server:
        return Verdict.NOTHING, held.agreed(listed, version, at, announced=True)
    for hash, offered_version in held.offered:
        if hash == listed:
            held = held.agreed(hash, offered_version, at, announced=True)
    if listed == held.base:
        return offer, held.agreed(listed, held.version, at, announced=True)

    takes_back = listed is None or listed in held.earlier
    if takes_back and (held.announced_at is None or held.announced_at >= at):
        return offer, replace(held, pending=None)
    if listed is None:
        return Verdict.DELETE if server == held.base else offer, replace(held, pending=None, heard_at=at)
    verdict = Verdict.EDIT if server in (None, held.base) else Verdict.CONFLICT
    if held.pending and verdict is Verdict.CONFLICT:
        held = replace(held, is_in_doubt=True)
    return verdict, held if held.pending == listed else replace(held, pending=listed, heard_at=at)


def is_believable(listed: int, dropped: int, known: int) -> bool:
    """An empty or gutted listing is more likely a missing folder than a clean-up."""
    return listed > 0 and not (dropped >= 10 and dropped * 2 > known)
