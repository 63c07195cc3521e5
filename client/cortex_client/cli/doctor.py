"""cortexctl doctor: every check, of the daemon and of what lies outside it, and the remedies that are safe."""

import functools
import sys
import textwrap
from collections.abc import Callable

import click

from cortex_client import __version__
from cortex_client.cli.options import json_option
from cortex_client.cli.output import count, note, print_json, progress, say
from cortex_client.connection import Client
from cortex_client.errors import CortexError
from cortex_client.protocol import Diagnose, Finding, GetStatus, ListWatched, Reindex
from cortex_client.setup import services, wiring

_WIDTH = 110
_INDENT = " " * 23


@click.command(epilog="Example: cortexctl doctor --fix")
@click.option("--fix", is_flag=True, help="Apply the remedies that lose nothing and need no choice of yours.")
@json_option
def doctor(fix: bool, as_json: bool) -> None:
    """Check the daemon, store, indexes, model, queues, service and agents. Exits 1 if it finds an error."""
    client = Client()
    findings, remedies = _examine(client)
    fixed = []
    if fix and remedies:
        for remedy in dict.fromkeys(remedies.values()):
            try:
                remedy()
            except CortexError as error:
                note(f"A remedy failed: {error}")
        findings, _ = _examine(client)
        fixed = [one.check for one in findings if one.check in remedies and one.status == "ok"]
    worst = next((status for status in ("error", "warning") if any(one.status == status for one in findings)), "ok")
    if as_json:
        print_json({"status": worst, "checks": findings, "fixed": fixed})
    else:
        _show(findings, fixed)
        if remedies and not fix:
            say(f"\n`cortexctl doctor --fix` sees to {count(len(remedies), 'finding')}: {', '.join(remedies)}.")
    sys.exit(worst == "error")


def _examine(client: Client) -> tuple[list[Finding], dict[str, Callable[[], object]]]:
    """The findings, and for each that has a safe remedy, that."""
    restart, watched = functools.partial(_restart, client), None
    safe: dict[str, Callable[[], object]] = {}
    try:
        findings = client.call(Diagnose())
    except CortexError as error:
        cause, _, remedy = str(error).partition("; ")
        findings = [Finding("daemon", "error", cause, remedy or "Mend that, and run this again.")]
    else:
        status = client.call(GetStatus())
        if status.version != __version__:
            cause = f"The daemon is {status.version}, and this cortexctl {__version__}."
            findings.append(
                Finding("version", "warning", cause, "Keep one installation, and run its `cortexctl setup`.")
            )
        watched = client.call(ListWatched()) if status.healthy else None
        safe = {"queues": restart, "model": restart, "search_index": functools.partial(_reindex, client)}
        safe |= {} if status.paused and status.healthy else {"daemon": restart}
    service = services.own()
    findings += [service.finding(), *wiring.findings(watched)]
    safe |= {"service": service.init.start} if service.can_restart() else {}
    unwell = [one.check for one in findings if one.status != "ok"]
    safe |= {
        name: functools.partial(wiring.repair, name, client) for name in unwell if wiring.can_repair(name, watched)
    }
    return findings, {name: safe[name] for name in unwell if name in safe}


def _restart(client: Client) -> None:
    """The next daemon tries again whatever this one has given up."""
    client.stop_daemon()
    client.call(GetStatus())


def _reindex(client: Client) -> None:
    with progress("Reindexed:") as show:
        client.call(Reindex(), show)


def _show(findings: list[Finding], fixed: list[str]) -> None:
    for one in findings:
        head = f"{'fixed' if one.check in fixed else one.status:9}{one.check:14}"
        say(_wrapped(one.message, head), bold=one.status != "ok")
        if one.remedy:
            say(_wrapped(one.remedy, _INDENT))


def _wrapped(text: str, head: str) -> str:
    return textwrap.fill(
        text, _WIDTH, initial_indent=head, subsequent_indent=_INDENT, break_long_words=False, break_on_hyphens=False
    )
