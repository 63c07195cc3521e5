import contextlib
import sqlite3

from tests.sandbox import eventually
from tests.transcripts import Transcript


def sql(box, statement):
    with contextlib.closing(sqlite3.connect(box.store / "cortex.db")) as db, db:
        return db.execute(statement).fetchall()


def a_day_later(box):
    box.run("cortexctl", "stop")
    sql(box, "UPDATE schedule SET last_run = '2020-01-01 00:00:00.000000+00:00' WHERE name = 'retention'")
    box.pid()
    eventually(lambda: sql(box, "SELECT 1 FROM schedule WHERE name = 'retention' AND last_run > '2021'"))


def fixes_a_bug(transcript):
    transcript.add("user", "Fix the rounding bug in money.py").recovers().edits("money.py", "a", "b")
    return transcript.passes("PYTHONPATH=src python -m pytest", "3 passed").add("assistant", "Fixed.")


def test_old_steps_go_and_all_that_was_learnt_from_them_stays(box, session):
    box.env["CORTEX_HISTORY_KEEP_STEPS_DAYS"] = "30"
    old, gone = fixes_a_bug(session()), fixes_a_bug(session())
    recent = Transcript(box.home / "history", box.repository("shop"), live=True).recovers()
    box.ctl("ingest", box.home / "history")
    gone.path.unlink()

    def learnt():
        box.run("cortexctl", "wait")
        evidence = box.ctl("lessons", "show", box.ctl("lessons")[0]["id"])["evidence"]
        guard = sql(box, "SELECT * FROM failure ORDER BY at"), sql(box, "SELECT * FROM last_pass ORDER BY 1, 2")
        return box.ctl("lessons"), evidence, guard, box.ctl("playbooks"), box.ctl("outcomes")[-2:]

    before = learnt()
    assert all(before)
    a_day_later(box)
    assert sql(box, "SELECT DISTINCT session_id FROM step") == [(recent.id,)]
    assert len(sql(box, "SELECT path FROM transcript")) == 2
    assert learnt() == before
    box.ctl("relearn")
    assert learnt() == before
    box.ctl("ingest", old.add("user", "Now explain the currency module to me").passes("cat currency.py").path)
    assert (len(box.ctl("outcomes")), box.ctl("outcomes")[-2:]) == (3, before[-1])
    assert "final" in box.refusal("outcomes", "set", before[-1][0]["id"], "failure")


def test_zero_keeps_them_for_good(box):
    box.env["CORTEX_HISTORY_KEEP_STEPS_DAYS"] = "0"
    assert "retention" not in [one["name"] for one in box.ctl("status")["schedules"]]
