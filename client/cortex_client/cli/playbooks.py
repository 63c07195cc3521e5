"""Commands on playbooks, and on what bears on a task."""

from pathlib import Path

import click

from cortex_client import protocol as p
from cortex_client import skill_files
from cortex_client.cli.memory import where
from cortex_client.cli.options import all_option, from_input, id_argument, json_option, listing_only, project_option
from cortex_client.cli.output import note, print_json, report, say
from cortex_client.connection import Client
from cortex_client.errors import CortexError
from cortex_client.graph_text import stale
from cortex_client.words import count, flat


@click.group(invoke_without_command=True, epilog='Example: cortexctl playbooks --task "rebase onto main"')
@click.option("--task", default="", metavar="TEXT", help="Only the one that fits this task, if any does.")
@project_option
@all_option
@json_option
@click.pass_context
def playbooks(context: click.Context, task: str, project: str, everywhere: bool, as_json: bool) -> None:
    """List what two or more successful sessions had in common, the best attested first."""
    if not listing_only(context):
        return
    found = Client().call(p.ListPlaybooks(project, everywhere, task))
    if as_json:
        print_json(found)
        return
    for one in found:
        say(f"#{one.id} {flat(one.title)}", bold=True)
        say("\n".join(f"  {line}" for line in one.text.splitlines()))
        standing = f"confidence {one.confidence:.2f}, reused {count(one.reuse_count, 'time')}{', proven' * one.proven}"
        standing += f", from {flat(one.author)}" if one.author else ""
        say(f"  {one.kind}, {one.project}, {standing}{', approved' * one.approved}{stale(one.stale)}\n")
    if not found:
        note(f"No playbook{' fits' if task else 's yet'}{where(None if everywhere else [project or 'this project'])}")


@playbooks.command(epilog="Example: cortexctl playbooks approve 41")
@id_argument
@click.option("--withdraw", is_flag=True, help="Let it follow its evidence again.")
@json_option
def approve(id: int, withdraw: bool, as_json: bool) -> None:
    """Keep its advice as it is, until you approve a change. It needs a terminal."""
    found = Client().call(p.ApprovePlaybook(id, withdraw))
    state = "is approved, and changes only with your approval" if found.approved else "follows its evidence"
    report(found, f"{found.text}\n#{found.id} {state}.", as_json)


@click.group(epilog="Example: cortexctl skills export")
def skills() -> None:
    """Hand playbooks to agents as skills."""


@skills.command(epilog="Example: cortexctl skills export --to .agents/skills")
@click.option(
    "--to",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder of skills; this project's .claude/skills unless given.",
)
@project_option
@json_option
def export(folder: Path | None, project: str, as_json: bool) -> None:
    """Write each proven playbook as a SKILL.md. A file that you have edited is left alone."""
    client = Client()
    current = client.call(p.GetCurrentProject())
    if not folder and project not in ("", current.project):
        raise CortexError(f"this folder is not of the project {project}; say where with --to", "invalid")
    every = client.call(p.ListPlaybooks(project or current.project))
    proven = [one for one in every if one.proven and not one.stale]
    folder = folder or skill_files.worktree(Path.cwd(), Path(current.project_path)) / ".claude/skills"
    name = project or current.project
    known = ([one.name, *one.former_names] for one in client.call(p.ListProjects()))
    done = skill_files.export(
        folder, next((names for names in known if name.lower() in map(str.lower, names)), [name]), proven
    )
    if as_json:
        print_json([{"path": str(path), "result": result} for path, result in done.items()])
        return
    for path, result in done.items():
        say(f"{result:10}{path}")
    if not proven:
        note(f"No playbook is both proven and current; `cortexctl playbooks` lists {len(every):,}.")


@click.command(epilog='Example: cortexctl intelligence "add a currency column to invoices"')
@click.argument("task")
@click.option("--tokens", default=0, type=click.IntRange(0, 2500), help="The budget; 1,200 unless given.")
@project_option
@json_option
def intelligence(task: str, tokens: int, project: str, as_json: bool) -> None:
    """Show what an agent would be told for a task: rules, lessons, a playbook and notes. - reads standard input."""
    answer = Client().call(p.GetIntelligence(from_input(task), project, tokens))
    report(answer, answer.text, as_json)
