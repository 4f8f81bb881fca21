"""Where tokens rest: the OS keychain, or else a file that only the user can read. Each is named by a URL."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from syncline.model.errors import SynclineError
from syncline.model.hashes import content_hash
from syncline.system.files import write_whole
from syncline.system.places import data_directory

_SERVICE = "syncline"
_IN_KEYCHAIN = b"keychain"  # in the file, so that a name with no token is spared the slow import


class Stored(Struct, omit_defaults=True):
    token: str
    refresh_token: str = ""
    expires: float = 0


def load(name: str) -> Stored | None:
    try:
        return _read(name)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise SynclineError(
            f"The stored token for {name} is damaged. Delete {_file(name)}, and sign in again."
        ) from error


def _read(name: str) -> Stored | None:
    with suppress(FileNotFoundError):
        data = _file(name).read_bytes()
        if data != _IN_KEYCHAIN:
            return msgspec.json.decode(data, type=Stored)
        import keyring

        with suppress(keyring.errors.KeyringError):
            if text := keyring.get_password(_SERVICE, name):
                return msgspec.json.decode(text, type=Stored)
    return None


def save(name: str, stored: Stored, *, in_file: bool = False) -> None:
    """`in_file`: the token rests in a file anyway, so the keychain is not worth a prompt."""
    data = msgspec.json.encode(stored)
    write_whole(_file(name), data if in_file or not _to_keychain(name, data.decode()) else _IN_KEYCHAIN)


def _to_keychain(name: str, text: str) -> bool:
    import keyring

    with suppress(keyring.errors.KeyringError):
        keyring.set_password(_SERVICE, name, text)
        return keyring.get_password(_SERVICE, name) == text  # the null backend drops it silently
    return False


def forget(name: str) -> None:
    import keyring

    with suppress(keyring.errors.KeyringError):
        keyring.delete_password(_SERVICE, name)
    _file(name).unlink(missing_ok=True)


def _file(name: str) -> Path:
    return data_directory() / "tokens" / content_hash(name.encode())
