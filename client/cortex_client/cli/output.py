"""Printing that leaves stored text as text."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator
from datetime import datetime

import click
import msgspec

from cortex_client.protocol import Progress

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(text: str = "", *, bold: bool = False, err: bool = False) -> None:
    """Control characters are shown, never sent to the terminal."""
    visible = _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
    click.secho(visible.encode(errors="replace").decode(), bold=bold or None, err=err)


def note(text: str) -> None:
    say(text, err=True)


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value)))


def report(value: object, text: str, as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        say(text)


def flat(text: str, length: int = 200) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[:length] + "..."


def local(time: datetime) -> str:
    return time.astimezone().strftime("%Y-%m-%d %H:%M")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


@contextlib.contextmanager
def progress(label: str) -> Iterator[Callable[[Progress], None]]:
    """A counter on standard error, if that is a terminal."""

    def show(text: str) -> None:
        if sys.stderr.isatty():
            click.echo(f"\r\x1b[K{text}", err=True, nl=False)

    try:
        yield lambda update: show(f"{label} {update.done:,} of {update.total:,}")
    finally:
        show("")
