import pytest

from cortex_client import __version__


def test_json_has_the_promised_fields(box, session):
    assert box.ctl("ingest", session().recovers().path).keys() >= {"sessions", "steps", "skipped"}
    assert box.ctl("lessons")[0].keys() >= {"id", "project", "trigger", "failure", "prevention", "status"}
    id = box.ctl("save", "Rounding", "-", "--type", "decision", stdin="\ufeffhalf-even\n")["id"]
    (hit,) = box.ctl("search", "rounding")
    assert hit.items() >= {"id": id, "title": "Rounding", "snippet": "half-even", "project": "ledger"}.items()
    assert (hit["type"], 0 < hit["score"] <= 1) == ("decision", True)
    assert [note["id"] for note in box.ctl("context")["observations"]] == [id]
    assert box.ctl("status")["version"] == box.ctl("version")["version"] == __version__


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["serch"], "serch"),
        (["save", "only a title"], "CONTENT"),
        (["save", " ", "text"], "title is required"),
        (["search", "a", "--limit", "0"], "--limit"),
        (["search", "a", "--all", "--project", "b"], "not both"),
        (["setup", "emacs"], "emacs"),
        (["setup", "--tools", "agnet"], "agnet"),
    ],
)
def test_wrong_usage_is_one_line_and_exit_2(box, arguments, cause):
    assert cause in box.refusal(*arguments, status=2)


def test_stored_text_cannot_drive_the_terminal(box):
    box.ctl("save", "\x1b]0;owned\x07 --dry-run", "[bold]\x1b[2J", "--project", "\x1b[31m")
    for command in (["search", "--dry-run", "--all"], ["context", "--all"], ["stats"]):
        printed = box.run("cortexctl", *command).stdout
        assert ("\\x1b" in printed, "\x1b" in printed) == (True, False)


def test_the_demo_shows_the_loop_and_leaves_nothing(box):
    box.env["TMPDIR"] = str(box.home)
    before = set(box.home.rglob("*"))
    _, brief, failure = box.run("cortexctl", "demo").stdout.replace("\n4. ", "\n3. ").split("\n3. ")
    assert "| - `python -m pytest` failed" in brief
    assert "Run `PYTHONPATH=src python -m pytest` instead." in failure
    assert set(box.home.rglob("*")) == before


def test_the_demo_learns_from_ones_own_history(box, session):
    past = session().fails("make e2e", "Error: cannot open display")
    assert "No lessons" in box.run("cortexctl", "demo", past.path).stdout
    past.passes("HEADLESS=1 make e2e")
    assert "| Cortex knows this error" in box.run("cortexctl", "demo", "~/history").stdout
