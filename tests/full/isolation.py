"""Running a program in a network namespace of its own, where all that it can reach is one port on loopback."""

import contextlib
import os
import signal
import socket
import subprocess
import sys

import pytest

from tests.full.programs import program

PORT = 8000
ADDRESS = f"http://127.0.0.1:{PORT}"
_NO_NAMESPACE = (
    "No network namespace can be made, and the clients never run without one. Run as root, or allow user namespaces "
    "(on Ubuntu: sysctl kernel.apparmor_restrict_unprivileged_userns=0)."
)
# A socket stays in the namespace where it was made, whoever holds it.
_ENTER = f"""
import os, socket, subprocess, sys
ip, *command = sys.argv[1:]
subprocess.run([ip, "link", "set", "lo", "up"], check=True)
with socket.create_server(("127.0.0.1", {PORT})) as listener, socket.socket(fileno=os.dup(0)) as outside:
    socket.send_fds(outside, [b"."], [listener.fileno()])
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.execv(command[0], command)
"""


@contextlib.contextmanager
def isolated(command, **options):
    """The process, and the socket that listens at its `ADDRESS`. What it leaves in its process group is ended."""
    unshare = [program("unshare", "util-linux"), "--net"]
    if os.geteuid() != 0:
        # Not mapped to root: Codex keeps a folder in /tmp for each user id. The capabilities are for `ip` alone.
        unshare += ["--map-current-user", "--keep-caps"]
        command = [program("setpriv", "util-linux"), "--ambient-caps=-all", "--inh-caps=-all", *command]
    near, far = socket.socketpair()
    with far:
        inside = [sys.executable, "-I", "-S", "-c", _ENTER, program("ip", "iproute2"), *command]
        pipes = {"stdin": far, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        process = subprocess.Popen([*unshare, *inside], start_new_session=True, **pipes, **options)
    with near, process:
        try:
            if not (descriptors := socket.recv_fds(near, 1, 1)[1]):
                pytest.fail(f"{process.communicate()[0]}{_NO_NAMESPACE}", pytrace=False)
            with socket.socket(fileno=descriptors[0]) as listener:
                yield process, listener
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
