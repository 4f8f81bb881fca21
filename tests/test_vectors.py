"""The values that other implementations of the two protocols compute."""

import base64

import pytest
from google.protobuf.json_format import MessageToDict, ParseDict

from syncline.client.recipe.git import resolve_stream
from syncline.client.recipe.patterns import Glob, target_path, with_language
from syncline.client.recipe.setting import Setting
from syncline.client.recipe.voice import voice_json
from syncline.formats.files import SourceFile
from syncline.model.blocks import Item, block_context_hash, text_hash
from syncline.model.context import ContextEntry, context_hash, entry_hash
from syncline.model.hashes import content_hash, root_hash
from syncline.model.rebuild import rebuild
from syncline.wire import sync_pb2
from syncline.wire.chunks import block_of, decode_chunk, source_text
from syncline.wire.project import FLAT, ProjectUrl
from tests.support.vectors import VECTORS


def each(name):
    return pytest.mark.parametrize("vector", VECTORS[name], ids=range(len(VECTORS[name])))


@each("simplesync_file_hash")
def test_file_hash(vector):
    assert content_hash(base64.b64decode(vector["content_base64"])) == vector["hash"]


@pytest.mark.parametrize(
    ("name", "field"),
    [("simplesync_root_hash", "files"), ("item_hash", "block_hashes"), ("root_hash", "item_hashes")],
)
def test_folds(name, field):
    assert [root_hash(vector[field]) for vector in VECTORS[name]] == [
        vector["hash"] for vector in VECTORS[name]
    ]


@each("content_hash")
def test_content_hash(vector):
    assert text_hash(vector["text"]) == vector["hash"]


def test_exactly_these_characters_are_trimmed():
    trimmed = [point for point in range(0x4000) if text_hash(f"{chr(point)}x{chr(point)}") == text_hash("x")]
    assert trimmed == VECTORS["trimmed_code_points"]


@each("content_hash_from_runs")
def test_source_text_of_runs(vector):
    def as_protobuf(value):
        """A pull has a branch's runs as a bare list."""
        if isinstance(value, list):
            return {"runs": list(map(as_protobuf, value))}
        return {key: as_protobuf(inner) for key, inner in value.items()} if isinstance(value, dict) else value

    runs = ParseDict(as_protobuf(vector["runs"]), sync_pb2.RunList()).runs
    assert (source_text(runs), text_hash(source_text(runs))) == (vector["source_text"], vector["hash"])
    block = block_of(sync_pb2.Block(source=[sync_pb2.Segment(runs=runs)]))
    assert block.extra is None or block.extra["source"][0]["runs"] == vector["runs"]


@each("block_context_hash")
def test_block_context_hash(vector):
    assert block_context_hash(vector["name"], vector["type"], vector["properties"]) == vector["hash"]


@each("voice_profile_json")
def test_voice_json(vector, tmp_path):
    (tmp_path / "voice.yaml").write_text(vector["yaml"])
    assert voice_json(Setting.load(tmp_path / "voice.yaml", "voice.yaml")).decode() == vector["json"]


@each("context_entry_hash")
def test_entry_hash(vector):
    entry = ContextEntry(**vector["entry"])
    assert entry_hash(entry, base64.b64decode(entry.voice_profile_json)) == vector["hash"]


@each("context_hash")
def test_context_hash(vector):
    assert context_hash(ContextEntry(**entry) for entry in vector["entries"]) == vector["hash"]


@each("stream_name")
def test_stream_name(vector, tmp_path):
    assert resolve_stream(vector["input"], "$auto", {}, tmp_path) == vector["stream"]


@each("server_url")
def test_server_url(vector):
    url = ProjectUrl.parse(vector["url"])
    if vector["valid"]:
        assert url == ProjectUrl(vector["origin"], vector["workspace"] or FLAT, vector["project_id"])
    else:  # kapi takes no base path, and we do
        assert url.server == vector["origin"] + "/prod"


@each("chunks")
@pytest.mark.parametrize("form", ["protobuf", "zstd"])
def test_chunk(vector, form):
    body = base64.b64decode(vector[f"{form}_base64"])
    assert content_hash(body) == vector[f"{form}_sha256"]
    chunk = decode_chunk(body)
    assert MessageToDict(chunk, preserving_proto_field_name=True) == vector["decoded"]
    assert [text_hash(block_of(block).text) for block in chunk.blocks] == [
        b.content_hash for b in chunk.blocks
    ]


@each("target_path_en_to_fr")
def test_target_path(vector):
    # Where kapi overwrites the source or mangles a word, we do not.
    mended = {"locales/en.json": "locales/fr.json", "contfrt/en.json": "content/fr.json"}
    sources = Glob(with_language(vector["path"], "en"))
    assert target_path(sources, vector["target"], vector["source"], "en", "fr") == mended.get(
        vector["result"], vector["result"]
    )


@pytest.mark.parametrize("vector", VECTORS["extraction"][:5], ids=lambda vector: vector["format"])
def test_both_clients_give_a_block_the_same_key(vector):
    contexts = (
        {"tu2": {"context": "state"}} if vector["format"] == "po" else {}
    )  # the vectors list no properties
    theirs = [
        block_of(
            sync_pb2.Block(
                id=b["id"], name=b["name"], source_text=b["source_text"], properties=contexts.get(b["id"])
            )
        )
        for b in vector["blocks"]
    ]
    keys = [block.key for block in rebuild("file", Item("", []), vector["format"], theirs, None)]
    ours = [block.key for block in SourceFile("file", vector["file"].encode(), vector["format"], "en").blocks]
    assert [key for key in ours if key != "en.blank"] == [key for key in keys if "plural 2" not in key]
