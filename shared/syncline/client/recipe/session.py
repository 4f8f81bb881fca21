"""One command's recipe, stream and server."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from functools import cached_property
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote, urlencode

from syncline.client.api import Api
from syncline.client.recipe.background import in_background
from syncline.client.recipe.cache import Cache
from syncline.client.recipe.checkout import Checkout, languages_of
from syncline.client.recipe.git import resolve_stream
from syncline.client.recipe.mirror import Mirror
from syncline.client.recipe.recipe import Recipe, checked_languages
from syncline.wire.blocks import ChangesPage
from syncline.wire.project import ProjectInfo

T = TypeVar("T")


class Session:
    def __init__(
        self, root: Path, stream: str | None, languages: list[str] | None, say: Callable[[str], None]
    ) -> None:
        self.recipe = Recipe(root)
        self.url = self.recipe.url
        self.stream = resolve_stream(stream, self.recipe.stream, os.environ, root)
        self.cache = Cache(root, str(self.url), self.stream)
        self.api = Api(self.url, say)
        self.say = say
        self._chosen = languages
        self._mirror: Mirror | None = None
        for key in self.recipe.ignored_keys:
            say(f"The recipe's `{key}` are kept, but Syncline does not run them.")

    def checkout(self, pages: dict[str, bytes]) -> Checkout:
        """The files here, and those of the server's live pages that the recipe covers."""
        return Checkout(self.recipe, self._languages, only_these=bool(self._chosen), pages=pages)

    @property
    def may_have_pages(self) -> bool:
        return any(rule.may_have_pages for rule in self.recipe.rules)

    @cached_property
    def _languages(self) -> list[str]:
        languages = self._chosen or self.recipe.target_languages
        if not languages and not all(rule.target_languages for rule in self.recipe.rules):
            languages = self.api.get("", ProjectInfo).target_languages
        return checked_languages(languages)

    def request(self, method: str, route: str, message: object, kind: type[T]) -> T:
        return self.api.request(method, f"/sync/{quote(self.stream, safe='')}/{route}", message, kind)

    def mirror(self) -> Mirror:
        return self.fetch_mirror(afresh=False).result()

    def fetch_mirror(self, *, afresh: bool) -> Future[Mirror]:
        """The stream's translations as they are now. Saving them is up to the caller."""
        by_rule = (
            languages_of(it, self._languages, only_these=bool(self._chosen)) for it in self.recipe.rules
        )
        languages = sorted({code for codes in by_rule for code in codes})
        return in_background(lambda: self._caught_up(languages, afresh=afresh))

    def _caught_up(self, languages: list[str], *, afresh: bool) -> Mirror:
        with_pages = self.may_have_pages
        mirror = Mirror(languages, with_pages)
        mirror = mirror if afresh else self._mirror or self.cache.load(mirror)
        since = mirror.cursor
        while True:
            query = {
                "cursor": mirror.cursor,
                "changes_since": since,
                "locales": ",".join(languages),
                "limit": 10**6,
                "pages": str(with_pages).lower(),
            }
            page = self.request("GET", f"pull?{urlencode(query)}", None, ChangesPage)
            if page.reset and mirror.cursor:  # another history, as after a restore
                mirror, since = Mirror(languages, with_pages), 0
                continue
            mirror.absorb(page)
            if not page.has_more:
                mirror.join_rows()
                self._mirror = mirror
                return mirror
