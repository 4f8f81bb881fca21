"""`push/init` and `push/diff`: what does the server lack? They write nothing."""

from syncline.model.ancestry import is_superseded
from syncline.model.hashes import root_hash
from syncline.model.translations import shown_digest
from syncline.service.blocks.accepted import last_git_commit, last_push_version
from syncline.service.blocks.content import Content, item_key, target_key
from syncline.service.blocks.names import item_name, locale_name
from syncline.service.blocks.uploads import Basis
from syncline.wire.blocks import DiffReply, DiffRequest, InitReply, InitRequest, ItemDigests, ItemNeeds


def init(content: Content, stream: str, request: InitRequest, fork: int | None) -> InitReply:
    reply = InitReply(Basis(last_push_version(content), fork).new_upload_id(), "diff_computed")
    last = last_git_commit(content, stream)
    if request.git and last and not request.force and is_superseded(request.git, last):
        reply.status = "superseded"
        return reply

    hashes = request.item_hashes or {}
    for name, hash in hashes.items():
        if request.complete and hash and content.tag(item_key(name)) == hash:
            continue  # most are, and a stored name needs no checking
        if not content.has(item_key(item_name(name))):
            reply.new_items.append(name)
        elif not (request.complete and content.is_page(item_name(name))):
            # kapi's hashes see only trimmed text. With --force, equal ones can hide a new key or link.
            reply.changed_items.append(name)
    reply.unchanged_item_count = len(hashes) - len(reply.new_items) - len(reply.changed_items)
    for name, by_locale in request.target_hashes.items():
        for locale, hash in by_locale.items():
            if content.tag(target_key(name, locale)) == hash:
                continue
            key = target_key(item_name(name), locale_name(locale))
            if content.tag(key) != hash:
                (reply.changed_targets if content.has(key) else reply.new_targets).setdefault(
                    name, []
                ).append(locale)
    if request.complete:
        reply.deleted_items = _absent(content, hashes, len(hashes) - len(reply.new_items))

    if request.context_hash:
        context, declared = content.context(), request.collections or []
        held = context.declared_hashes()
        if request.complete:  # an undeclared collection would otherwise look like a change for ever
            held = {name: held[name] for name in declared if name in held}
        reply.context_changed = root_hash(held) != request.context_hash
        reply.undeclared_collections = context.undeclared(declared)

    # A newer commit is recorded even if it changes nothing, or an older job could still land after it.
    is_new_commit = request.git and (last is None or last.id != request.git.id)
    has_content = reply.new_items or reply.changed_items or reply.changed_targets or reply.new_targets
    if not (has_content or reply.context_changed or is_new_commit):
        reply.status = "unchanged"
    return reply


def _absent(content: Content, offered: dict[str, str], known: int) -> list[str]:
    if known == content.item_count():
        return []
    return [name for name in content.item_names() if name not in offered and not content.is_page(name)]


def diff(content: Content, request: DiffRequest) -> DiffReply:
    if request.block_hashes is not None:
        item_name(request.item_name)
    items = {item_name(name): digests for name, digests in request.items.items()}
    content.preload(item_key(name) for name, digests in items.items() if digests.blocks is not None)
    content.preload(target_key(name, locale) for name, digests in items.items() for locale in digests.targets)
    # Every block that kapi offers is asked for, for the same reason as in `init`.
    needed = list(request.block_hashes or {})
    return DiffReply(needed, items={name: _needs(content, name, digests) for name, digests in items.items()})


def _needs(content: Content, name: str, offered: ItemDigests) -> ItemNeeds:
    needs = ItemNeeds()
    if offered.blocks is not None:
        held = {block.digest: block.key for block in content.item(name).blocks}
        needs.blocks = [digest for digest in offered.blocks if digest not in held]
        needs.replaced = [held[digest] for digest in held.keys() - set(offered.blocks)]
    for locale, digests in offered.targets.items():
        stored = content.translations(name, locale)
        shown = {shown_digest(key, it.shown, it.draft) for key, it in stored.by_key.items()}
        shown |= {shown_digest(key, it, False) for key in stored.leftovers for it in stored.leftovers_at(key)}
        needs.targets[locale] = [digest for digest in digests if digest not in shown]
    return needs
