"""Gemini CLI's chats and hooks, as recorded from the real client."""

import hashlib
import json
import shutil
import socket

import pytest

from cortex_client import launch
from cortex_client import protocol as p
from cortexd.history import transcript
from cortexd.history.agents import gemini
from cortexd.history.model import Cursor
from tests.sandbox import DATA, eventually
from tests.transcripts import IMPORT_ERROR

EVENTS = [json.loads(line) for line in (DATA / "gemini/hooks.jsonl").read_text().splitlines()]
FAILURE = next(event for event in EVENTS if event["hook_event_name"] == "AfterTool")


def chat(project):
    return next(DATA.glob(f"gemini/tmp/{project}/chats/*.jsonl"))


def read(path):
    return transcript.read(str(path), Cursor())


def prompts(batch):
    return [message.text for message in batch.messages if message.speaker == "user"]


def test_each_call_has_the_status_of_what_it_did():
    steps = {step.uid: step for step in read(chat("ledger")).steps}.values()
    assert [(step.tool, step.action.rpartition(" ")[2], step.status, step.exit_code) for step in steps] == [
        ("run_shell_command", "pytest", "failed", 2),
        ("Read", ".env", "failed", None),
        ("run_shell_command", ".env", "ok", 0),
        ("run_shell_command", "ls", "ok", 0),
        ("run_shell_command", "pytest", "ok", 0),
        ("mcp_cortex_mem_search", "", "ok", None),
        ("run_shell_command", "install", "refused", None),
        ("run_shell_command", "2", "unknown", None),
        ("Read", "nowhere.md", "failed", None),
        ("no_such_tool", "", "refused", None),
        ("run_shell_command", "ls", "failed", None),
    ]
    assert list(steps)[3].folder == "/home/dev/projects/ledger/src"


@pytest.mark.parametrize(
    ("report", "ending"),
    [
        ("Output: Exit Code: 3\nProcess Group PGID: 7", ("ok", "Exit Code: 3", 0)),
        ("Output: a\nExit Code: 3\nExit Code: 1\nProcess Group PGID: 7", ("failed", "a\nExit Code: 3", 1)),
        ("Output: (empty)\nSignal: 15\nProcess Group PGID: 7", ("unknown", "", None)),
        ("Command was cancelled by user before it could complete.\nOutput: a", None),
        ("The tests ran, says a model's summary.", None),
    ],
)
def test_only_the_clients_own_lines_say_how_a_command_ended(report, ending):
    assert gemini.ending_of_command(report) == (ending or ("unknown", report, None))


def test_only_the_users_own_words_are_prompts():
    assert prompts(read(chat("ledger"))) == [
        "Run the tests of the ledger",
        "Now install the web client and explain @tests/test_total.py",
    ]
    assert prompts(read(chat("notes"))) == [
        "Print the numbers up to 900",
        "Say what the last one was",
        "Now say what the first one was",
    ]


@pytest.mark.parametrize("opening", ["<state_snapshot>So far</state_snapshot>", "<session_context></session_context>"])
def test_history_that_is_written_again_repeats_no_prompt(tmp_path, opening):
    def user(id, text):
        return {"id": id, "timestamp": "2026-12-27T00:00:00Z", "type": "user", "content": [{"text": text}]}

    shutil.copytree(DATA / "gemini/tmp/blog", tmp_path / "blog")
    again = [user("a", opening), user("b", "Have the failing slug test fixed"), {"$patch": {}}, user("c", "Thanks")]
    with (path := tmp_path / "blog/chats" / chat("blog").name).open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in again)
    assert prompts(read(path)) == ["Have the failing slug test fixed", "Thanks"]


def test_all_chats_keep_no_secret_and_no_injected_text_and_add_nothing_twice(box):
    box.env["CORTEX_LOGGING_LEVEL"] = "debug"
    assert box.ctl("ingest", DATA / "gemini/tmp").items() >= {"sessions": 3, "steps": 18, "skipped": 0}.items()
    lessons, stats = box.ctl("lessons", "--all"), box.ctl("stats")
    assert (stats["prompts"], bool(box.files_with("No module named"))) == (6, True)
    assert [box.files_with(text) for text in ("AKIAIOSFODNN7EXAMPLE", "fake-pass-123", "uses port")] == [[], [], []]
    again = box.ctl("ingest", shutil.copytree(DATA / "gemini/tmp", box.home / "copy"))
    assert (again["sessions"], again["steps"], box.ctl("lessons", "--all"), box.ctl("stats")) == (0, 0, lessons, stats)


def test_an_older_chat_is_placed_by_the_hash_of_its_project_or_else_left_out(box):
    def ran(id, command, output, code):
        report = f"Command: {command}\nDirectory: (root)\nOutput: {output}\nError: (none)\nExit Code: {code}\n"
        report += "Signal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 7"
        result = [{"functionResponse": {"response": {"output": report}}}]
        call = {"id": id, "name": "run_shell_command", "args": {"command": command}, "result": result}
        return call | {"status": "success", "timestamp": f"2025-11-01T10:00:0{id}Z"}

    def ingest(root):
        whole = {"sessionId": "old", "projectHash": hashlib.sha256(root.encode()).hexdigest(), "messages": [message]}
        path.write_text(json.dumps(whole, indent=2))
        return box.ctl("ingest", path.parent)

    failure = f"ERROR collecting {box.folder}/tests/test_total.py\n{IMPORT_ERROR}"
    calls = [ran("1", "python -m pytest", failure, 2), ran("2", "PYTHONPATH=src python -m pytest", "1 passed", 0)]
    message = {"id": "m", "timestamp": "2025-11-01T10:00:00Z", "type": "gemini", "content": "", "toolCalls": calls}
    (path := box.home / "chats/session-2025-11-01T10-00-2c35e5ee.json").parent.mkdir()
    assert ingest("/elsewhere").items() >= {"steps": 0, "skipped": 1}.items()
    assert ingest(str(box.folder)).items() >= {"steps": 2, "skipped": 0}.items()
    assert [lesson["prevention"] for lesson in box.ctl("lessons")] == ["Run `PYTHONPATH=src python -m pytest` instead."]


def told(shop, name, agent="gemini", **fields):
    event = json.dumps(fields | {"hook_event_name": name, "session_id": shop.name, "cwd": str(shop.folder)}).encode()
    connection = launch.connect(str(shop.box.store), launch.hello("hook", agent=agent, size=str(len(event))) + event)
    with socket.socket(fileno=connection.detach()) as opened, opened.makefile() as lines:
        return json.loads(lines.readline() or "null")


def context(shop, name, **fields):
    if (answer := told(shop, name, **fields)) is None:
        return ""
    text = answer["hookSpecificOutput"]["additionalContext"]
    assert answer == {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
    return text


def call(command, output=None):
    given = {"tool_name": "run_shell_command", "tool_input": {"command": command}}
    return given | ({} if output is None else {"tool_response": {"llmContent": f"Output: {output}"}})


def test_the_brief_and_the_fix_come_in_geminis_shape(shop):
    assert [context(shop, event["hook_event_name"], **event) for event in EVENTS[1:3]] == ["", ""]
    shop.learn(shop.session().recovers())
    assert "PYTHONPATH=src" in context(shop, "SessionStart", source="startup")
    assert "Cortex knows this error" in context(shop, "AfterTool", **FAILURE)


def test_a_prompt_is_matched_without_the_brief_in_front_of_it(shop):
    shop.learn(shop.session().recovers())
    pasted = f"Why does this fail?\n$ python -m pytest\n{IMPORT_ERROR}"
    assert context(shop, "BeforeAgent", prompt=f"<hook_context>{pasted}</hook_context>\n\nok") == ""
    assert "PYTHONPATH=src" in context(shop, "BeforeAgent", prompt=f"<hook_context>a</hook_context>\n\n{pasted}")


def test_an_approved_rule_stops_a_command_once_and_then_its_warning_comes_with_the_result(shop):
    shop.call_at_terminal(p.AddLesson("Use pnpm in this repository.", "npm"))
    stop = told(shop, "BeforeTool", **call("npm install"))
    assert (stop.keys(), stop["decision"], "Use pnpm" in stop["reason"]) == ({"decision", "reason"}, "deny", True)
    assert told(shop, "BeforeTool", **call("npm install")) is None
    assert "Use pnpm" in context(shop, "AfterTool", **call("npm install", "added 1 package"))
    assert context(shop, "AfterTool", **call("ls", "a")) == ""


@pytest.mark.parametrize("name", ["AfterAgent", "SessionEnd"])
def test_the_end_of_a_turn_posts_the_chat_with_its_subagents(box, name):
    assert box.hook(name, "gemini", transcript_path=chat("blog")) == ""
    assert ".strip()" in eventually(lambda: box.ctl("lessons", "--all"))[0]["prevention"]


@pytest.mark.parametrize("name", ["sessionStart", "SessionStart", "preToolUse", "PreToolUse"])
def test_cursor_is_told_nothing_when_it_runs_claude_codes_hooks(shop, name):
    shop.call_at_terminal(p.AddLesson("Use pnpm in this repository.", "npm"))
    event = {"cursor_version": "2026.09.02", "tool_name": "Bash", "tool_input": {"command": "npm i"}, "tool_use_id": 1}
    assert told(shop, name, "claude-code", **event) is None
