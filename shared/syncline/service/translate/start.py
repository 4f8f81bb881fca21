"""Estimating a translation job, starting it, and asking after it."""

import secrets
from contextlib import suppress

from syncline.model.blocks import digest
from syncline.model.errors import Code, Refusal
from syncline.model.masking import Unfit
from syncline.service.blocks.content import Content, item_key, target_key
from syncline.service.blocks.names import item_name, locale_name
from syncline.service.branch import Branch
from syncline.service.core import Core
from syncline.service.jobs import Translate, enqueue
from syncline.service.streams.state import require_visible, require_writable
from syncline.service.translate.chat import Chat
from syncline.service.translate.providers import Provider, Pseudo
from syncline.service.translate.records import KEPT_SECONDS, Record, cost_of, records_of
from syncline.service.translate.wanted import Memory, wants
from syncline.wire.project import FLAT
from syncline.wire.translate import Progress, TranslateRequest

NO_PROVIDER = (
    "The server has no translation provider. Its operator sets SYNCLINE_TRANSLATE_PROVIDER to `amazon`, "
    "or to `chat` with SYNCLINE_CHAT_URL and SYNCLINE_CHAT_MODEL."
)

_MAX_SCOPE_BYTES = 100_000


def provider_for(core: Core, *, pseudo: bool) -> Provider | None:
    settings = core.settings
    if pseudo:
        return Pseudo()
    if core.provider is None and settings.translate_provider == "chat":
        return Chat(settings.chat_url, settings.chat_model, lambda: settings.chat_key)
    return core.provider


def start(branch: Branch, request: TranslateRequest) -> Progress:
    core, caller = branch.core, branch.caller
    caller.require_write()
    if caller.project.workspace == FLAT and not request.pseudo:
        raise Refusal(Code.FORBIDDEN, "An anonymous project starts no paid job. Run: syncline claim")
    items, locales = _scope(request, caller.project.languages)
    id = digest(
        f"{caller.grant.user} {branch.stream.fork.name} {request.request_id or secrets.token_hex(16)}"
    )
    records, provider = records_of(core, caller.project.id), provider_for(core, pseudo=request.pseudo)
    with branch.read() as content:
        if unknown := next((name for name in items if not content.has(item_key(name))), None):
            raise Refusal(
                Code.NOT_FOUND,
                f"The stream has no item named {unknown}. Name a source file, and push it first.",
            )
        estimate = _estimate(
            content,
            items or content.item_names(),
            caller.project.languages[0],
            locales,
            provider,
            pseudo=request.pseudo,
        )
        estimate.cost_usd = cost_of(core, estimate.characters)
        if request.dry_run:
            return estimate
        require_writable(branch.stream, caller.grant)
    if estimate.reason and not estimate.from_memory:
        raise Refusal(Code.BAD_REQUEST, NO_PROVIDER)
    core.quotas.require_room(caller.project.workspace, characters=estimate.characters)
    progress = Progress(id, "queued", estimate.provider, estimate.total, kept=estimate.kept)
    expires = int(core.ports.clock.time()) + KEPT_SECONDS
    record = Record(branch.stream.fork.name, caller.grant, locales, items, request.pseudo, expires, progress)
    records.create(id, record, expires=expires)
    enqueue(core.ports.queue, Translate(caller.project.id, id))
    return progress


def progress_of(branch: Branch, id: str) -> Progress:
    require_visible(branch.stream, branch.caller.grant)
    record = records_of(branch.core, branch.caller.project.id).get(id) if len(id) == 16 else None
    if record is None or record.stream != branch.stream.fork.name:
        raise Refusal(Code.NOT_FOUND, "This stream has no such translation job.")
    return record.progress


def _scope(request: TranslateRequest, languages: tuple[str, ...]) -> tuple[list[str], list[str]]:
    if request.locales is None and not (request.item_name and request.target_locale):
        raise Refusal(Code.BAD_REQUEST, "Give item_name and target_locale, or a list of locales.")
    items = sorted({item_name(name) for name in (*request.items, *filter(None, [request.item_name]))})
    named = [*(request.locales or ()), *filter(None, [request.target_locale])]
    locales = sorted(set(map(locale_name, named or languages)) - {languages[0]})
    if not locales:
        raise Refusal(Code.BAD_REQUEST, "There is no target language. Add --locales fr,de.")
    if len("".join([*items, *locales]).encode()) > _MAX_SCOPE_BYTES:
        raise Refusal(Code.TOO_LARGE, "That names too many items. Name none, for all of them.")
    return items, locales


def _estimate(
    content: Content,
    names: list[str],
    source: str,
    locales: list[str],
    provider: Provider | None,
    *,
    pseudo: bool,
) -> Progress:
    estimate = Progress(status="dry_run", provider=provider.name if provider else "")
    for locale in locales:
        content.preload(key for name in names for key in (item_key(name), target_key(name, locale)))
        memory, asked = None, set[object]()
        for name in names:
            wanted, kept = wants(content, name, source, locale, pseudo=pseudo)
            estimate.total, estimate.kept = estimate.total + len(wanted), estimate.kept + kept
            for want in () if pseudo else wanted:
                memory = memory or Memory(content, locale)
                if want.likeness in asked or memory.match(want) is not None:
                    estimate.from_memory += 1
                    continue
                asked.update([want.likeness] if provider else ())
                with suppress(Unfit):  # the job reports it, at no cost
                    sentences = (it for it in want.masked().sentences if it.has_words)
                    estimate.characters += sum(
                        provider.characters(it) if provider else len(it.text) for it in sentences
                    )
    estimate.translated = estimate.total - estimate.from_memory
    estimate.reason = NO_PROVIDER if estimate.translated and provider is None else ""
    return estimate
