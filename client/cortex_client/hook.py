"""cortex-hook: pass an agent's event to the daemon and print the answer. It exits 0, in time, whatever happens."""

import _signal
import posix
import sys

# Agents are promised 300 ms, and 2 s at session start. The rest is left for the interpreter's start and exit.
DEADLINE_SECONDS = 0.25
SESSION_START_DEADLINE_SECONDS = 1.8
USAGE = "usage: cortex-hook claude-code|codex|gemini < event.json"


def _ask(agent: str) -> bytes:
    from cortex_client import launch

    event = sys.stdin.buffer.read(launch.MAX_MESSAGE_BYTES + 1)
    if not event or len(event) > launch.MAX_MESSAGE_BYTES:
        while sys.stdin.buffer.read(1 << 20):  # The agent's write must not fail.
            pass
        return b""
    if event.partition(b'"hook_event_name"')[2].lstrip(b": \t\r\n").startswith(b'"SessionStart"'):
        _signal.setitimer(_signal.ITIMER_REAL, SESSION_START_DEADLINE_SECONDS)
    connection = launch.connect(launch.default_home(), launch.hello("hook", agent=agent, size=str(len(event))) + event)
    answer = b""
    while not answer.endswith(b"\n"):
        if not (part := connection.recv(1 << 16)):
            return b""
        answer += part
    return answer


def main() -> None:
    _signal.signal(_signal.SIGALRM, lambda *_: posix._exit(0))
    _signal.setitimer(_signal.ITIMER_REAL, DEADLINE_SECONDS)
    try:
        if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
            raise ValueError(USAGE)
        answer = _ask(sys.argv[1])
        _signal.setitimer(_signal.ITIMER_REAL, 0)
        posix.write(1, answer)
    except Exception as error:
        print(f"cortex-hook: {error}", file=sys.stderr, flush=True)
    finally:
        posix._exit(0)


if __name__ == "__main__":
    # `setup` runs this file with `python -I -S`, which starts twice as fast and has no site-packages on its path.
    sys.path.append(__file__.rsplit("/", 2)[0])
    main()
