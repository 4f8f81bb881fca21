"""Paths and packs."""

from itertools import islice

import pytest
import zstandard
from hypothesis import example, given
from hypothesis import strategies as st

from syncline.model.errors import Refusal
from syncline.model.paths import Allowlist, conflict_names, is_conflict_copy, path_fault
from syncline.wire.packs import Codec, split


@pytest.mark.parametrize(
    "path",
    ["", "/a.md", "C:/a.md", "../a.md", "a/../b.md", "a/./b.md", "a//b.md", "a/", "a\\b.md", "a\n.md",
     "a\0.md", ".git/a.md", "x/.GIT/a.md", ".git./a.md", "GIT~1/a.md", ".syncline/a.md", "cafe\u0301.md",
     "\udce9.md", "a" * 1022 + ".md", "a/" * 64 + "b.md"],
)  # fmt: skip
def test_unsafe_paths_are_refused(path):
    assert path_fault(path)


@pytest.mark.parametrize(
    "path", ["a..b.md", "...md", ".github/a.md", "Q1: what next?.md", "a/" * 63 + "b.md"]
)
def test_odd_paths_are_allowed(path):
    assert path_fault(path) is None


def test_an_allowlist_ignores_case_and_admits_conflict_copies():
    allowlist = Allowlist(["*.md", "docs/*.rst", "LICENSE"])
    allowed = ["A.MD", "docs/x/a.rst", "LICENSE", next(conflict_names("LICENSE", "pc", "2027-01-03"))]
    assert [allowlist.fault(path) for path in allowed] == [None] * 4
    assert all(map(allowlist.fault, ["a.rst", "a.md.exe", "x/LICENSE"]))


@given(st.text(min_size=1, max_size=300).filter(lambda name: not path_fault(name + ".md")), st.text())
@example("d" * 1015 + "/a", "pc")
@example("é" * 126, "../../etc")
def test_a_conflict_copy_has_a_legal_name_of_its_own(name, device):
    names = list(islice(conflict_names(name + ".md", device, "2027-01-03"), 3))
    assert len(set(names)) == 3
    for copy in names:
        assert path_fault(copy) is None
        assert is_conflict_copy(copy)
        assert len(copy.rpartition("/")[2].encode()) <= 255


@given(st.lists(st.binary(max_size=300), max_size=8))
@example([b""])
@example([b"", b"x", b""])
def test_a_pack_gives_back_its_contents_and_is_plain_zstd(contents):
    codec = Codec()
    for pack in (b"".join(map(codec.seal, contents)), b"".join(codec.seal_all(contents))):
        assert [codec.open(record, 300) for record in split(pack)] == contents
        plain = zstandard.ZstdDecompressor().stream_reader(pack, read_across_frames=True).read()
        assert plain == b"".join(contents)


@given(st.binary(max_size=100), st.integers(0, 200), st.binary(max_size=4), st.integers(0, 4))
def test_a_damaged_pack_is_refused_or_stays_within_its_limit(content, at, junk, cut):
    pack = Codec().seal(content)
    at %= len(pack)
    try:
        opened = [Codec().open(record, 100) for record in split(pack[:at] + junk + pack[at + cut :])]
    except Refusal:
        return
    assert all(len(content) <= 100 for content in opened)
