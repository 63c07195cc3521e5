"""Finding recoveries in a thread's steps: a failure, a change, then a pass of the same check.

Each pass looks back over a fixed number of steps, so the result does not depend on how a transcript was split up.
"""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from cortexd.history import commands, shell
from cortexd.history.model import Step
from cortexd.history.shell import Command
from cortexd.lessons import attempts, changes, sameness
from cortexd.lessons.attempts import Attempt
from cortexd.lessons.changes import Changes, Event
from cortexd.lessons.errors import Error

LOOK_BACK = 40
"""In commands and edits. Further back, too much has changed to say what helped."""

Kind = Literal["invocation", "preparation", "repair"]


class Recovery(Struct, frozen=True):
    kind: Kind
    """The command was run another way; or another was run first; or files were edited."""
    error: Error
    failure: Step
    trigger: tuple[Command, ...]
    program: str
    success: Step
    fix: tuple[Command, ...]
    """The check as it passed."""
    steps: tuple[Step, ...]
    """Those that made the change."""
    preparations: tuple[Command, ...]


def find(earlier: list[Step], new: list[Step]) -> list[Recovery]:
    """The recoveries that end in one of the `new` steps."""
    events = [Event(step, attempts.of_step(step)) for step in (*earlier, *new)]
    return [
        recovery
        for index in range(len(earlier), len(events))
        if events[index].attempt.passed
        for recovery in _ending_in(events[index], events[max(0, index - LOOK_BACK) : index])
    ]


def _ending_in(success: Event, past: list[Event]) -> Iterator[Recovery]:
    """One for each error that this pass is the first to be free of."""
    found: dict[str, Recovery] = {}
    since: dict[str, Changes] = {}
    failed_as_it_passed = False
    for index in reversed(range(len(past))):
        failure, between = past[index], past[index + 1 :]
        if not (fix := _same_check(failure, success.attempt)):
            continue
        if any(_same_check(failure, event.attempt) for event in between):
            continue
        error = failure.attempt.errors[0]
        # What was done before the error last showed did not end it.
        done = since.setdefault(error.signature, changes.between(failure, between, success, fix[0]))
        if all(map(sameness.unchanged, failure.attempt.suspects, fix)):
            # Of several tries, only the changes since the last are known to have mattered.
            recovery = None if failed_as_it_passed else _mended(failure, success, fix, done, past[:index])
            failed_as_it_passed = True
        else:
            recovery = _rerun(failure, success, fix, done)
            if failed_as_it_passed and error.kind not in ("program", "usage", "module"):
                recovery = None
            if error.signature in found and found[error.signature].kind != "invocation":
                recovery = None  # The new way failed like this too, so it is not what helped.
        if recovery:
            found[error.signature] = recovery  # The earliest try wins: it is what the next agent will type.
    yield from found.values()


def _same_check(failure: Event, success: Attempt) -> tuple[Command, ...]:
    """For each suspect of the failure, the command that passed in its place; or nothing, if one has none."""
    matches = []
    for suspect in failure.attempt.suspects:
        error, output = failure.attempt.errors[0], failure.step.output
        same = (passed for passed in success.passed if sameness.unchanged(suspect, passed))
        better = (passed for passed in success.passed if sameness.improved(suspect, passed, error, output))
        if not (match := next(same, None) or next(better, None)):
            return ()
        matches.append(match)
    return tuple(matches)


def _rerun(failure: Event, success: Event, fix: tuple[Command, ...], done: Changes) -> Recovery | None:
    """The command changed. If other things did too, the error has to be one that only the command can explain."""
    error = failure.attempt.errors[0]
    new_variables = any(
        after.environment - before.environment for before, after in zip(failure.attempt.suspects, fix, strict=True)
    )
    explained = error.kind == "usage" or (error.kind in ("program", "module", "environment") and new_variables)
    if error.kind == "program":
        explained |= fix[0].words[0] != failure.attempt.suspects[0].words[0] and not done.commands
    if done.none() or explained:
        return _recovery("invocation", failure, success, fix, Changes())
    installed_first = error.kind in ("program", "module") and not done.by_hand() and changes.can_be_told(done)
    return _recovery("invocation", failure, success, fix, done) if installed_first else None


def _mended(
    failure: Event, success: Event, fix: tuple[Command, ...], done: Changes, before: list[Event]
) -> Recovery | None:
    """The command stayed, so something else must have changed. If nothing did, the failure was flaky."""
    error = failure.attempt.errors[0]
    if done.unknown or error.kind == "transient" or any(map(commands.runs_inline_code, fix)):
        return None
    cause = changes.narrowed(done, error)
    if any(map(sameness.is_unsafe, (*fix, *done.commands))) or not changes.can_be_told(cause):
        return None
    if not cause.by_hand():
        return _recovery("preparation", failure, success, fix, cause)
    drafting = changes.is_drafting(before, failure, done.edits)
    return None if drafting else _recovery("repair", failure, success, fix, cause)


def _recovery(kind: Kind, failure: Event, success: Event, fix: tuple[Command, ...], cause: Changes) -> Recovery:
    suspects = failure.attempt.suspects
    if kind == "invocation":  # Of a chain, only the part that was run another way.
        pairs = [pair for pair in zip(suspects, fix, strict=True) if not sameness.unchanged(*pair)]
        suspects, fix = tuple(pair[0] for pair in pairs), tuple(pair[1] for pair in pairs)
        trigger = _with_setting(failure.attempt.line, suspects)
    else:
        trigger = tuple(
            command for command in failure.attempt.line if command in suspects or not commands.only_looks(command)
        )
    error, program = failure.attempt.errors[0], commands.program(suspects[0])
    return Recovery(
        kind,
        error,
        failure.step,
        trigger,
        program,
        success.step,
        _with_setting(success.attempt.line, fix),
        tuple(step for step in cause.steps() if step != success.step),
        tuple({command.text: command for command in cause.commands}.values()),
    )


def _with_setting(line: tuple[Command, ...], chosen: tuple[Command, ...]) -> tuple[Command, ...]:
    """The chosen commands, with the variables and sourced scripts that they ran under."""
    upto = line[: line.index(chosen[-1]) + 1]
    return tuple(command for command in upto if command in chosen or shell.sets_the_scene(command))
