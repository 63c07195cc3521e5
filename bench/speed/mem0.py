"""A baseline: mem0 without inference, on its default local Qdrant, in a process and an environment of its own."""

import contextlib
import json
import sys

from bench.speed.stores import MOST_EMBEDDED
from tests.sandbox import ROOT, Sandbox


def measure(python, kept, size, calls):
    """None for a store that is too large to embed."""
    if size > MOST_EMBEDDED:
        return None
    with contextlib.closing(Sandbox()) as box:
        box.env |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(box.home / "mem0")}
        arguments = kept.absolute() / f"mem0-{size}", size, calls
        done = box.run(python.absolute(), "-m", "bench.speed.mem0_process", *arguments, cwd=ROOT)
    sys.stderr.write(done.stderr)
    return json.loads(done.stdout)
