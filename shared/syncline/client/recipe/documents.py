"""A source file and its translations: found, read, and parsed."""

from msgspec import Struct

from syncline.client.recipe.files import File
from syncline.client.recipe.mirror import Mirror
from syncline.client.recipe.recipe import Rule
from syncline.formats.files import SourceFile, TargetFile
from syncline.model.blocks import MARKDOWN
from syncline.model.errors import SynclineError


class Contents(Struct):
    source: bytes
    targets: dict[str, bytes | None]  # by language


class Parsed(Struct):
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
            with faults:
                targets[language] = TargetFile(
                    source, self.targets[language].path, data, language, held, removed
                )
        faults.raise_any()
        return Parsed(source, targets)


class Faults(list[str]):
    """Gathers what fails in its `with` blocks."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if error is None or not isinstance(error, SynclineError | OSError):
            return False
        self.extend(getattr(error, "__notes__", [str(error)]))
        return True

    def raise_any(self) -> None:
        if self:
            failure = SynclineError(
                "Nothing was changed. Fix what is named above, and run the command again."
            )
            for message in self:
                failure.add_note(message)
            raise failure
