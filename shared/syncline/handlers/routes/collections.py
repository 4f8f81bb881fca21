"""Collections that the workspace owns."""

from typing import Annotated

import msgspec
from pydantic import BaseModel, Field

from syncline.handlers.routes.request import PROJECT
from syncline.handlers.routes.sync import DoorRoutes
from syncline.model.context import ContextEntry

_COLLECTIONS = f"{PROJECT}/sync/<stream>/collections"


class NewCollection(BaseModel):
    name: Annotated[str, Field(min_length=1, max_length=200)]
    coordinates: dict[str, str] = {}
    channel: str = ""
    voice_profile: str = ""
    connector_config: dict[str, str] = {}


class CollectionReply(BaseModel):
    name: str
    owner: str
    coordinates: dict[str, str]
    voice_profile: str
    content_hash: str
    connector_config: dict[str, str]


class CollectionRoutes(DoorRoutes):
    def add_routes(self) -> None:
        app = self.app
        app.get(_COLLECTIONS, summary="List a stream's collections")(self.collections)
        app.post(_COLLECTIONS, summary="Create a collection that the workspace owns", status_code=201)(
            self.create
        )

    def collections(self, workspace: str, project: str, stream: str) -> list[CollectionReply]:
        held = self.door(workspace, project, stream).collections()
        return [CollectionReply(**msgspec.to_builtins(collection)) for collection in held]

    def create(self, workspace: str, project: str, stream: str, request: NewCollection) -> CollectionReply:
        entry = ContextEntry(request.name, request.coordinates, request.channel, request.voice_profile)
        collection = self.door(workspace, project, stream).create_collection(entry, request.connector_config)
        return CollectionReply(**msgspec.to_builtins(collection))
