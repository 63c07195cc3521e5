import json
import shutil
import sys

import pytest

from cortex_client import hook
from cortex_client.protocol import ListWatched, Watch
from cortex_client.setup import wiring
from cortex_client.setup.agents import codex
from cortex_client.setup.json_document import Json


@pytest.fixture
def settings(box):
    box.env["PATH"] = box.env["PATH"].partition(":")[0]  # So that no agent of this machine is found.
    box.run("cortexctl", "setup", "claude-code", "--yes", "--no-service")
    return box.home / ".claude/settings.json"


def finding(cortex, name="claude-code"):
    return next(found for found in wiring.findings(cortex.call(ListWatched())) if found.check == name)


def reword(file, old, new):
    assert str(old) in file.read_text()
    file.write_text(file.read_text().replace(str(old), str(new)))


def test_an_agent_that_was_never_connected_is_reported_and_left_so(box, cortex, settings):
    (box.home / ".cursor").mkdir()
    assert [(found.check, found.status) for found in wiring.findings(None)] == [
        ("claude-code", "ok"),
        ("cursor", "warning"),
    ]
    assert "cortexctl setup cursor" in finding(cortex, "cursor").remedy
    assert [wiring.repair(name, cortex) for name in ("cursor", "claude-code", "store")] == [False] * 3
    assert list((box.home / ".cursor").iterdir()) == []


@pytest.mark.parametrize(
    ("harm", "status", "words"),
    [
        (lambda box, file: reword(file, hook.__file__, "/gone/hook.py"), "error", "/gone/hook.py, which is gone"),
        (lambda box, file: reword(file, " -I -S", "9 -I -S"), "error", "9, which is gone"),
        (lambda box, file: reword(box.home / ".claude.json", "/cortex-mcp", "/gone/cortex-mcp"), "error", "is gone"),
        (lambda box, file: reword(file, '"Stop"', '"Notification"'), "warning", "partly"),
        (lambda box, file: (box.home / ".claude.json").unlink(), "warning", "partly"),
        (lambda box, file: box.client().call(Watch(f"{file.parent}/projects", True)), "warning", "not being read"),
    ],
)
def test_what_has_gone_missing_is_repaired(box, cortex, settings, harm, status, words):
    harm(box, settings)
    assert (finding(cortex).status, words in finding(cortex).message) == (status, True)
    assert wiring.can_repair("claude-code", cortex.call(ListWatched()))
    assert wiring.repair("claude-code", cortex)
    assert finding(cortex).status == "ok"


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda box, file: reword(file, hook.__file__, shutil.copy(hook.__file__, box.home)), "another installation"),
        (lambda box, file: reword(file, box.store, box.home / "other"), "uses the store in"),
        (lambda box, file: reword(file, '"hooks": {', '"hooks": {,'), "not valid JSON"),
        (lambda box, file: reword(file, '"hooks": {', '"disableAllHooks": true, "hooks": {'), "switched off"),
    ],
)
def test_what_the_user_may_have_meant_is_not_repaired(box, cortex, settings, harm, words):
    harm(box, settings)
    before, found = settings.read_bytes(), finding(cortex)
    assert (found.status != "ok", words in found.message, bool(found.remedy)) == (True, True, True)
    assert (wiring.repair("claude-code", cortex), settings.read_bytes()) == (False, before)


def test_files_are_repaired_while_the_daemon_cannot_start(box, cortex, settings):
    box.run("cortexctl", "stop")
    (box.store / "cortex.yaml").write_text("typo: 1")
    reword(settings, hook.__file__, "/gone/hook.py")
    assert wiring.repair("claude-code", cortex)
    assert hook.__file__ in settings.read_text()


def test_a_hook_has_the_hash_that_codex_reports():
    group = {"matcher": "Bash", "hooks": [{"type": "command", "command": "é true", "timeout": 5}]}
    found = codex._hash(Json(json.dumps({"hooks": {"PreToolUse": [group]}})), ("hooks", "PreToolUse", 0, "hooks", 0))
    assert found == "sha256:5f2538821889931533a5477f5d4edc77001f3844520d759fd0b912a048f26a7b"


def test_codex_needs_a_review_until_it_has_noted_each_hook_as_it_stands(box, cortex):
    box.run("cortexctl", "setup", "codex", "--yes", "--no-service")
    assert "/hooks" in finding(cortex, "codex").remedy
    hooks = box.home / ".codex/hooks.json"
    with (box.home / ".codex/config.toml").open("a") as config:
        for event in (defined := Json(hooks.read_text())).get("hooks"):
            keys = "hooks", event, 0, "hooks", 0
            config.write(f'[hooks.state."{hooks}:{codex._event(keys)}:0:0"]\n')
            config.write(f'trusted_hash = "{codex._hash(defined, keys)}"\n')
    assert finding(cortex, "codex").status == "ok"
    assert "/hooks" not in box.run("cortexctl", "setup", "codex", "--no-service").stdout
    reword(hooks, '"timeout": 3', '"timeout": 2')
    assert "not trusted" in finding(cortex, "codex").message


def test_vs_code_is_looked_for_where_macos_keeps_it(box, monkeypatch):
    (box.home / "Library/Application Support/Code/User").mkdir(parents=True)
    (box.home / "Library/Application Support/Code/User/mcp.json").write_text("{")
    monkeypatch.setattr(sys, "platform", "darwin")
    assert any("Application Support/Code/User/mcp.json is not valid" in one.message for one in wiring.findings(None))
