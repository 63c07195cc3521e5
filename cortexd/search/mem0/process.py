"""Mem0's process. In the daemon, its searches would hold the GIL, and a call that hangs could not be ended."""

import os
import queue
import sys
import threading
import time
from typing import Any

import msgspec

from cortexd.search.mem0.copies import Copies
from cortexd.search.mem0.messages import Ask, Open, Put, Remove, Reply, Request, Scrub, Stamps

_GRACE_SECONDS = 2.0


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not pass for a reply.
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(lines,), daemon=True).start()
    opening, copies = msgspec.json.decode(lines.get(), type=Open), None
    request: Request | None = opening
    while request:
        try:
            copies = copies or Copies(opening)
            reply = Reply(_answer(copies, request))
        except Exception as error:
            reply = Reply(error=opening.config.explain(error), is_outage=not _works(copies))
        replies.write(msgspec.json.encode(reply, enc_hook=float) + b"\n")  # Some stores' scores are NumPy's.
        replies.flush()
        request = msgspec.json.decode(line, type=Request) if (line := lines.get()) else None


def _listen(lines: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes even when the daemon is killed, and the next daemon needs the vector store's lock."""
    for line in sys.stdin.buffer:
        lines.put(line)
    lines.put(b"")
    time.sleep(_GRACE_SECONDS)
    os._exit(1)


def _answer(copies: Copies, request: Request) -> Any:
    match request:
        case Ask():
            return copies.ask(request)
        case Stamps():
            return copies.stamps()
        case Put():
            copies.put(request)
        case Remove():
            copies.remove(request.uid)
        case Scrub():
            copies.scrub()
    return None


def _works(copies: Copies | None) -> bool:
    try:
        if copies:
            copies.check()
    except Exception:
        return False
    return copies is not None


if __name__ == "__main__":
    main()
    os._exit(0)
