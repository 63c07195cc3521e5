"""The units against systemd's own tools. Without a user manager, restarts and the watchdog are not tried."""

import json
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cortex_client import launch
from cortex_client.setup.services.systemd import Systemd
from tests.full.programs import program
from tests.sandbox import BIN, ROOT, eventually


def verify(box, folder):
    (runtime := box.home / "run").mkdir(0o700, exist_ok=True)
    box.env["XDG_RUNTIME_DIR"] = str(runtime)
    # Without the flag, a misspelt key passes.
    command = program("systemd-analyze", "systemd"), "--user", "verify", "--recursive-errors=no"
    done = box.run(*command, *sorted(folder.glob("cortexd.*")), check=False)
    return done.returncode, done.stderr


def test_the_shipped_units_pass_and_a_misspelt_one_would_not(box):
    (box.home / ".local/bin").mkdir(parents=True)
    (box.home / ".local/bin/cortexd").symlink_to(Path(BIN, "cortexd"))
    folder = shutil.copytree(ROOT / "systemd", box.home / "units")
    assert verify(box, folder) == (0, "")
    (unit := folder / "cortexd.service").write_text(unit.read_text().replace("WatchdogSec", "WatchDogSec"))
    assert verify(box, folder)[0] == 1


@pytest.mark.parametrize("name", ["plain", "my 100% café", "it's $HOME"])
def test_the_installed_units_pass_from_any_path(box, monkeypatch, name):
    (python := box.home / name / "python").parent.mkdir()
    python.symlink_to(sys.executable)
    box.env["CORTEX_HOME"] = str(box.home / name / "store")
    monkeypatch.setattr("os.environ", box.env)
    monkeypatch.setattr(launch, "DAEMON", (str(python), *launch.DAEMON[1:]))
    for path, text in Systemd().texts({"CORTEX_HOME": box.env["CORTEX_HOME"]}).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text)
    assert (verify(box, path.parent), Systemd().runs_this()) == ((0, ""), True)


def test_a_hook_activates_the_daemon_which_reports_and_keeps_the_socket(box, request):
    box.store.mkdir(0o700)
    request.addfinalizer((heard := socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)).close)
    heard.bind(f"\0{box.home}")
    heard.settimeout(30)
    variables = box.env | {"NOTIFY_SOCKET": f"@{box.home}", "WATCHDOG_USEC": "200000"}
    command = [program("systemd-socket-activate", "systemd"), "--listen", box.store / "cortexd.sock"]
    command += [f"--setenv={name}={value}" for name, value in variables.items()]
    with subprocess.Popen([*command, *launch.DAEMON], env=box.env, cwd=box.home, stderr=subprocess.DEVNULL) as service:
        try:
            eventually((box.store / "cortexd.sock").exists)
            assert "No daemon" in box.run("cortexctl", "stop").stderr
            box.run("cortex-hook", "codex", stdin=json.dumps({"hook_event_name": "Stop"}))
            assert [heard.recv(100) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
            # A manager keeps reading. What does not fit in the socket's short queue is lost.
            rest = ThreadPoolExecutor().submit(set, iter(lambda: heard.recv(100), b"STOPPING=1"))
            assert box.pid() == service.pid
            box.mcp().start().call("mem_save", title="Kept", content="under systemd")
        finally:
            service.terminate()
    assert rest.result() <= {b"WATCHDOG=1"}
    assert (service.returncode, (box.store / "cortexd.sock").exists()) == (0, True)
    assert box.ctl("search", "systemd")  # With the manager gone, a client starts the daemon.
