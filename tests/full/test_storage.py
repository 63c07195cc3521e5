"""A disk that is really full, and a home that is really read-only: mounts in a namespace of the test's own."""

import contextlib
import json
import subprocess
from pathlib import Path

from tests.full.programs import program
from tests.sandbox import eventually
from tests.transcripts import Transcript

START = json.dumps({"hook_event_name": "SessionStart", "session_id": "next", "cwd": "/"})
READ_ONLY = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0"'


def after(mounting, folder, *command):
    unshare = program("unshare", "util-linux"), "--mount", "--map-root-user"
    return [*unshare, "sh", "-c", f'{mounting} && exec "$@"', str(folder), *command]


@contextlib.contextmanager
def daemon_after(box, mounting, folder):
    with subprocess.Popen(after(mounting, folder, "cortexd"), env=box.env, stderr=subprocess.DEVNULL) as daemon:
        try:
            eventually((box.store / "cortexd.sock").exists)
            assert box.pid() == daemon.pid
            yield Path(f"/proc/{daemon.pid}/root{folder}")
        finally:
            daemon.terminate()


def test_a_full_disk_refuses_writes_and_loses_nothing(box):
    (disk := box.home / "disk").mkdir()
    box.env |= {"CORTEX_DATABASE_PATH": str(disk / "cortex.db"), "CORTEX_BACKUP_FOLDER": str(disk / "backups")}
    box.env["CORTEX_HISTORY_FOLDERS"] = str(box.home / "history")
    with daemon_after(box, 'mount -t tmpfs -o size=8m tmpfs "$0"', disk) as mounted:
        box.ctl("save", "Before", "the disk was full")
        with contextlib.suppress(OSError), (mounted / "filler").open("wb", buffering=0) as filler:
            while filler.write(bytes(4096)):
                pass
        assert "free some space" in box.refusal("save", "During", "the disk was full")
        assert "make room" in box.refusal("backup")
        session = Transcript(box.home / "history", box.folder).recovers()
        assert box.hook("Stop", transcript_path=session.path) == ""
        status = box.ctl("status", check=False)
        assert (status["healthy"], bool(status["last_write"])) == (False, True)
        assert "disk is full" in eventually(lambda: box.run("cortex-hook", "codex", stdin=START).stdout)
        assert [hit["title"] for hit in box.ctl("search", "disk")] == ["Before"]
        (mounted / "filler").unlink()
        box.ctl("save", "After", "the disk was full")
        eventually(lambda: box.ctl("lessons"), 60)
        assert {hit["title"] for hit in box.ctl("search", "disk")} == {"Before", "After"}
        eventually(lambda: box.ctl("doctor", check=False)["status"] != "error")


def test_a_read_only_home_is_named_and_blocks_no_agent(box):
    box.ctl("save", "Kept", "on a read-only disk")
    box.run("cortexctl", "stop")
    for command in (["status"], ["setup", "cursor", "--yes"], ["doctor"]):
        done = box.run(*after(READ_ONLY, box.home, "cortexctl", *command), check=False)
        assert (done.returncode, "read-only" in (done.stdout + done.stderr).lower()) == (1, True)
        assert "Traceback" not in done.stderr
    assert box.run(*after(READ_ONLY, box.home, "cortex-hook", "codex"), stdin=START).stdout == ""
    assert box.ctl("search", "kept")


def test_a_read_only_store_fails_status_and_is_said_once(box):
    box.ctl("save", "Kept", "in a read-only file")
    box.run("cortexctl", "stop")
    with daemon_after(box, READ_ONLY, box.store / "cortex.db"):
        status = box.ctl("status", check=False)
        assert (status["healthy"], bool(status["last_write"])) == (False, True)
        assert "writable" in box.refusal("save", "Lost", "or rather refused")
        assert "cortexctl doctor" in eventually(lambda: box.run("cortex-hook", "codex", stdin=START).stdout)
        assert box.run("cortex-hook", "codex", stdin=START).stdout == ""
        assert box.ctl("search", "kept")
