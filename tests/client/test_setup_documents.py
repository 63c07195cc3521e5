"""Edits of settings as text, on generated documents and on those that have been awkward."""

import errno
import json
import os
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortex_client.errors import CortexError
from cortex_client.setup.entries import Event, Hooks, Server
from cortex_client.setup.json_document import Json, Jsonc, JsonWithComments
from cortex_client.setup.settings_file import Edit, SettingsFile
from cortex_client.setup.toml_document import Toml

HOOKS = Hooks("codex", [Event("Stop"), Event("PreToolUse", "Bash")])
SERVER = Server("servers", "", {"env_vars": ["CORTEX_OFF"]})

words = st.sampled_from(["", "é", "a//b", "/* c */", ",]", ",}", '"', "\\", "# cortex-hook?", "\u2028", "[x]\ny = 1"])
values = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=2),
    max_leaves=4,
)
groups = st.lists(st.just({"hooks": [{"command": "say done"}]}) | st.just({"hooks": []}), max_size=2)
settings = st.fixed_dictionaries(
    {},
    optional={
        "theme": values,
        "hooks": st.dictionaries(st.sampled_from(["Stop", "PreToolUse", "Other"]), groups),
        "servers": st.dictionaries(words, values, max_size=2),
        "last": values,
    },
)
GAPS = ["", "", " ", "\n", "\n  ", "\n\t", " \n\n", ' // "a, }\n', " // b \n  ", "/* ] */", "\n/* c\n, */ "]


@st.composite
def jsonc(draw):
    """A text and what it means."""

    def gap():
        return draw(st.sampled_from(GAPS))

    def spelt(value):
        if isinstance(value, dict):
            ends, items = "{}", [f"{json.dumps(key)}{gap()}:{gap()}{spelt(item)}" for key, item in value.items()]
        elif isinstance(value, list):
            ends, items = "[]", [spelt(item) for item in value]
        else:
            return json.dumps(value, ensure_ascii=False)
        comma = "," * (bool(items) and draw(st.booleans()))
        return ends[0] + ",".join(gap() + item + gap() for item in items) + comma + gap() + ends[1]

    data = draw(settings)
    return (gap() + spelt(data) + gap()).replace("\n", draw(st.sampled_from(["\n", "\r\n"]))), data


@st.composite
def toml(draw):
    top = ["# top\n", "\n", "model   =  'o' # why\n", 'p = """\n[servers.cortex]\n"""\n', "l = [\n  [1],\n  # ]\n]\n"]
    inline = ["", "servers = { a = { command = 'a' } } # all\n", "servers = {}\n", "servers.a.command = 'a'\n"]
    tables = ["\n# Of x\n[x]\n", "[[y]]\nn = 1\n", "[[y]]\n", '  [z."a.b"] # z\n  n = 1\n', "\n\n"]
    servers = draw(st.sampled_from(inline))
    tables += [] if servers else ["[servers]\n", "[servers.b]\ncommand = 'b'\n\n", "[servers.c.env]\nA = '1'\n"]
    before, after = (draw(st.lists(st.sampled_from(parts), unique=True)) for parts in (top, tables))
    text = "".join([*before, servers, *after]).removesuffix(draw(st.sampled_from(["", "\n"])))
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("settings")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "environ", {"HOME": str(folder), "CORTEX_HOME": str(folder / "store")})
        patch.setattr(os, "fsync", lambda descriptor: None)
        yield folder


def connected(folder, kind, text, *entries):
    file = SettingsFile(folder / "settings", kind, [*entries] or [SERVER])
    file.path.write_bytes(text.encode())
    Edit(file, remove=False).apply()
    assert not Edit(file, remove=False).is_needed()
    return file


def disconnected(file):
    Edit(file, remove=True).apply()
    assert not file.backup.exists()
    return file.path.read_bytes().decode()


def only_gained(before, after):
    rest = iter(after)
    return all(character in rest for character in before)


@given(jsonc(), st.sampled_from(["", "\ufeff"]))
def test_json_only_gains_the_entries_and_removal_restores_every_byte(folder, document, bom):
    text, data = document
    file = connected(folder, Jsonc, bom + text, HOOKS, SERVER)
    merged = file.load()
    assert only_gained(bom + text, file.path.read_bytes().decode())
    assert "\r\n" not in text or "\n" not in merged.text.replace("\r\n", "")
    assert merged.get("hooks", "Stop")[:-1] == data.get("hooks", {}).get("Stop", [])
    assert merged.get("servers") == data.get("servers", {}) | {"cortex": merged.get("servers", "cortex")}
    assert (merged.get("theme"), merged.get("last")) == (data.get("theme"), data.get("last"))
    assert disconnected(file) == bom + text


@given(jsonc())
def test_what_is_added_to_json_later_survives_removal(folder, document):
    text, data = document
    file = connected(folder, Jsonc, text, HOOKS, SERVER)
    edited, expected = file.load(), Jsonc(text)
    for one in (edited, expected):
        one.put(("servers", "later"), 1)
        one.put(("hooks", "Stop", len(one.get("hooks", "Stop") or [])), {"hooks": [{"command": "later"}]})
    file.path.write_bytes(f"{edited.text}// mine".encode())
    left = disconnected(file)
    assert [Jsonc(left).get(key) for key in (*data, "hooks", "servers")] == [
        expected.get(key) for key in (*data, "hooks", "servers")
    ]
    assert only_gained("".join(f"{text}// mine".split()), left)


@given(toml(), st.sampled_from(["", "\n# Of mine\n[mine]\nn = 1\n"]))
def test_toml_only_gains_the_entry_and_removal_leaves_the_rest(folder, text, later):
    file = connected(folder, Toml, text)
    merged = file.path.read_bytes().decode()
    assert only_gained(text, merged)
    assert "\r\n" not in text or "\n" not in merged.replace("\r\n", "")
    data = tomllib.loads(merged)
    assert data["servers"].pop("cortex")["args"] == ["--tools", "core"]
    assert data == {"servers": {}} | tomllib.loads(text)
    file.path.write_bytes((merged + later).encode())
    left = disconnected(file)
    assert left == text + later or (later and not text.endswith("\n") and left.split() == (text + later).split())


@pytest.mark.parametrize(
    ("text", "added"),
    [
        ('{\n\t"a": 1 // why\n}\n', '{\n\t"a": 1, // why\n\t"b": [\n\t\t2\n\t]\n}\n'),
        ('{\r\n    "a": 1,\r\n}', '{\r\n    "a": 1,\r\n    "b": [\r\n        2\r\n    ],\r\n}'),
        ('{"a": 1}', '{"a": 1, "b": [2]}'),
        ('{"b": null}', '{"b": [2]}'),
        ("{}", '{\n  "b": [\n    2\n  ]\n}'),
        ("// nothing yet", '// nothing yet\n{\n  "b": [\n    2\n  ]\n}\n'),
    ],
)
def test_an_entry_is_laid_out_like_its_neighbours(text, added):
    (document := Jsonc(text)).put(("b", 0), 2)
    assert document.text == added


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ('{\n  "a": 1, // why\n  "b": 2}', '{\n  "a": 1 // why\n  }'),
        ('{\n  "a": 1, // why \n  "b": 2}', '{\n  "a": 1 // why \n  }'),
        ('{ // why\n  "b": 2, "c": 3\n}', '{ // why\n   "c": 3\n}'),
        ('{\n  "b": 2, // mine\n  "c": 3\n}', '{\n   // mine\n  "c": 3\n}'),
        ('{\n  "b": 2,\n  "c": 3\n}', '{\n  "c": 3\n}'),
    ],
)
def test_comments_beside_an_entry_outlive_it_and_swallow_nothing(text, left):
    (document := Jsonc(text)).drop(("b",))
    assert document.text == left


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (Json, "{} // no"),
        (JsonWithComments, '{"a": [1,]}'),
        (Jsonc, "{,}"),
        (Jsonc, '{"a": [1,,]}'),
        (Jsonc, '{"a": NaN}'),
        (Jsonc, "{} /* open"),
        (Jsonc, '{"a": 1 "b": 2}'),
        (Jsonc, "[" * 100_000),
        (Toml, "[a]\n[a]"),
        (Toml, "a = "),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_what_the_agent_would_not_read_is_left_alone(folder, kind, text):
    with pytest.raises(CortexError, match=f"is not valid {kind.language}"):
        connected(folder, kind, text)
    assert (folder / "settings").read_text() == text


@pytest.mark.parametrize(
    "text",
    [
        "[servers.cortex]\ncommand = '/old/cortex-mcp' # mine\nwait = 9\n\n[servers.cortex.env]\nA = '1'\n",
        "[servers]\ncortex = { command = '/old/cortex-mcp', wait = 9, env = { A = '1' } } # mine\n",
        "servers.cortex.command = '/old/cortex-mcp' # mine\nservers.cortex.wait = 9\nservers.cortex.env.A = '1'",
        "[servers.cortex.env]\nA = '1'\n[x]\n[servers.cortex]\nwait = 9\ncommand = '/old/cortex-mcp' # mine",
    ],
)
def test_an_older_entry_is_mended_in_place_however_toml_spells_it(folder, text):
    file = connected(folder, Toml, f"model = 'o'\n{text}")
    assert tomllib.loads(file.path.read_text())["servers"]["cortex"] == {
        "command": SERVER.wanted(file.load()).words[0],
        "args": ["--tools", "core"],
        "env_vars": ["CORTEX_OFF"],
        "wait": 9,
        "env": {"A": "1", "CORTEX_HOME": str(folder / "store")},
    }
    assert "# mine" in file.path.read_text()
    assert tomllib.loads(disconnected(file)) | {"x": {}} == {"model": "o", "x": {}}


def test_what_the_owner_writes_during_an_edit_is_kept(folder, monkeypatch):
    def add(server, document):
        monkeypatch.undo()
        (folder / "settings").write_text('{"meanwhile": 1}')
        server.add(document)

    monkeypatch.setattr(Server, "add", add)
    assert connected(folder, Json, "{}").load().get("meanwhile") == 1


def test_a_full_disk_leaves_the_file_as_it_was_and_no_litter(folder, monkeypatch):
    def fsync(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    (own := folder / "full").mkdir()
    with pytest.raises(CortexError, match="settings: No space left"):
        connected(own, Json, "{ }")
    assert [file.read_text() for file in own.iterdir()] == ["{ }"]
