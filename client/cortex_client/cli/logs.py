"""cortexctl logs. It reads the files, and so works when the daemon does not."""

import contextlib
import time
from pathlib import Path

import click

from cortex_client import launch
from cortex_client.cli.output import note, say
from cortex_client.errors import CortexError

_POLL_SECONDS = 0.3


@click.command(epilog="Example: cortexctl logs --follow")
@click.option("--lines", "-n", default=50, type=click.IntRange(0), help="How many of the last; 50 unless given.")
@click.option("--follow", "-f", is_flag=True, help="Go on showing new lines, until Ctrl-C.")
def logs(lines: int, follow: bool) -> None:
    """Show the end of the daemon's log."""
    file = Path(launch.log_path(launch.default_home()))
    older = Path(f"{file}.1")
    seen = _lines(file)
    _show([*_lines(older), *seen][-lines:] if lines else [])
    if not (seen or follow or older.exists()):
        note(f"Nothing has been logged to {file} yet.")
    with contextlib.suppress(KeyboardInterrupt):
        while follow:
            time.sleep(_POLL_SECONDS)
            held = _lines(file)
            # If it begins otherwise, it has been rotated.
            _show(held[len(seen) :] if held[:1] == seen[:1] or not seen else [*_lines(older)[len(seen) :], *held])
            seen = held


def _lines(file: Path) -> list[str]:
    """The whole ones. A log is 1 MiB at most."""
    try:
        return file.read_text("utf-8", "replace").split("\n")[:-1]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise CortexError(f"cannot read {file}: {error.strerror}") from None


def _show(lines: list[str]) -> None:
    if lines:
        say("\n".join(lines))
