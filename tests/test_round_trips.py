"""Properties of reading and writing back, on generated files and on files as editors save them."""

import json
import re

import pytest
import yaml
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from syncline.client.recipe.patterns import Glob
from syncline.client.recipe.recipe import Recipe
from syncline.model.errors import Refusal
from syncline.model.merge import merge
from syncline.model.translations import Value
from syncline.wire.chunks import block_of, decode_chunk
from syncline.wire.packs import Codec, in_groups, split
from tests.support.kapi import encode_chunk, numbered
from tests.support.oracles import flatten, read_with_oracle
from tests.test_formats import EN, FR, SAMPLES, TEXT, source_of, target_of, texts_of, written
from tests.test_recipe import RECIPE

ANY_TEXT = st.text(min_size=1, max_size=8) | TEXT


@pytest.mark.parametrize("path", SAMPLES)
@settings(max_examples=60)
@given(ANY_TEXT)
def test_any_character_reads_back_or_is_named_and_the_other_entries_keep_their_bytes(path, text):
    source, old = source_of(path, SAMPLES[path](EN, "en")), SAMPLES[path](FR, "fr").encode()
    key = source.blocks[1].key
    data, unplaced = target_of(source, old).edited({key: Value(text)})
    if unplaced:
        assert (data, path[-3:]) in [(old, "xlf"), (old, ".po")]
        assert re.search(r"[\x00-\x1f\ufffe\uffff]", text)
        return
    assert texts_of(source, data) == FR | {"b": text}
    before, _, after = old.partition(b"deux")
    assert data.startswith(before)
    assert data.endswith(after)


# polib knows only some of gettext's escapes, and Android has a syntax of its own on top of XML.
@pytest.mark.parametrize("path", ["x.arb", "x.po", "1.xlf", "2.xlf", "x.properties", "x.strings"])
@settings(max_examples=60)
@given(TEXT.filter(lambda text: "\u2028" not in text and not re.search("<.*>|&.*;", text, re.DOTALL)))
def test_another_parser_reads_the_same_text(path, text):
    data = written(source_of(path, SAMPLES[path](EN, "en")), None, {"b": text})
    assert list(read_with_oracle(path, data).values()) == [(text, False) if path == "x.po" else text]


KEYS = st.text("ab.: #'\"é-", min_size=1, max_size=3)
TREES = st.recursive(TEXT, lambda below: st.dictionaries(KEYS, below, min_size=1, max_size=3), max_leaves=6)
LAYOUTS = {
    "one line.json": json.dumps,
    "tabs.json": lambda tree: json.dumps(tree, indent="\t", ensure_ascii=False),
    "block.yml": lambda tree: yaml.safe_dump(tree, allow_unicode=False, indent=4),
    "flow.yml": lambda tree: yaml.safe_dump(tree, default_flow_style=True),
}


@pytest.mark.parametrize("path", LAYOUTS)
@settings(max_examples=50)
@given(st.dictionaries(KEYS, TREES, min_size=1, max_size=3), st.data())
def test_any_tree_takes_its_translations_in_any_order(path, tree, data):
    source, load = source_of(path, LAYOUTS[path](tree)), json.loads if "json" in path else yaml.safe_load
    places = dict(zip((b.key for b in source.blocks), flatten(load(source.encoded.text)), strict=True))
    file, expected = None, {}
    for key in data.draw(st.permutations(list(places))):
        expected[places[key]] = text = data.draw(TEXT)
        file, unplaced = target_of(source, file).edited({key: Value(text)})
        assert (flatten(load(file)), unplaced) == (expected, [])


def windows(text):
    return text.replace("\n", "\r\n")


SAVED = {
    "CRLF": lambda text: windows(text).encode(),
    "a byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16, as by PowerShell": lambda text: ("\ufeff" + windows(text)).encode("utf-16-le"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-be"),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "empty lines at the end": lambda text: (text + "\n\n").encode(),
    "an empty line on top": lambda text: (text if text.startswith("<?xml") else "\n" + text).encode(),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 1).encode(),
}
FILES = SAMPLES | {"x.md": lambda texts, _: "# {a}\n\n- {b}\n\n{c}\nand more\n".format(**texts)}


@pytest.mark.parametrize("path", FILES)
@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_an_editor_saves_it_has_the_same_blocks_and_keeps_its_form(path, how):
    save, english, french = SAVED[how], FILES[path](EN, "en"), FILES[path](FR, "fr")
    clean, source = source_of(path, english), source_of(path, save(english))
    assert source.blocks == clean.blocks
    target = target_of(source, save(french))
    assert target.values == target_of(clean, french).values
    data, unplaced = target.edited({source.blocks[1].key: Value("zwölf")})
    assert (data, unplaced) == (save(french.replace("deux", "zwölf")), [])


@pytest.mark.parametrize("path", ["x.strings", "x.xml", "1.xlf", "x.md"])
def test_a_line_break_inside_a_text_is_the_same_on_windows(path):
    text = FILES[path](EN | {"a": "a\nb"}, "en").replace(">a<", ">a\nb<")
    assert source_of(path, windows(text)).blocks == source_of(path, text).blocks


@pytest.mark.parametrize("how", SAVED)
def test_a_recipe_as_an_editor_saves_it_means_the_same(how, tmp_path):
    def meaning(data):
        (tmp_path / "kapi.yaml").write_bytes(data)
        recipe = Recipe(tmp_path)
        return recipe.target_languages, [(r.sources.pattern, r.target, r.collection) for r in recipe.rules]

    assert meaning(SAVED[how](RECIPE)) == meaning(RECIPE.encode())


WILDCARDS = {"*": "[^/]*", "**": ".*", "/**/": "/(.*/)?", "?": "[^/]", "[!a]": "[^a]", "{a,b*}": "(a|b[^/]*)"}
NAMES = {"": "", "a*": "a[^/]*", "a/*b": "a/[^/]*b", "a/b*b": "a/b[^/]*b"}


@given(
    st.lists(st.sampled_from(list(WILDCARDS)), max_size=3),
    st.sampled_from(list(NAMES)),
    st.text("ab/", max_size=8),
)
def test_a_glob_matches_what_its_regular_expression_does(wildcards, name, path):
    pieces = Glob("a".join(wildcards) + name).match(path)
    assert bool(pieces) == bool(re.fullmatch("a".join(map(WILDCARDS.get, wildcards)) + NAMES[name], path))
    assert not pieces or "".join(pieces) == path
    folder, slash, file = path.rpartition("/")
    assert Glob("a".join(wildcards) + name).select(folder + slash, [file]) == [path] * bool(pieces)


@given(st.lists(st.binary(max_size=100), max_size=12), st.integers(1, 300))
def test_any_group_of_records_is_a_pack(contents, limit):
    groups = list(in_groups(map(Codec().seal, contents), limit))
    assert all(len(group) == 1 or len(b"".join(group)) <= limit for group in groups)
    assert [Codec().open(r, 100) for group in groups for r in split(b"".join(group))] == contents


@given(st.dictionaries(ANY_TEXT, ANY_TEXT, min_size=1, max_size=4), st.integers(5, 200))
def test_a_chunk_gives_back_its_blocks_and_a_part_of_one_is_refused(strings, cut):
    raw = encode_chunk("en.json", numbered(strings))
    for body in (raw, packed := zstandard.compress(raw)):
        assert {b.key: b.text for b in map(block_of, decode_chunk(body).blocks)} == strings
    with pytest.raises(Refusal):
        decode_chunk(packed[: min(cut, len(packed) - 1)])


PIECES = st.sampled_from([b"a", b"b", b" ", b"\n", b"\r\n", b"\r", b"\xe9", "京".encode(), "\ufeff".encode()])


@given(*[st.lists(PIECES, max_size=10).map(b"".join)] * 3)
def test_any_bytes_merge_or_conflict_and_nothing_is_made_up(base, ours, theirs):
    assert merge("x.md", base, ours, base) == merge("x.md", base, base, ours) == ours
    merged = merge("x.md", base, ours, theirs) or b""
    assert set(merged) <= {*base, *ours, *theirs, *b"\n"}
    assert all(merged.count(letter) <= ours.count(letter) + theirs.count(letter) for letter in b"ab")


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.integers(0, 2)), max_size=4), st.data())
def test_a_merge_of_sound_json_is_sound_and_has_both_sides_changes(members, data):
    base = dict(members)
    ours, theirs = (base | data.draw(st.dictionaries(st.sampled_from("abcdef"), st.just(n))) for n in (7, 8))
    merged = merge("x.json", *(json.dumps(tree, indent=1).encode() for tree in (base, ours, theirs)))
    if merged is not None:
        changes = [(key, value) for side in (ours, theirs) for key, value in side.items() if value > 2]
        assert sorted(json.loads(merged, object_pairs_hook=list)) == sorted(
            {*(base | dict(changes)).items(), *changes}
        )
