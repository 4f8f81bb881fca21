"""What the translate view reads and writes."""

from typing import Annotated, Any

from aws_lambda_powertools.event_handler.openapi.params import Query

from syncline.handlers.routes.branch import BranchRoutes
from syncline.handlers.routes.request import PROJECT
from syncline.model.placeholders import faults
from syncline.service.blocks import workbench
from syncline.service.blocks.assemble import checked_text
from syncline.store.forks import MAIN_STREAM
from syncline.wire import workbench as wire

_BENCH = f"{PROJECT}/workbench"


class WorkbenchRoutes(BranchRoutes):
    def add_routes(self) -> None:
        app = self.app
        app.get(f"{_BENCH}/coverage", summary="How much of each language is translated")(self.coverage)
        page: Any = {
            200: {"description": "A page", "content": {"application/json": {"model": wire.StringPage}}}
        }
        app.get(f"{_BENCH}/strings", summary="A language's strings", responses=page)(self.strings)
        app.put(f"{_BENCH}/strings", summary="Save or approve one, unless it has changed")(self.save)
        app.post(f"{_BENCH}/check", summary="Check a translation's placeholders")(self.check)

    def coverage(self, workspace: str, project: str, stream: str = MAIN_STREAM) -> wire.CoverageReply:
        branch = self.branch(workspace, project, stream)
        with branch.read() as content:
            return workbench.coverage(content, branch.caller.project)

    def strings(
        self,
        workspace: str,
        project: str,
        language: str,
        stream: str = MAIN_STREAM,
        filter: wire.Filter = "all",
        search: str = "",
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int, Query(ge=1, le=wire.MAX_PAGE_ROWS)] = 500,
    ) -> Any:
        branch = self.branch(workspace, project, stream)
        query = workbench.StringQuery(language, filter, search, offset, limit)
        with branch.read() as content:
            return self.encoded(workbench.string_page(content, branch.caller.project, query))

    def save(
        self, workspace: str, project: str, edit: wire.StringEdit, stream: str = MAIN_STREAM
    ) -> wire.StringRow:
        return workbench.save(self.branch(workspace, project, stream), edit)

    def check(self, workspace: str, project: str, request: wire.CheckRequest) -> wire.CheckReply:
        self.caller(workspace, project)
        source, text = checked_text(request.source), checked_text(request.text)
        return wire.CheckReply(faults(source, text, format=request.format, key=request.key))
