"""Editing JSON that holds comments."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brigade_mcp.local.json_edits import JsonFile
from brigade_mcp.wire.errors import InvalidInput

LAYOUTS = {
    "empty": "{}\n",
    "one line": '{"ui": {"theme": "dark"}, "hooks": {"Stop": [1]}}',
    "comments": '// Mine\n{\n  /* a */ "url": "http://x/*y*/", // b\n  "n": 1 // c, }\n}\n',
    "only a comment inside": "{\n  // Nothing yet\n}\n",
    "trailing commas": '{\n\t"hooks": {\n\t\t"Stop": [\n\t\t\t1,\n\t\t],\n\t},\n}\n',
    "windows": '\ufeff{\r\n    "größe": "\\"}" // d\r\n}\r\n',
    "comment in a parent": '{\n  "hooks": {\n    // Off for now\n  }\n}\n',
}


def file_with(tmp_path, text):
    path = tmp_path / "settings.json"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_undoing_edits_gives_back_every_byte(tmp_path, text):
    path = file_with(tmp_path, text)
    file = JsonFile(path)
    file.set(("servers", "team"), {"args": ["mcp"]})
    file.append(("hooks", "Stop"), {"command": "é // no comment"})
    file.save()

    file = JsonFile(path)
    assert file.data["servers"] == {"team": {"args": ["mcp"]}}
    assert file.data["hooks"]["Stop"][-1] == {"command": "é // no comment"}
    file.remove(("hooks", "Stop", len(file.get(("hooks", "Stop"))) - 1), with_empty_parents=True)
    file.remove(("servers", "team"), with_empty_parents=True)
    file.save()
    assert path.read_bytes() == text.encode()


def test_a_comment_stays_with_its_line(tmp_path):
    file = JsonFile(file_with(tmp_path, '{\n  // a\n  "x": 1, // b\n  "y": 2 // c\n}'))
    file.set(("z",), [3])
    file.set(("y",), False)
    file.remove(("x",))
    assert file.text == '{\n  // a\n // b\n  "y": false, // c\n  "z": [\n    3\n  ]\n}'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": 1', "line 1, column 8"),
        ('{\n// a\n"a": 1, "a": 2}', "appears twice"),
        ("[]", "not a JSON object"),
        ("{,}", "column 2"),
        ("{} /* open", "comment"),
        (b"{\xff}", "not UTF-8"),
        ('{"hooks": 3}', '"hooks" must be an object'),
        ('{"hooks": {"Stop": {}}}', '"hooks.Stop" must be a list'),
    ],
    ids=range(8),
)
def test_a_fault_is_named(tmp_path, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        JsonFile(file_with(tmp_path, text)).append(("hooks", "Stop"), 1)


_NAMES = st.text('ab/*",}\\\n é', max_size=3)
_VALUES = st.recursive(
    st.booleans() | st.integers() | _NAMES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_NAMES, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60)
@given(
    data=st.dictionaries(_NAMES, _VALUES, max_size=3),
    edits=st.lists(st.tuples(_NAMES, st.none() | _VALUES), max_size=4),
    line_end=st.sampled_from(["", "\n", ' // "x", }\n', "/* , */"]),
)
def test_edits_do_what_they_would_to_a_dictionary(tmp_path_factory, data, edits, line_end):
    text = json.dumps(data, indent=1).replace("\n", line_end)
    file = JsonFile(file_with(tmp_path_factory.mktemp("json"), text))
    for name, value in edits:
        if value is None:
            file.remove((name,))
            data.pop(name, None)
        else:
            file.set((name,), value)
            data[name] = value
    assert file.data == data
