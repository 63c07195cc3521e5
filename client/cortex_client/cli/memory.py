"""Commands about notes: save, search, context and stats."""

import sys

import click

from cortex_client.cli.output import (
    all_option,
    flat,
    json_option,
    local,
    note,
    print_json,
    project_option,
    say,
    scope_choice,
)
from cortex_client.connection import Client
from cortex_client.errors import CortexError
from cortex_client.protocol import GetContext, GetStats, Save, Search


@click.command(epilog='Example: cortexctl save "Invoices round half-even" "The auditors ask for it." --type decision')
@click.argument("title")
@click.argument("content")
@click.option("--type", default="manual", help="decision, bugfix, pattern, config, discovery or a word of your own.")
@click.option("--topic", default="", metavar="KEY", help="Saving under a known key revises that note.")
@click.option("--scope", default="project", type=scope_choice, help="Personal notes are found from every project.")
@project_option
@json_option
def save(title: str, content: str, type: str, topic: str, scope: str, project: str, as_json: bool) -> None:
    """Save a note. With - as CONTENT, it is read from standard input."""
    if content == "-":
        try:
            content = sys.stdin.buffer.read().decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise CortexError(f"standard input is not UTF-8 text: {error}") from None
    saved = Client().call(Save(title, content, type, project=project, scope=scope, topic_key=topic))
    if as_json:
        print_json(saved)
    else:
        verb = {"created": "Saved", "revised": "Revised", "duplicate": "Already saved as"}[saved.outcome]
        say(f"{verb} #{saved.id} in {saved.project}.")


# Unknown options are the query: people do search for `--dry-run`.
@click.command(
    epilog='Example: cortexctl search "how do we round invoices?"', context_settings={"ignore_unknown_options": True}
)
@click.argument("query")
@click.option("--limit", type=click.IntRange(min=1), help="At most this many results.")
@click.option("--type", default="", help="Only this type, such as decision, lesson or digest.")
@click.option("--scope", type=scope_choice, help="Only this scope.")
@project_option
@all_option
@json_option
def search(
    query: str, limit: int | None, type: str, scope: str | None, project: str, everywhere: bool, as_json: bool
) -> None:
    """Search notes, lessons and past sessions, by words and by meaning."""
    found = Client().call(Search(query, type, project, scope or "", limit or 0, everywhere))
    if as_json:
        print_json(found.hits)
        return
    for hit in found.hits:
        say(f"#{hit.id} {flat(hit.title)}", bold=True)
        say(f"   {flat(hit.snippet, 310)}\n   {hit.type}, {hit.project or 'no project'}, {local(hit.created_at)}\n")
    if not found.hits:
        note(f"Nothing found{where(found.projects)}")
    if found.keywords_only:
        note("Searched by keywords only; `cortexctl status` says why.")


@click.command(epilog="Example: cortexctl context --project ledger")
@project_option
@all_option
@json_option
def context(project: str, everywhere: bool, as_json: bool) -> None:
    """Show the latest sessions, prompts and notes."""
    recent = Client().call(GetContext(project, all_projects=everywhere))
    if as_json:
        print_json(recent)
        return
    sections = {
        "Sessions": [
            f"{local(s.started_at)}  {s.project or 'no project'}  {flat(s.summary or s.id)}" for s in recent.sessions
        ],
        "Prompts": [f"{local(prompt.created_at)}  {flat(prompt.content)}" for prompt in recent.prompts],
        "Notes": [f"#{o.id} [{o.type}] {flat(o.title)}: {flat(o.content)}" for o in recent.observations],
    }
    for heading, lines in sections.items():
        if lines:
            say(heading, bold=True)
            say("".join(f"  {line}\n" for line in lines))
    if not any(sections.values()):
        note(f"Nothing yet{where(recent.projects)}")


@click.command(epilog="Example: cortexctl stats --json")
@json_option
def stats(as_json: bool) -> None:
    """Count the sessions, notes and prompts of the whole store."""
    counts = Client().call(GetStats())
    if as_json:
        print_json(counts)
        return
    say(f"Sessions  {counts.sessions:,}\nNotes     {counts.observations:,}\nPrompts   {counts.prompts:,}")
    say(f"Projects with notes: {', '.join(counts.projects) or 'none yet'}")


def where(projects: list[str] | None) -> str:
    return "." if projects is None else f" in {', '.join(projects)}; --all covers every project."
