"""Reads a chunk, and gives its blocks the shape that a pull has."""

from collections.abc import Iterable
from typing import Any

import msgspec
import zstandard
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError

from syncline.model.blocks import Block
from syncline.model.errors import Code, Refusal
from syncline.model.translations import Translation
from syncline.wire import sync_pb2 as proto
from syncline.wire.blocks import MAX_CHUNK_BYTES

_MAX_DECOMPRESSED_BYTES = 16 * 2**20
_FEED_BYTES = 1024  # which unpack to at most 32 MiB
_CODE_FIELDS = ("id", "type", "data", "equiv")
_REQUIRED = {
    "ph": _CODE_FIELDS,
    "pc_open": _CODE_FIELDS,
    "pc_close": ("id", "type", "data"),
    "sub": ("id", "ref", "equiv"),
}
_PLAIN_FIELDS = ("mime_type", "source_locale", "preserve_whitespace", "is_referent")

Json = dict[str, Any]


def decode_chunk(body: bytes) -> proto.SyncChunk:
    return parse_chunk(unpack_chunk(body))


def unpack_chunk(body: bytes) -> bytes:
    """The body is raw protobuf or one zstd frame."""
    if len(body) > MAX_CHUNK_BYTES:
        raise Refusal(Code.TOO_LARGE, f"A chunk holds at most {MAX_CHUNK_BYTES} bytes.")
    if not body.startswith(zstandard.FRAME_HEADER):
        return body
    frame, pieces, size, fed = zstandard.ZstdDecompressor().decompressobj(), [], 0, 0
    try:
        while fed < len(body):  # a second frame is an error, once it is fed
            pieces.append(frame.decompress(body[fed : (fed := fed + _FEED_BYTES)]))
            if (size := size + len(pieces[-1])) > _MAX_DECOMPRESSED_BYTES:
                raise Refusal(Code.TOO_LARGE, f"A chunk unpacks to at most {_MAX_DECOMPRESSED_BYTES} bytes.")
    except zstandard.ZstdError as error:
        raise _corrupt(error) from error
    if not frame.eof or frame.unused_data:
        raise _corrupt("it is not exactly one frame")
    return b"".join(pieces)


def parse_chunk(unpacked: bytes) -> proto.SyncChunk:
    try:
        chunk = proto.SyncChunk.FromString(unpacked)
    except DecodeError as error:
        raise _corrupt(error) from error
    if chunk.content_type != "blocks":
        raise Refusal(Code.BAD_REQUEST, "A chunk's content_type must be blocks.")
    return chunk


def _corrupt(cause: object) -> Refusal:
    return Refusal(Code.BAD_REQUEST, f"The chunk is corrupt: {cause}.")


def block_of(message: proto.Block) -> Block:
    if key := message.key:  # ours, which is plain text
        name = message.name
        return Block(
            key, message.source_text, None if name == key else name, message.type, message.translatable
        )
    runs = [run for segment in message.source for run in segment.runs]
    text = source_text(runs) if runs else message.source_text
    try:
        extra = _extra(message, text)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise Refusal(Code.BAD_REQUEST, f"Block {message.id} holds malformed JSON.") from error
    return Block(message.name, text, None, message.type, message.translatable, message.id, extra or None)


def targets_of(message: proto.Block) -> dict[str, Translation]:
    """An empty target says nothing, so it erases nothing."""
    targets = {}
    for variant, target in message.targets.items():
        if runs := [run for segment in target.segments for run in segment.runs]:
            text = source_text(runs, with_codes=True)
            segments = [_segment(segment) for segment in target.segments]
            is_draft = target.segments[0].properties.get("__status") == "draft"
            rich = None if segments == plain_segments(text) else segments
            targets[variant] = Translation(text, draft=is_draft, origin="source", segments=rich)
    return targets


def source_text(runs: Iterable[proto.Run], *, with_codes: bool = False) -> str:
    pieces = []
    for run in runs:
        kind = run.WhichOneof("kind")
        if kind == "text":
            pieces.append(run.text.text)
        elif kind in ("plural", "select"):
            branches = run.plural.forms if kind == "plural" else run.select.cases
            if chosen := "other" if "other" in branches else min(branches, default=None):
                pieces.append(source_text(branches[chosen].runs, with_codes=with_codes))
        elif with_codes and kind in ("ph", "pc_open", "pc_close"):
            pieces.append(getattr(run, kind).data)
    return "".join(pieces)


def plain_segments(text: str) -> list[Json]:
    return [{"id": "", "runs": [{"text": {"text": text}}]}]


def _extra(message: proto.Block, text: str) -> Json:
    extra: Json = {name: value for name in _PLAIN_FIELDS if (value := getattr(message, name))}
    if message.source and (source := [_segment(s) for s in message.source]) != plain_segments(text):
        extra["source"] = source
    properties = dict(message.properties) if message.properties else {}
    if status := properties.pop("__source_status", None):
        extra["source_status"] = status
    if properties:
        extra["properties"] = properties
    if message.connector_data:
        extra["connector_data"] = dict(message.connector_data)
    for name in ("skeleton", "display_hint", "content_ref"):
        if data := getattr(message, f"{name}_json"):
            extra[name] = msgspec.json.decode(data)
    if message.annotations_json:
        annotations = msgspec.json.decode(message.annotations_json) or {}
        extra["annotations"] = {key: annotation.get("data") for key, annotation in annotations.items()}
    if message.overlays:
        extra["overlays"] = [_overlay(overlay) for overlay in message.overlays]
    return extra


def _segment(segment: proto.Segment) -> Json:
    runs = [_run(run, kind) for run in segment.runs if (kind := run.WhichOneof("kind"))]
    return {"id": segment.id} | _present(runs=runs, properties=dict(segment.properties))


def _run(run: proto.Run, kind: str) -> Json:
    if kind == "text":
        return {"text": {"text": run.text.text}}
    body = getattr(run, kind)
    if kind in _REQUIRED:
        return {
            run.DESCRIPTOR.fields_by_name[kind].json_name: dict.fromkeys(_REQUIRED[kind], "")
            | MessageToDict(body)
        }
    name = "forms" if kind == "plural" else "cases"
    branches = {
        key: [_run(inner, inner_kind) for inner in branch.runs if (inner_kind := inner.WhichOneof("kind"))]
        for key, branch in sorted(getattr(body, name).items())
    }
    return {kind: {"pivot": body.pivot, name: branches}}


def _overlay(overlay: proto.Overlay) -> Json:
    facets = _present(tone=overlay.variant.tone, channel=overlay.variant.channel)
    variant = overlay.variant.locale + "".join(f";{name}={value}" for name, value in facets.items())
    spans = []
    for span in overlay.spans:
        value = span.HasField("value") and {
            "type": span.value.type,
            "data": msgspec.json.decode(span.value.data or b"null"),
        }
        bounds = MessageToDict(span.range, always_print_fields_with_no_presence=True)
        spans.append({"range": bounds} | _present(id=span.id, props=dict(span.props), value=value))
    return {"type": overlay.type} | _present(variant=variant, layer=overlay.layer, spans=spans)


def _present(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}
