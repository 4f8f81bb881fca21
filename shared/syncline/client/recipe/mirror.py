"""A copy of one stream's translations, and the cursor that it is good for."""

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from syncline.model.context import ContextEntry
from syncline.model.errors import SynclineError
from syncline.model.hashes import content_hash
from syncline.model.translations import Translations
from syncline.wire.blocks import ChangesPage

_DECODER = msgspec.json.Decoder(Translations)


class Mirror(Struct):
    languages: list[str]
    with_pages: bool = False
    cursor: int = 0
    # By item, then language: encoded `Translations`, each adding to the one before. Most are never opened.
    rows: dict[str, dict[str, list[Raw]]] = msgspec.field(default_factory=dict)
    removed: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)
    pages: dict[str, bytes] = msgspec.field(default_factory=dict)  # live sources; empty once deleted
    server_context: list[ContextEntry] = msgspec.field(default_factory=list)  # observed, never obeyed

    def of(self, item: str, language: str) -> Translations:
        rows = self.rows.get(item, {}).get(language)
        if not rows:
            return Translations()
        try:
            held, *later = map(_DECODER.decode, rows)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise SynclineError(
                f"The translations of {item} are damaged. Run: syncline pull --force"
            ) from error
        for row in later:
            held.by_key |= row.by_key
        return replace(later[-1], by_key=held.by_key) if later else held

    def join_rows(self) -> None:
        """So that the copy does not grow with each pull."""
        for item, by_language in self.rows.items():
            for language, rows in by_language.items():
                if len(rows) > 1:
                    rows[:] = [Raw(msgspec.json.encode(self.of(item, language)))]

    def digest_of(self, item: str) -> str:
        return content_hash(msgspec.json.encode(self.rows.get(item)))[:32]

    def absorb(self, page: ChangesPage) -> None:
        for change in page.changes:
            if change.locale:
                rows = self.rows.setdefault(change.item, {}).setdefault(change.locale, [])
                rows[0 if change.is_whole else len(rows) :] = [change.translations]
            else:
                self.removed[change.item] = change.removed
                self.pages.pop(change.item, None)
                if change.page is not None:
                    self.pages[change.item] = change.page
        self.cursor, self.server_context = page.cursor, page.contexts
