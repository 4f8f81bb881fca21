"""A source file and its translations: found, read, and parsed."""

from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

from msgspec import Struct

from syncline.client.recipe.files import File
from syncline.client.recipe.mirror import Mirror
from syncline.client.recipe.recipe import Rule
from syncline.formats.files import SourceFile, TargetFile
from syncline.model.blocks import MARKDOWN
from syncline.model.errors import SynclineError

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class Contents(Struct):
    source: bytes
    targets: dict[str, bytes | None]  # by language


class Parsed(Struct):
    contents: Contents
    source: SourceFile
    targets: dict[str, TargetFile]


class Document(Struct, gc=False):
    name: str
    rule: Rule
    format: str
    source: File
    targets: dict[str, File]  # by language
    page: bytes | None = None  # the server's live page, if the source is not here

    def read(self) -> Contents:
        source = self.source.read() if self.page is None else self.page
        return Contents(source, {language: file.read_if_there() for language, file in self.targets.items()})

    def parse(self, mirror: Mirror, contents: Contents | None = None) -> Parsed:
        contents = contents or self.read()
        source = SourceFile(self.source.path, contents.source, self.format, self.rule.source_language)
        # A page can only be aligned with what the server knows of it.
        known = mirror if self.format == MARKDOWN else Mirror([])
        faults, targets = Faults(), {}
        for language, data in contents.targets.items():
            held, removed = known.of(self.name, language), known.removed.get(self.name, ())
            path = self.targets[language].path
            if target := faults.attempt(TargetFile, source, path, data, language, held, removed):
                targets[language] = target
        faults.raise_any()
        return Parsed(contents, source, targets)


class Faults(list[str]):
    """Gathers failures, so that one run names them all."""

    def attempt(self, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T | None:
        try:
            return work(*arguments)
        except (SynclineError, OSError) as error:
            self.extend(getattr(error, "__notes__", [str(error)]))
            return None

    def raise_any(self) -> None:
        if self:
            failure = SynclineError(
                "Nothing was changed. Fix what is named above, and run the command again."
            )
            for message in self:
                failure.add_note(message)
            raise failure
