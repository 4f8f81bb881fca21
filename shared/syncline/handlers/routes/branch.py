"""What the routes that read or write one stream start from."""

from syncline.handlers.routes.request import Routes
from syncline.service.branch import Branch


class BranchRoutes(Routes):
    def branch(self, workspace: str, project: str, stream: str) -> Branch:
        return Branch.named(self.core, self.caller(workspace, project), stream)
