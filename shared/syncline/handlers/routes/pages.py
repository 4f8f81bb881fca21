"""Live pages in other languages."""

from syncline.handlers.routes.branch import BranchRoutes
from syncline.handlers.routes.request import PROJECT
from syncline.service.pages.reading import in_language
from syncline.store.forks import MAIN_STREAM
from syncline.wire.pages import TranslatedPage


class PageRoutes(BranchRoutes):
    def add_routes(self) -> None:
        self.app.get(f"{PROJECT}/pages", summary="A Markdown file, with its translations")(self.page)

    def page(
        self, workspace: str, project: str, path: str, language: str, stream: str = MAIN_STREAM
    ) -> TranslatedPage:
        return in_language(self.branch(workspace, project, stream), path, language)
