"""Server settings, for both homes. Each is the variable `SYNCLINE_` plus its name in capitals."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from syncline.model.errors import SynclineError
from syncline.wire.live import MAX_FILE_BYTES

_Positive = Annotated[int, Meta(gt=0)]
_Quota = Annotated[int, Meta(ge=0)] | None

_SWITCH_WORDS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


@dataclass(frozen=True)
class Settings:
    """Not a pydantic model: every function reads it, and only the HTTP API has another use for pydantic."""

    max_file_bytes: Annotated[int, Meta(gt=0, le=MAX_FILE_BYTES)] = 10 * 2**20
    max_files: _Positive = 200_000
    sync_requests_per_minute: _Positive = 10
    messages_per_minute: _Positive = 6000

    # For each workspace that has no quota of its own. None is no limit.
    quota_stored_bytes: _Quota = None
    quota_commits: _Quota = None
    quota_characters: _Quota = None
    quota_projects: _Quota = None

    url: str = ""  # as users reach the server; without it, as each request names it
    oidc_issuers: str = ""  # ISSUER or ISSUER|AUDIENCE, separated by commas; the audience defaults to `url`
    anonymous_projects: bool | None = None  # None: only for a caller on the server's own machine

    page_delay_seconds: Annotated[int, Meta(ge=0, le=900)] = 5  # the pause that ends a burst of saves
    translate_provider: Literal["", "amazon", "chat"] = ""
    translate_usd_per_million: Annotated[float, Meta(ge=0)] = 15  # characters; for estimates
    chat_url: Annotated[str, Meta(pattern=r"^https?://\S+$")] = ""
    chat_model: str = ""
    chat_key: str = field(default="", repr=False)
    chat_key_parameter: str = ""  # the name of an SSM parameter that holds the key

    # The embedded gateway can impose API Gateway's limits.
    gateway_limits: bool = False
    connection_seconds: Annotated[float, Meta(gt=0)] = 7200

    # The template sets these.
    table: str = ""
    bucket: str = ""
    queue_url: str = ""
    ws_endpoint: str = ""
    ws_url: str = ""

    @property
    def audiences(self) -> dict[str, str]:
        """By issuer. Never a request's Host: its sender could name a server that a token was meant for."""
        entries = (entry.partition("|") for entry in self.oidc_issuers.replace(",", " ").split())
        return {issuer: audience or self.url.rstrip("/") for issuer, _, audience in entries}

    def __post_init__(self) -> None:
        if not all(re.match(r"https://|http://127\.0\.0\.1[:/]", issuer) for issuer in self.audiences):
            raise SynclineError("SYNCLINE_OIDC_ISSUERS: An issuer is an https URL.")
        if not all(self.audiences.values()):
            raise SynclineError("SYNCLINE_OIDC_ISSUERS: Set SYNCLINE_URL too, or write ISSUER|AUDIENCE.")
        if self.translate_provider == "chat" and not (self.chat_url and self.chat_model):
            raise SynclineError("The chat provider needs SYNCLINE_CHAT_URL and SYNCLINE_CHAT_MODEL.")

    @classmethod
    def read(cls, environment: Mapping[str, str]) -> "Settings":
        given = {}
        for setting in fields(cls):
            if text := environment.get(variable := f"SYNCLINE_{setting.name.upper()}", "").strip():
                if setting.type in (bool, bool | None):
                    text = _SWITCH_WORDS.get(text.lower(), text)
                try:
                    given[setting.name] = msgspec.convert(text, setting.type, strict=False)
                except msgspec.ValidationError as error:
                    raise SynclineError(f"{variable}: {error}. Correct it, or unset it.") from error
        return cls(**given)
