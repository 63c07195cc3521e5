"""Commands that look through the memory: search, context, timeline and stats."""

import click

from cortex_client import times
from cortex_client.cli.options import all_option, id_argument, json_option, project_option, scope_choice
from cortex_client.cli.output import note, print_json, say
from cortex_client.connection import Client
from cortex_client.graph_text import doubts, missing
from cortex_client.note_text import standing
from cortex_client.protocol import GetContext, GetStats, GetTimeline, ListSessions, Observation, Search
from cortex_client.words import flat, local


# Unknown options are the query: people do search for `--dry-run`.
@click.command(
    epilog='Example: cortexctl search "how do we round invoices?"', context_settings={"ignore_unknown_options": True}
)
@click.argument("query")
@click.option("--limit", type=click.IntRange(min=1), help="At most this many results.")
@click.option("--type", default="", help="Only this type, such as decision, lesson or digest.")
@click.option("--scope", type=scope_choice, help="Only this scope.")
@click.option("--as-of", metavar="DATE", help="What was true then, in local time. A day alone means its end.")
@click.option("--explain", is_flag=True, help="Show the parts of each score.")
@project_option
@all_option
@json_option
def search(
    query: str,
    limit: int | None,
    type: str,
    scope: str | None,
    as_of: str | None,
    explain: bool,
    project: str,
    everywhere: bool,
    as_json: bool,
) -> None:
    """Search notes, lessons, playbooks and past sessions, by words and by meaning."""
    then = "" if as_of is None else times.as_of(as_of, zone=None).isoformat()
    found = Client().call(Search(query, type, project, scope or "", limit or 0, everywhere, as_of=then))
    if as_json:
        print_json(found.hits)
        return
    for hit in found.hits:
        say(f"#{hit.id} {flat(hit.title)}", bold=True)
        say(f"   {flat(hit.snippet, 310)}\n   {hit.type}, {hit.project or 'no project'}, {local(hit.created_at)}")
        lines = [f"from {flat(hit.author)}"] if hit.author else []
        lines += [*map(standing, hit.standing), *[f"since then {hit.since}"] * bool(hit.since)]
        lines += [f"possibly stale: {missing(hit.stale)}"] * bool(hit.stale)
        lines += [f"score {hit.score:.3f}: {', '.join(f'{n} {s:+.3f}' for n, s in hit.why.items())}"] * explain
        say("".join(f"   {line}\n" for line in lines))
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
        "Pinned": [_line(one) + doubts(recent, one.id) for one in recent.pinned],
        "Notes": [_line(one) + doubts(recent, one.id) for one in recent.observations],
    }
    for heading, lines in sections.items():
        if lines:
            say(heading, bold=True)
            say("".join(f"  {line}\n" for line in lines))
    if not any(sections.values()):
        note(f"Nothing yet{where(recent.projects)}")


@click.command(epilog="Example: cortexctl sessions --all")
@click.option("--limit", default=20, type=click.IntRange(1, 1000), help="How many; 20 unless given.")
@project_option
@all_option
@json_option
def sessions(limit: int, project: str, everywhere: bool, as_json: bool) -> None:
    """List the latest sessions, each with its id and first prompt."""
    found = Client().call(ListSessions(project, limit, all_projects=everywhere))
    if as_json:
        print_json(found)
        return
    for one in found:
        say(f"{one.id}  {local(one.started_at)}  {one.project or 'no project'}  {one.agent or ''}".strip(), bold=True)
        if about := one.first_prompt or one.summary:
            say(f"  {flat(about, 110)}")
    if not found:
        note(f"No sessions yet{where(None if everywhere else [project or 'this project'])}")


@click.command(epilog="Example: cortexctl timeline 12 --before 2")
@id_argument
@click.option("--before", default=5, type=click.IntRange(0, 1000), help="How many earlier notes; 5 unless given.")
@click.option("--after", default=5, type=click.IntRange(0, 1000), help="How many later notes; 5 unless given.")
@json_option
def timeline(id: int, before: int, after: int, as_json: bool) -> None:
    """Show the notes saved before and after one, in the same session."""
    found = Client().call(GetTimeline(id, before, after))
    # To the daemon, as to Engram, 0 means 5.
    found.before, found.after = found.before if before else [], found.after if after else []
    if as_json:
        print_json(found)
        return
    session = found.session
    say(f"{session.project or 'no project'}, {local(session.started_at)}: {flat(session.summary or session.id)}")
    for one in (*found.before, found.focus, *found.after):
        text = f"{local(one.created_at)}  {_line(one)}{' (superseded)' * (one.id in found.superseded)}"
        say(f"{'>' if one is found.focus else ' '} {text}", bold=one is found.focus)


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


def _line(one: Observation) -> str:
    return f"#{one.id} [{one.type}] {flat(one.title)}: {flat(one.content)}"


def where(projects: list[str] | None) -> str:
    return "." if projects is None else f" in {', '.join(projects)}; --all covers every project."
