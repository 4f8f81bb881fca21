"""`syncline status`, for a recipe: each language's coverage on the server, and what waits either way."""

from msgspec import Struct

from syncline.client.recipe.documents import Document
from syncline.client.recipe.flags import Flag, flags
from syncline.client.recipe.governance import declared_context, divergences
from syncline.client.recipe.offer import Offer
from syncline.client.recipe.pull import plan_rewrites
from syncline.client.recipe.push import describe_offer
from syncline.client.recipe.session import Session
from syncline.model.coverage import Coverage, counted_keys


class RecipeStatus(Struct):
    project_url: str
    stream: str
    languages: dict[str, Coverage]
    to_push: list[str]
    to_pull: list[str]
    divergences: list[str]
    flagged: list[Flag]  # on the server


def recipe_status(session: Session) -> RecipeStatus:
    contexts = declared_context(session.recipe)
    mirror = session.mirror()
    offer = Offer(session, contexts, None, force=False, mirror=mirror)
    languages = {language: Coverage() for language in offer.checkout.languages}
    flagged: list[Flag] = []
    to_pull: list[str] = []

    def examine(document: Document) -> None:
        parsed = document.parse(mirror)
        counted = counted_keys(parsed.source.blocks)
        for language, file in document.targets.items():
            held = mirror.of(document.name, language).by_key
            languages[language].add(counted, held)
            flagged.extend(flags(document.format, parsed.source.texts, file.path, language, held))
        to_pull.extend(
            it.report.path for it in plan_rewrites(document, parsed, mirror) if it.report.is_changed
        )

    offer.checkout.each(examine)
    unsent = describe_offer(session, offer)
    to_push = [item.name for item in unsent.items] + unsent.removed_items
    return RecipeStatus(
        str(session.url),
        session.stream,
        languages,
        to_push,
        to_pull,
        divergences(contexts, mirror.server_context),
        flagged,
    )
