"""cortexctl setup: connect an agent, or disconnect it."""

import click

from cortex_client.cli.options import check_tools, confirm, yes_option
from cortex_client.cli.output import note, say
from cortex_client.connection import Client
from cortex_client.protocol import ListWatched, Watch
from cortex_client.setup import claude_code


@click.command(epilog="Example: cortexctl setup claude-code")
@click.argument(
    "agents",
    nargs=-1,
    type=click.Choice(["claude-code"], case_sensitive=False),
    metavar="[claude-code]",
    expose_value=False,
)
@click.option("--remove", is_flag=True, help="Take out what setup put in. The memories stay.")
@yes_option
@click.option("--tools", default="", metavar="PROFILE", help="core (at first), agent, admin, all or tool names.")
@click.option("--no-service", is_flag=True, expose_value=False, help="Install no service; clients start the daemon.")
def setup(remove: bool, yes: bool, tools: str) -> None:
    """Connect Claude Code: the MCP server, the hooks and its history. Shows the changes first."""
    check_tools(tools)
    edits = [edit for edit in claude_code.edits(remove, tools) if edit.is_needed()]
    client, folder = Client(), str(claude_code.history_folder())
    # Removal edits the files before it needs the daemon, so that it works when the daemon does not.
    change_watch = (remove and bool(edits)) or (folder in client.call(ListWatched())) == remove
    if not edits and not change_watch:
        say(f"Claude Code is {'not' if remove else 'already'} connected; nothing to change.")
        return
    for edit in edits:
        say(str(edit.path), bold=True)
        say("".join(f"  {line}\n" for line in edit.preview))
    if change_watch:
        say(folder, bold=True)
        say(f"  {'stop reading its transcripts' if remove else 'learn from its transcripts, past and future'}\n")
    confirm("Make these changes?", yes)
    for edit in edits:
        edit.apply()
    if remove:
        say("Claude Code is disconnected. Its memories are still in the store.")
        client.call(Watch(folder, remove=True))
        client.stop_daemon()
        return
    client.call(Watch(folder))
    say("Claude Code is connected from its next session on. To undo this: cortexctl setup claude-code --remove")
    if claude_code.hooks_are_off():
        note("Its settings have disableAllHooks, so agents will be told nothing unasked until you take that out.")
