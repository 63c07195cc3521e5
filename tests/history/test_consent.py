"""Pauses, excluded folders and CORTEX_OFF: nothing is said, and nothing is kept."""

import json

import pytest

from tests.sandbox import eventually
from tests.transcripts import Transcript


@pytest.fixture
def live(box):
    return lambda cwd=None: Transcript(box.home / "history", cwd or box.folder, live=True)


@pytest.fixture
def taught(box, session):
    box.ctl("ingest", session().recovers().path)
    assert box.answer("SessionStart")


def work(transcript, word):
    transcript.add("user", f"Please look into {word} today").passes(f"make {word}", word).add("assistant", word)
    call = {"type": "tool_use", "id": f"toolu_waiting_for_{word}", "name": "Bash", "input": {"command": f"run {word}"}}
    return transcript.add("assistant", [call])


@pytest.mark.usefixtures("taught")
def test_what_happens_in_a_pause_is_never_read(box, mcp, live):
    running = work(live(), "before")
    assert box.ctl("pause")["until"] is None
    work(running, "zebrafish")
    assert box.hook("SessionStart") == ""
    assert "paused" in mcp.call("mem_save", title="zebrafish", content="zebrafish", fails=True)
    box.ctl("ingest", running.path)
    box.run("cortexctl", "stop")
    assert "paused      until" in box.run("cortexctl", "status").stdout
    assert [box.ctl("resume")["was_paused"] for _ in range(2)] == [True, False]
    box.run("cp", work(running, "afterwards").path, box.home / "copy.jsonl")
    box.ctl("ingest", running.path, box.home / "copy.jsonl")
    assert box.answer("SessionStart")
    assert (box.files_with("zebrafish"), box.ctl("stats")["prompts"]) == ([], 2)


def test_a_pause_for_a_time_ends_by_itself(box):
    assert "such as 90s" in box.refusal("pause", "soon", status=2)
    assert box.ctl("pause", "1d")["until"] == box.ctl("status")["paused"]["until"]
    box.ctl("pause", "1s")
    eventually(lambda: not box.ctl("status")["paused"])


@pytest.mark.usefixtures("taught")
def test_one_session_is_switched_off_and_its_neighbour_is_not(box, live):
    off, on = live(), live()
    box.env["CORTEX_OFF"] = "1"
    assert box.hook("SessionStart", session_id=off.id, transcript_path=off.path) == ""
    tools = box.mcp().start()
    assert tools.request("tools/list")["tools"] == []
    assert "switched off" in tools.call("mem_search", query="pytest", fails=True)
    box.env["CORTEX_OFF"] = "0"
    assert box.answer("SessionStart", session_id=on.id)
    box.ctl("ingest", work(off, "zebrafish").path, work(on, "neighbour").path)
    assert box.answer("SessionStart", session_id=off.id, source="resume")
    box.ctl("ingest", work(off, "resumed").path)
    assert [bool(box.files_with(word)) for word in ("zebrafish", "neighbour", "resumed")] == [False, True, True]


@pytest.mark.usefixtures("taught")
def test_an_excluded_folder_is_left_alone_by_any_path(box, live):
    secret = box.repository("clients/acme")
    box.git(secret, "worktree", "add", worktree := box.home / "elsewhere")
    (link := box.home / "link").symlink_to(secret)
    assert box.ctl("exclude", box.home / "clients") == [str(box.home / "clients")]
    for folder in (secret / "src", worktree, link):
        work(live(folder), "zebrafish")
    parent = live(box.home).passes("cd clients/acme && make zebrafish").passes("cat clients/acme/zebrafish")
    parent.edits("clients/acme/a.py", "", "zebrafish").passes("make kept")
    work(live(box.repository("clients-of-old")), "neighbour")
    box.ctl("ingest", box.home / "history")
    assert [bool(box.files_with(word)) for word in ("zebrafish", "make kept", "neighbour")] == [False, True, True]
    assert "acme" not in json.dumps(box.ctl("projects"))
    assert "excluded" in box.mcp(folder=secret).start().call("mem_save", title="a", content="b", fails=True)
    box.ctl("exclude", box.folder)
    assert box.hook("SessionStart") == ""
    assert box.ctl("exclude", box.folder, "--remove") == box.ctl("exclude") == [str(box.home / "clients")]
    assert box.answer("SessionStart")
    assert "not in the list" in box.refusal("exclude", box.folder, "--remove")
    assert "not its name" in box.refusal("exclude", "acme", status=2)


def test_an_exclusion_outlives_the_store(box, session):
    box.ctl("exclude", box.folder)
    box.run("cortexctl", "stop")
    (box.store / "cortex.db").unlink()
    assert box.ctl("ingest", session().recovers().path)["steps"] == 0


def test_a_record_of_gaps_that_cannot_be_read_is_not_taken_for_none(box):
    box.store.mkdir()
    (box.store / "off-record.json").write_text('{"excluded": [')
    assert "off-record.json cannot be read" in box.refusal("status")
