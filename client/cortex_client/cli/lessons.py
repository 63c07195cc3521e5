"""Commands about lessons."""

import click
import msgspec

from cortex_client.cli.options import all_option, json_option, project_option
from cortex_client.cli.output import count, flat, local, note, print_json, say
from cortex_client.connection import Client
from cortex_client.protocol import GetEvidence, Lesson, ListLessons


@click.command(epilog="Example: cortexctl lessons --all --evidence")
@click.option("--evidence", "with_evidence", is_flag=True, help="Also show the steps that each was learnt from.")
@project_option
@all_option
@json_option
def lessons(with_evidence: bool, project: str, everywhere: bool, as_json: bool) -> None:
    """List the lessons (anti-patterns): failures with a verified fix."""
    client = Client()
    found = client.call(ListLessons(project, everywhere))
    evidence = {lesson.id: client.call(GetEvidence(lesson.id)) for lesson in found if with_evidence}
    if as_json:
        print_json(
            [msgspec.structs.asdict(one) | ({"evidence": evidence[one.id]} if evidence else {}) for one in found]
        )
        return
    for lesson in found:
        show(lesson)
        for step in evidence.get(lesson.id, []):
            say(f"    {local(step.at)}  {step.role:8}{flat(step.action)}")
        say()
    if not found:
        hint = "`cortexctl ingest PATH` learns from past sessions." if everywhere else "--all covers every project."
        note(f"No lessons {'yet' if everywhere else 'in this project'}; {hint}")


def show(lesson: Lesson) -> None:
    say(f"#{lesson.id} {lesson.project}: {lesson.trigger}", bold=True)
    say(f"  failure     {lesson.failure}\n  prevention  {lesson.prevention}")
    say(f"  seen        in {count(lesson.sessions, 'session')}, last on {local(lesson.last_seen)}")
