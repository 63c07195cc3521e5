"""cortexctl: the list of commands, and the one place where errors become a line and an exit status."""

import sys

import click

from cortex_client import __version__
from cortex_client.cli import (
    analysis,
    approvals,
    backtest,
    backups,
    briefing,
    completion,
    consent,
    daemon,
    demo,
    doctor,
    doors,
    forgetting,
    graph,
    history,
    impact,
    learn,
    lessons,
    lifecycle,
    logs,
    memory,
    notes,
    outcomes,
    playbooks,
    projects,
    research,
    routing,
    setup,
    sharing,
    sources,
    spending,
    steps,
    transfer,
    tui,
    upkeep,
    work,
)
from cortex_client.cli.output import note
from cortex_client.errors import CortexError
from cortex_client.words import flat

cli = click.version_option(__version__, message="%(version)s")(
    click.Group(
        "cortexctl",
        help="Cortex: the local memory that stops coding agents from making the same mistake twice.",
        epilog="Example: cortexctl demo",
        context_settings={"help_option_names": ["-h", "--help"]},
        commands=[
            demo.demo,
            setup.setup,
            tui.tui,
            doctor.doctor,
            briefing.briefing,
            consent.pause,
            consent.resume,
            consent.exclude,
            forgetting.forget,
            lessons.lessons,
            lessons.why,
            approvals.approvals,
            approvals.audit,
            lessons.relearn,
            backtest.backtest,
            impact.impact,
            learn.learn,
            outcomes.outcomes,
            playbooks.playbooks,
            playbooks.skills,
            playbooks.intelligence,
            work.goals,
            work.work,
            routing.route,
            routing.routing,
            sources.sources,
            research.research,
            analysis.analyse,
            spending.spend,
            notes.save,
            notes.show,
            notes.edit,
            notes.revisions,
            memory.search,
            memory.context,
            memory.sessions,
            steps.steps,
            memory.timeline,
            memory.stats,
            graph.graph,
            graph.relate,
            lifecycle.pin,
            lifecycle.archive,
            lifecycle.delete,
            lifecycle.restore,
            lifecycle.turned_away,
            lifecycle.gc,
            projects.projects,
            projects.merge_projects,
            history.ingest,
            sharing.sync,
            sharing.team,
            transfer.import_,
            transfer.export,
            backups.backup,
            upkeep.reindex,
            upkeep.migrate,
            doors.mcp,
            doors.serve,
            daemon.status,
            logs.logs,
            daemon.wait,
            daemon.stop,
            completion.completion,
            daemon.version,
        ],
    )
)


def main() -> None:
    try:
        cli.main(prog_name="cortexctl", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "cortexctl"
        _fail(f"{error.format_message()} See `{command} --help`.", 2)
    except CortexError as error:
        _fail(str(error), 2 if error.code == "invalid" else 1)
    except click.Abort:
        _fail("stopped before the end", 1)


def _fail(cause: str, status: int) -> None:
    note(f"cortexctl: {flat(cause, 1000)}")
    sys.exit(status)
