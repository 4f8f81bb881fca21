"""Translation jobs."""

from typing import Annotated
from urllib.parse import unquote

from aws_lambda_powertools.event_handler.openapi.params import Query

from syncline.handlers.routes.branch import BranchRoutes
from syncline.handlers.routes.request import PROJECT
from syncline.service.translate.start import progress_of, start
from syncline.wire.translate import Progress, TranslateRequest

_TRANSLATE = f"{PROJECT}/sync/<stream>/translate"


class TranslateRoutes(BranchRoutes):
    def add_routes(self) -> None:
        self.app.post(_TRANSLATE, summary="Translate what is missing or stale", status_code=202)(self.start)
        self.app.get(_TRANSLATE, summary="How far a translation job has come")(self.progress)

    def start(self, workspace: str, project: str, stream: str, request: TranslateRequest) -> Progress:
        return start(self.branch(workspace, project, unquote(stream)), request)

    def progress(
        self, workspace: str, project: str, stream: str, job_id: Annotated[str, Query(min_length=1)]
    ) -> Progress:
        return progress_of(self.branch(workspace, project, unquote(stream)), job_id)
