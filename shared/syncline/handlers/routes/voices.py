"""A workspace's hub of voices."""

from typing import Any

import msgspec
from pydantic import BaseModel

from syncline.handlers.routes.request import WORKSPACE, Routes
from syncline.service.voices import Voice, Voices, checked_voice
from syncline.wire.accounts import Role


class VoiceEdit(BaseModel):
    profile: dict[str, Any]


class VoiceReply(VoiceEdit):
    id: str
    name: str
    version: int


class Revert(BaseModel):
    version: int


class VoiceRoutes(Routes):
    def add_routes(self) -> None:
        app = self.app
        app.get(f"{WORKSPACE}/voices", summary="List the workspace's voices")(self.voices)
        app.put(f"{WORKSPACE}/voices/<voice>", summary="Edit a voice, as a new version")(self.edit)
        app.get(f"{WORKSPACE}/voices/<voice>/versions", summary="List a voice's versions")(self.versions)
        app.post(f"{WORKSPACE}/voices/<voice>/revert", summary="Make an old version the newest")(self.revert)

    def voices(self, workspace: str) -> list[VoiceReply]:
        return list(map(_reply, self._hub(workspace).all()))

    def edit(self, workspace: str, voice: str, request: VoiceEdit) -> VoiceReply:
        hub = self._hub(workspace, writes=True)
        return _reply(hub.save(hub.get(voice).name, checked_voice(request.profile)))

    def versions(self, workspace: str, voice: str) -> list[VoiceReply]:
        return list(map(_reply, self._hub(workspace).versions(voice)))

    def revert(self, workspace: str, voice: str, request: Revert) -> VoiceReply:
        return _reply(self._hub(workspace, writes=True).revert(voice, request.version))

    def _hub(self, workspace: str, *, writes: bool = False) -> Voices:
        self.member(
            workspace, *((Role.EDITOR, "change a voice") if writes else (Role.READER, "read its voices"))
        )
        if writes:
            self.core.quotas.require_write(workspace)
        return Voices(self.core, workspace)


def _reply(voice: Voice) -> VoiceReply:
    return VoiceReply(**msgspec.to_builtins(voice))
