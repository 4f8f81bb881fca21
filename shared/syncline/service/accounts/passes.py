"""Short-lived secrets that stand for a credential: a login's access tokens, and WebSocket tickets."""

import secrets

from msgspec.structs import replace

from syncline.service.accounts.grants import Credential, secret_hash
from syncline.store.documents import Documents, SingleUse
from syncline.store.ports import Ports


class _Pass(SingleUse, frozen=True):
    credential: Credential
    expires: int


class Passes:
    def __init__(self, ports: Ports, partition: str, prefix: str, seconds: int) -> None:
        self._clock = ports.clock
        self._passes = Documents(ports.table, partition, _Pass)
        self.prefix, self.seconds = prefix, seconds

    def make(self, credential: Credential) -> str:
        secret, expires = self.prefix + secrets.token_urlsafe(32), int(self._clock.time()) + self.seconds
        self._passes.put(secret_hash(secret), _Pass(credential, expires), expires=expires)
        return secret

    def show(self, secret: str) -> Credential | None:
        """The credential, which now expires with the pass."""
        found = self._passes.get(secret_hash(secret))
        return replace(found.credential, expires=found.expires) if found else None

    def spend(self, secret: str) -> Credential | None:
        """The credential, for the first caller only."""
        found = self._passes.get(hash := secret_hash(secret))
        if found and found.expires > self._clock.time() and self._passes.spend(hash, expires=found.expires):
            return found.credential
        return None
