"""A voice profile as JSON, byte for byte as `kapi` writes it, since the context hash covers the bytes."""

import json
import re
from typing import Any

from syncline.client.recipe.setting import Setting

# Fields in order. `?` marks one that is left out when empty. A list holds its elements' shape, and
# `*` stands for any key of a map.
_TIME = "time"
_TONE = {"personality": [str], "formality": str, "emotion": str, "humor": str, "guidelines?": str}
_PATTERNS = [{"regex": str, "description": str, "severity": str}]
_STYLE = {
    "active_voice": bool,
    "sentence_length": str,
    "person_pov": str,
    "contractions": str,
    "prohibited_patterns?": _PATTERNS,
    "required_patterns?": _PATTERNS,
}
_TERMS = [{"term": str, "replacement?": str, "note?": str, "severity?": str, "concept_id?": str}]
_PROFILE = {
    "id": str,
    "name": str,
    "description?": str,
    "tone": _TONE,
    "style": _STYLE,
    "vocabulary": {
        "preferred_terms?": _TERMS,
        "forbidden_terms?": _TERMS,
        "competitor_terms?": _TERMS,
        "abbreviations?": {"*": str},
    },
    "examples": [{"before": str, "after": str, "explanation?": str, "category?": str}],
    "locales?": {"*": Any},
    "channels?": {"*": {"tone?": _TONE, "style?": _STYLE}},
    "personas?": {"*": Any},
    "workspace_id": str,
    "autonomy?": Any,
    "min_score?": int,
    "version": int,
    "version_note?": str,
    "created_at": _TIME,
    "updated_at": _TIME,
    "created_by?": str,
}


def voice_json(profile: Setting) -> bytes:
    text = json.dumps(_shaped(profile, _PROFILE), ensure_ascii=False, separators=(",", ":"))
    return re.sub(r"[<>&\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text).encode()


def _shaped(setting: Setting, shape: Any) -> Any:
    if isinstance(shape, list):
        return [_shaped(element, shape[0]) for element in setting.elements()] if setting else None
    if isinstance(shape, dict) and "*" in shape:
        return {key: _shaped(value, shape["*"]) for key, value in sorted(setting.members().items())}
    if isinstance(shape, dict):
        present = {field: kind for field, kind in shape.items() if field[-1] != "?" or setting[field[:-1]]}
        values = {field: _shaped(setting[field.rstrip("?")], kind) for field, kind in present.items()}
        return {field.rstrip("?"): value for field, value in values.items() if value or field[-1] != "?"}
    if shape is Any and setting.node and setting.node.members is not None:
        return _shaped(setting, [Any] if setting.node.is_list else {"*": Any})
    if shape is bool:
        return setting.text().lower() in ("true", "yes", "on")
    if shape is int:
        if not re.fullmatch(r"-?[0-9]{1,9}", setting.text("0")):
            raise setting.error("must be a whole number")
        return int(setting.text("0"))
    return setting.text("0001-01-01T00:00:00Z" if shape is _TIME else "")
