import json

import pytest

from cortex_client import hook
from cortex_client.protocol import ListWatched
from tests.sandbox import eventually
from tests.transcripts import Transcript

pytestmark = pytest.mark.installed

THEIRS = {"model": "é", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}


@pytest.fixture
def settings(box):
    (box.home / ".claude").mkdir()
    return box.home / ".claude/settings.json"


def setup(box, *options):
    return box.run("cortexctl", "setup", "claude-code", "--yes", "--no-service", *options).stdout


def installed(settings, event):
    return json.loads(settings.read_bytes())["hooks"][event][-1]["hooks"][0]["command"]


def test_what_it_installs_works_without_path_or_variables(box, settings):
    Transcript(box.home / ".claude/projects/p", box.folder).recovers()
    setup(box)
    box.run("cortexctl", "wait")
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(box.folder)})
    line = installed(settings, "SessionStart")
    assert "PYTHONPATH=src" in eventually(lambda: box.run("env", "-i", "/bin/sh", "-c", line, stdin=event).stdout)
    server = json.loads((box.home / ".claude.json").read_text())["mcpServers"]["cortex"]
    assert "usage: cortex-mcp" in box.run("env", "-i", server["command"], "--help").stdout
    assert server["env"] == {"CORTEX_HOME": str(box.store)}


def test_its_hook_is_silent_once_cortex_is_deleted(box, settings):
    setup(box)
    line = installed(settings, "PreToolUse")
    done = box.run("sh", "-c", line.replace(hook.__file__, str(box.home / "gone.py")), stdin="{}")
    assert (hook.__file__ in line, done.stdout, done.stderr) == (True, "", "")


@pytest.mark.parametrize(
    "original",
    [json.dumps(THEIRS).encode(), json.dumps(THEIRS, indent="\t").replace("\n", "\r\n").encode("utf-8-sig"), b""],
)
def test_it_merges_once_and_removal_restores_every_byte(box, settings, original):
    (real := box.home / "dotfiles.json").write_bytes(original)
    real.chmod(0o640)
    settings.symlink_to(real)
    setup(box)
    merged = real.read_bytes()
    assert (b"say done" in merged, b"\r\n\t" in merged) == (bool(original), b"\r\n" in original)
    assert "nothing to change" in setup(box)
    assert real.read_bytes() == merged
    setup(box, "--remove")
    assert (real.read_bytes(), settings.is_symlink(), real.stat().st_mode & 0o777) == (original, True, 0o640)
    assert (list(settings.parent.iterdir()), (box.home / ".claude.json").exists()) == ([settings], False)
    assert not (box.store / "cortexd.sock").exists()
    assert box.client().call(ListWatched()) == []


def test_removal_works_when_the_daemon_does_not(box, settings):
    setup(box)
    box.run("cortexctl", "stop")
    (box.store / "cortex.yaml").write_text("typo: 1")
    assert "typo" in box.refusal("setup", "--remove", "--yes")
    assert not settings.exists()


def test_it_says_so_if_hooks_are_switched_off(box, settings):
    settings.write_text('{"disableAllHooks": true}')
    assert "disableAllHooks" in box.run("cortexctl", "setup", "--yes").stderr


def test_later_edits_survive_removal(box, settings):
    settings.write_text(json.dumps(THEIRS))
    setup(box)
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"theme": "dark"}))
    setup(box, "--remove")
    assert json.loads(settings.read_text()) == THEIRS | {"theme": "dark"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude/settings.json", '{"a": 1,}'),
        (".claude/settings.json", '{"hooks": []}'),
        (".claude.json", "[]"),
        (".claude.json", '{"mcpServers": {"cortex": {"command": "another"}}}'),
    ],
)
def test_a_file_that_it_cannot_merge_stops_it_before_any_change(box, settings, name, text):
    (box.home / name).write_text(text)
    assert name in box.refusal("setup", "claude-code", "--yes")
    assert [file.read_text() for file in (settings, box.home / ".claude.json") if file.exists()] == [text]


@pytest.mark.parametrize(("answer", "changes"), [("y\n", True), ("n\n", False), ("", False)])
def test_it_previews_and_asks(box, settings, answer, changes):
    done = box.run("cortexctl", "setup", "claude-code", stdin=answer, check=False)
    assert str(settings) in done.stdout
    assert (settings.exists(), done.returncode == 0) == (changes, changes)


def test_claude_config_dir_is_respected(box):
    box.env["CLAUDE_CONFIG_DIR"] = str(folder := box.home / "it's elsewhere")
    setup(box)
    assert sorted(file.name for file in folder.iterdir()) == [".claude.json", "settings.json"]
    assert box.client().call(ListWatched()) == [str(folder / "projects")]


def test_the_core_tools_are_installed_until_the_user_chooses_others(box, settings):
    def installed(*options):
        box.run("cortexctl", "setup", "--yes", "--no-service", *options)
        return json.loads((box.home / ".claude.json").read_text())["mcpServers"]["cortex"]["args"]

    assert [installed()[1], installed("--tools", "all")[1], installed()[1]] == ["core", "all", "all"]
