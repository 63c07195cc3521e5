"""Work on the store that cannot go through a daemon. A client never opens the database, so `cortexd` does it."""

import subprocess
from typing import TypeVar

import msgspec

from cortex_client import launch
from cortex_client.errors import CortexError

T = TypeVar("T")


def run(reply: type[T], *arguments: str) -> T:
    done = subprocess.run([*launch.DAEMON, "--offline", *arguments], capture_output=True, check=False)
    if done.returncode:
        raise CortexError(done.stderr.decode(errors="replace").strip().removeprefix("cortexd: "))
    return msgspec.json.decode(done.stdout, type=reply)
