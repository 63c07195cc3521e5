"""Commands that bring in what happened elsewhere: ingest and import."""

import os
from collections.abc import Iterable

import click

from cortex_client.cli.output import count, json_option, note, print_json, progress, say
from cortex_client.connection import Client
from cortex_client.errors import CortexError
from cortex_client.protocol import ImportJson, Ingest, Ingested


@click.command(epilog="Example: cortexctl ingest ~/.claude/projects ~/.codex/sessions")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@json_option
def ingest(paths: tuple[str, ...], as_json: bool) -> None:
    """Learn from Claude Code's or Codex's transcripts. Takes files or folders; reading twice adds nothing."""
    counts = read_transcripts(Client(), paths)
    if as_json:
        print_json(counts)
    else:
        say(summary(counts))
    if counts.unreadable:
        raise CortexError(f"the rest was read, but not {'; '.join(counts.unreadable)}")


def read_transcripts(client: Client, paths: Iterable[str]) -> Ingested:
    # Some shells leave the ~ in `make run HISTORY=~/folder` as it is.
    absolute = [os.path.abspath(os.path.expanduser(path)) for path in paths]
    with progress("Transcripts read:") as show:
        return client.call(Ingest(absolute), show)


def summary(counts: Ingested) -> str:
    skipped = f" Skipped {count(counts.skipped, 'broken line')}." if counts.skipped else ""
    return f"Read {count(counts.sessions, 'new session')} and {count(counts.steps, 'new step')}.{skipped}"


@click.command("import", epilog="Example: engram export && cortexctl import --from-json engram-export.json")
@click.option("--from-json", "path", required=True, metavar="FILE", help="A file written by `engram export`.")
@json_option
def import_(path: str, as_json: bool) -> None:
    """Import Engram's notes, sessions and prompts. All or nothing, and safe to repeat."""
    counts = Client().call(ImportJson(os.path.abspath(path)))
    if as_json:
        print_json(counts)
        return
    notes, sessions = count(counts.observations, "note"), count(counts.sessions, "session")
    added = f"{notes}, {sessions} and {count(counts.prompts, 'prompt')}"
    say(f"Imported {added}; {counts.updated:,} updated, {counts.known:,} known already.")
    if counts.left_out:
        note("Not imported: " + ", ".join(f"{name} ({number:,})" for name, number in counts.left_out.items()) + ".")
