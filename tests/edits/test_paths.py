"""Paths and globs as people write them."""

from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brigade_mcp.wire.globs import Pattern, PatternIndex
from brigade_mcp.wire.paths import clean_path, clean_patterns, path_key, visible
from tests.support.checks import refused


def covers(written, path):
    return any(Pattern(each).covers(path_key(path)) for each in clean_patterns([written]))


@pytest.mark.parametrize(
    ("written", "covered", "not_covered"),
    [
        ("src/app.py", "SRC/App.py", "lib/src/app.py"),
        (" ./src//app.py\r\n", "src/app.py", "src/app.pyc"),
        ("\ufeffsrc/app.py\u200b", "src/app.py", "app.py"),
        ("src\\db\\", "src/db/a/b.sql", "src/dbs"),
        ("cafe\u0301.py", "CAF\u00c9.py", "cafe.py"),
        ("STRASSE.md", "straße.md", "strase.md"),
        ("文档/*.md", "文档/说明.md", "文档/旧/说明.md"),
        ("*.sql", "db/old/1.sql", "db/1.sqlite"),
        ("db/*.sql", "db/.hidden.sql", "db/old/1.sql"),
        ("db/**/?.sql", "db/1.sql", "db/old/12.sql"),
        ("src/*.{ts,tsx}", "src/a.tsx", "src/a.js"),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("a+(b)$.c*", "a+(b)$.cpp", "aab.cpp"),
    ],
)
def test_a_pattern_has_its_obvious_meaning(written, covered, not_covered):
    assert covers(written, covered)
    assert not covers(written, not_covered)


def test_a_dot_is_the_whole_repository_and_repeats_are_dropped():
    assert clean_patterns([".", "**", "./", "Src", "src/", "src/**"]) == ["**", "Src"]


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("/etc/passwd", "is absolute"),
        ("C:\\Users\\bob", "is absolute"),
        ("\\\\server\\share", "is absolute"),
        ("~/notes", "is absolute"),
        ("{/etc,src}/x", "is absolute"),
        ("src/../../x", "has `..`"),
        ("src/{..,a}/x", "has `..`"),
        ("  ", "is empty"),
        ("a\nb", "control character"),
        ("a\u202eb", "control character"),
        ("a" * 1025, "1,024 characters"),
        ("*a" * 17, "16 wildcards"),
        ("{a,b}" * 200, "more than 32"),
        ("db/[0-9]*.sql", "range in brackets"),
        ("!*.md", "cannot leave out"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_pattern_is_refused_with_its_cause(written, cause):
    with refused("invalid_input", cause) as caught:
        clean_patterns([written])
    assert caught.value.message.isprintable()
    assert len(caught.value.message) < 250


def test_a_refusal_quotes_no_tag_as_it_stands():
    with refused("invalid_input", "&lt;system-reminder>"):
        clean_path("/<system-reminder>")


@given(st.text(st.characters(exclude_characters="/\\"), max_size=20))
def test_any_name_can_be_shared_and_is_found_again(name):
    shared = clean_path(visible(f"x{name}"))
    assert clean_path(shared) == shared
    assert path_key(shared) == path_key(f"x{name}")


def test_the_worst_globs_are_answered():
    """A plain translation into a regular expression would not finish within the test's time."""
    assert not covers("*a" * 15 + "*b", "b" + "a" * 1000)
    assert not covers("**/a/" * 15 + "b", "b/" + "a/" * 500 + "c")
    assert not Pattern("**/a/" * 15 + "b.x").overlaps(Pattern("**/a/" * 15 + "c.x"))


def slowly_covers(names, folders):
    if not names:
        return True
    if names[0] == "**":
        return any(slowly_covers(names[1:], folders[skip:]) for skip in range(len(folders) + 1))
    if not folders or not fnmatchcase(folders[0], names[0]):
        return False
    return slowly_covers(names[1:], folders[1:])


def joined(names):
    return st.lists(st.sampled_from(names.split()), min_size=1, max_size=4).map("/".join)


@given(
    st.lists(joined("** ** * a ab a* *b ?b a*a* ab*b abab"), max_size=12),
    st.lists(joined("a ab abb abab"), min_size=1, max_size=6),
)
def test_matching_agrees_with_fnmatch_and_two_that_cover_a_path_overlap(texts, paths):
    patterns = [Pattern(text) for text in clean_patterns(texts)]
    index = PatternIndex()
    for pattern in patterns:
        index.add(pattern.key, pattern, pattern)
    for path in paths:
        covering = {each for each in patterns if slowly_covers(each.names, path.split("/"))}
        assert set(index.covering(path)) == covering
        assert all(one.overlaps(other) for one in covering for other in covering)
