"""Resolves each collection's place in the context space, and the voice that governs it there."""

import base64
import re

from syncline.client.recipe.recipe import Recipe
from syncline.client.recipe.setting import Setting
from syncline.client.recipe.voice import voice_json
from syncline.model.context import RECIPE, ContextEntry, entry_hash

_DEFAULT_VOICE_FILES = ("brand.yaml", ".kapi/brand.yaml")
_BINDINGS = ("profile_file", "profile", "pack")


def declared_context(recipe: Recipe, *, with_voices: bool = True) -> list[ContextEntry]:
    top = recipe.document
    axes = {axis: _slugs(values) for axis, values in top["coordinates"].members().items()}
    profiles = [(_point(profile["when"], axes), profile) for profile in top["profiles"].elements()]
    entries, sent = [], set()
    for name, collection in recipe.collections.items():
        point = _point(collection["context"], axes)
        binding = _winner(name, point, profiles) or top["defaults"]["brand_voice"]
        voice, content = _voice(recipe, binding) if with_voices else ("", b"")
        content = b"" if voice in sent else content
        sent.add(voice)
        entry = ContextEntry(
            name, point, point.get("channel", ""), voice, base64.b64encode(content).decode(), RECIPE
        )
        entry.content_hash = entry_hash(entry, content)
        entries.append(entry)
    return entries


def divergences(declared: list[ContextEntry], on_server: list[ContextEntry]) -> list[str]:
    """Voices are not compared: the recipe binds a file, and the server holds a name."""
    ours = {entry.name: entry for entry in declared}
    return [
        f"The server governs the collection {theirs.name} differently: its coordinates are "
        f"{theirs.coordinates or {}}, and its channel is {theirs.channel!r}. Push to declare the recipe's."
        for theirs in on_server
        if theirs.owner == RECIPE
        and (entry := ours.get(theirs.name))
        and (entry.coordinates or {}, entry.channel) != (theirs.coordinates or {}, theirs.channel)
    ]


def _slugs(values: Setting) -> list[str]:
    return [_slug(value["id"] if value.is_mapping else value) for value in values.elements()]


def _slug(setting: Setting) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]*", setting.text()):
        raise setting.error("must be lowercase letters, digits and hyphens")
    return setting.text()


def _point(setting: Setting, axes: dict[str, list[str]]) -> dict[str, str]:
    for axis, value in setting.members().items():
        if axis not in axes:
            raise value.error("is not an axis under coordinates")
        if _slug(value) not in (axes[axis] or [value.text()]):
            raise value.error(f"must be one of {', '.join(axes[axis])}")
    return {axis: value.text() for axis, value in setting.members().items()}


def _winner(
    name: str, point: dict[str, str], profiles: list[tuple[dict[str, str], Setting]]
) -> Setting | None:
    matching = sorted((p for p in profiles if p[0].items() <= point.items()), key=lambda p: -len(p[0]))
    if len(matching) > 1 and len(matching[0][0]) == len(matching[1][0]):
        raise matching[1][1].error(
            f"ties with another for the collection {name}. Make one `when` more specific"
        )
    return matching[0][1]["voice"] if matching else None


def _voice(recipe: Recipe, binding: Setting) -> tuple[str, bytes]:
    """Its name and content. One from kapi's store or packs goes by name, and binds if the hub has it."""
    if not binding:
        path = next((name for name in _DEFAULT_VOICE_FILES if (recipe.root / name).is_file()), None)
    elif not binding.is_mapping:
        path = binding.text()
    else:
        kinds = [kind for kind in _BINDINGS if binding[kind]]
        if len(kinds) != 1:
            raise binding.error(f"must have exactly one of {', '.join(_BINDINGS)}")
        if kinds != ["profile_file"]:
            return binding[kinds[0]].text(), b""
        path = binding["profile_file"].text()
    if path is None:
        return "", b""
    real = (recipe.root / path).resolve()
    if not (real.is_relative_to(recipe.root) and real.is_file()):
        raise binding.error(f"names {path}, which is not a file in the project")
    profile = Setting.load(real, path)
    if not profile["name"].text():
        raise profile["name"].error("is needed: a voice is known by it")
    return profile["name"].text(), voice_json(profile)
