"""The providers that need AWS: Amazon Translate, and a chat endpoint whose key rests in SSM."""

import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, NoRegionError

from syncline.model.masking import MARKER, Sentence, Unfit
from syncline.service.settings import Settings
from syncline.service.translate.chat import Chat
from syncline.service.translate.providers import Batch, Misconfigured, Provider, Unavailable

if TYPE_CHECKING:
    from mypy_boto3_translate import TranslateClient

_MAX_BYTES = 10_000
_SPAN = re.compile(r"<span\s+translate\s*=\s*\W?no\W?\s*>\s*(\{\d+\})\s*</span>")
_PASSING = (
    "TooManyRequestsException",
    "ThrottlingException",
    "InternalServerException",
    "ServiceUnavailableException",
)
# It knows languages by two letters, but for these.
_VARIANTS = {"zh-tw": "zh-TW", "zh-hk": "zh-TW", "zh-hant": "zh-TW", "pt-pt": "pt-PT", "es-mx": "es-MX"} | {
    "fr-ca": "fr-CA",
    "fa-af": "fa-AF",
    "nb": "no",
    "fil": "tl",
    "iw": "he",
    "in": "id",
}


def provider_on_aws(settings: Settings, config: Config) -> Provider | None:
    """Its client is made when it is first needed, so that only a translating worker pays for it."""

    @cache
    def stored_key() -> str:
        try:
            ssm = boto3.Session().client("ssm", config=config)
            found = ssm.get_parameter(Name=settings.chat_key_parameter, WithDecryption=True)
        except (BotoCoreError, ClientError) as error:
            raise Misconfigured("The provider's key cannot be read from its SSM parameter.") from error
        return found["Parameter"]["Value"]

    if settings.translate_provider == "amazon":
        return AmazonTranslate(cache(lambda: boto3.Session().client("translate", config=config)))
    return Chat(settings.chat_url, settings.chat_model, stored_key) if settings.chat_key_parameter else None


class AmazonTranslate:
    name, batch_size, parallel = "amazon", 1, 8

    def __init__(self, client: Callable[[], "TranslateClient"]) -> None:
        self._client = client

    def characters(self, sentence: Sentence) -> int:
        size = len((text := _protected(sentence)).encode())
        return len(text) if size <= _MAX_BYTES else 0

    def translate(self, batch: Batch) -> list[str]:
        return [self._translate(_protected(question.sentence), batch) for question in batch.questions]

    def _translate(self, text: str, batch: Batch) -> str:
        if len(text.encode()) > _MAX_BYTES:
            raise Unfit(f"Amazon Translate takes at most {_MAX_BYTES} bytes at once.")
        try:
            reply = self._client().translate_text(
                Text=text,
                SourceLanguageCode=_code(batch.source_locale),
                TargetLanguageCode=_code(batch.locale),
            )
        except ClientError as error:
            code = error.response["Error"]["Code"]
            cause = f"Amazon Translate answered {code} for {batch.source_locale} to {batch.locale}."
            if code in _PASSING or error.response["ResponseMetadata"]["HTTPStatusCode"] >= 500:
                raise Unavailable(cause) from error
            is_about_the_text = code.startswith(("Unsupported", "TextSize", "InvalidRequest", "Validation"))
            raise (Unfit if is_about_the_text else Misconfigured)(cause) from error
        except (NoCredentialsError, NoRegionError) as error:
            raise Misconfigured("Amazon Translate needs AWS credentials and a region.") from error
        except BotoCoreError as error:
            raise Unavailable(f"Amazon Translate cannot be reached: {type(error).__name__}.") from error
        return _SPAN.sub(r"\1", reply["TranslatedText"])


def _protected(sentence: Sentence) -> str:
    return MARKER.sub(r'<span translate="no">\g<0></span>', sentence.text)


def _code(locale: str) -> str:
    language, *rest = re.split(r"[-_;@]", locale.lower())
    names = [*(f"{language}-{part}" for part in rest), language]
    return next((_VARIANTS[name] for name in names if name in _VARIANTS), language)
