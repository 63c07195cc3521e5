"""cortexctl, forked from a process that has imported it. That is a tenth of a second less for each of many calls."""

import functools
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from pathlib import Path

_turn = threading.Lock()


@functools.cache
def _parent():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-I", "-X", "utf8", __file__], env={}, text=True, **pipes)


def run(command, *, input, env, cwd, capture_output):
    """As `subprocess.run`, which takes the call while another is under way."""
    if not _turn.acquire(blocking=False):
        return subprocess.run(command, input=input, env=env, cwd=cwd, capture_output=capture_output)
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        streams[0].write_bytes(input)
        print(json.dumps([command, env, cwd, streams], default=str), file=_parent().stdin, flush=True)
        status = int(_parent().stdout.readline())
        _turn.release()  # Not after a timeout: the late answer would be taken for the next call's.
        return subprocess.CompletedProcess(command, status, streams[1].read_bytes(), streams[2].read_bytes())


def _become(main, command, env, cwd, streams):
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), number)
    os.chdir(cwd)
    os.environ.update(env)
    time.tzset()
    sys.argv, status = command, 0
    try:
        main()
    except SystemExit as end:
        status = end.code
    except BaseException:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    os._exit(status)


if __name__ == "__main__":
    from cortex_client.cli.main import main

    for line in sys.stdin:
        if not (child := os.fork()):
            _become(main, *json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
