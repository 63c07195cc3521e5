"""Finding recoveries in a thread's steps: a failure, a change, then a pass of the same check.

Each pass looks back over a fixed number of steps, so the result does not depend on how a transcript was split up.
"""

import os
import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from cortexd.history import commands, shell
from cortexd.history.model import Step
from cortexd.history.shell import Command
from cortexd.lessons import attempts, sameness
from cortexd.lessons.attempts import Attempt
from cortexd.lessons.errors import Error

LOOK_BACK = 40
"""In commands and edits. Further back, too much has changed to say what helped."""
_MOST_FILES = 3
_MOST_EDITS = 6
_MOST_COMMANDS = 3
_TEST_FILE = re.compile(
    r"(?:^|/)(?:test_[^/]*|[^/]*[._](?:test|spec)\.\w+|(?:tests?|__tests__|spec)/(?!conftest)[^/]*)$"
)
_PROSE = (".md", ".rst", ".adoc")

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
    changes: tuple[Step, ...] = ()
    preparations: tuple[Command, ...] = ()


class _Event(Struct, frozen=True):
    step: Step
    attempt: Attempt


class _Changes(Struct):
    edits: list[Step] = []
    commands: list[tuple[Step, Command]] = []
    unknown: bool = False
    """Something else may have changed the outcome."""

    def none(self) -> bool:
        return not (self.edits or self.commands or self.unknown)


def find(earlier: list[Step], new: list[Step]) -> list[Recovery]:
    """The recoveries that end in one of the `new` steps."""
    events = [_Event(step, attempts.of_step(step)) for step in (*earlier, *new)]
    return [
        recovery
        for index in range(len(earlier), len(events))
        if events[index].attempt.passed
        for recovery in _ending_in(events[index], events[max(0, index - LOOK_BACK) : index])
    ]


def _ending_in(success: _Event, past: list[_Event]) -> Iterator[Recovery]:
    """One for each error that this pass is the first to be free of."""
    found: dict[str, Recovery] = {}
    failed_as_it_passed = False
    for index in reversed(range(len(past))):
        failure, between = past[index], past[index + 1 :]
        if not (fix := _same_check(failure.attempt, success.attempt)):
            continue
        if any(_same_check(failure.attempt, event.attempt) for event in between):
            continue
        error = failure.attempt.errors[0]
        changes = _changes(between, success, fix, failure)
        if all(map(sameness.unchanged, failure.attempt.suspects, fix)):
            # Of several tries, only the changes since the last are known to have mattered.
            recovery = None if failed_as_it_passed else _mended(failure, success, fix, changes, past[:index])
            failed_as_it_passed = True
        else:
            recovery = _rerun(failure, success, fix, changes)
            if failed_as_it_passed and error.kind not in ("program", "usage", "module"):
                recovery = None
            if error.signature in found and found[error.signature].kind != "invocation":
                recovery = None  # The new way failed like this too, so it is not what helped.
        if recovery:
            found[error.signature] = recovery  # The earliest try wins: it is what the next agent will type.
    yield from found.values()


def _same_check(failure: Attempt, success: Attempt) -> tuple[Command, ...]:
    """For each suspect of the failure, the command that passed in its place; or nothing, if one has none."""
    matches = []
    for suspect in failure.suspects:
        same = (passed for passed in success.passed if sameness.unchanged(suspect, passed))
        better = (passed for passed in success.passed if sameness.improved(suspect, passed, failure.errors[0]))
        if not (match := next(same, None) or next(better, None)):
            return ()
        matches.append(match)
    return tuple(matches)


def _changes(between: list[_Event], success: _Event, fix: tuple[Command, ...], failure: _Event) -> _Changes:
    changes = _Changes()
    ran = [(event, command) for event in between for command in event.attempt.line]
    ran += [(success, command) for command in success.attempt.line[: success.attempt.line.index(fix[0])]]
    had_run = {command.words for command in failure.attempt.line}
    for event, command in ran:
        if commands.rewinds(command) or commands.runs_inline_code(command):
            changes.unknown = True
        elif event.step.status != "ok" or event.attempt.errors or command.words in had_run:
            continue
        elif commands.edits_files(command) or _prepares(command, failure):
            changes.commands.append((event.step, command))
    for event in between:
        step = event.step
        if step.kind == "edit" and step.status == "ok" and _may_matter(step.action, failure.step):
            changes.edits.append(step)
    return changes


def _prepares(command: Command, failure: _Event) -> bool:
    if commands.program(command) == "git" and commands.task(command) in (("add",), ("fetch",)):
        return commands.program(failure.attempt.suspects[0]) == "git" and failure.attempt.errors[0].kind != "code"
    builds = "build" in commands.task(command) and failure.attempt.errors[0].kind in ("missing", "module")
    asked_for = (
        len(command.words) > 1
        and not commands.only_looks(command)
        and re.search(rf"[`'\"]{re.escape(command.text)}[`'\"]|[Rr]un:? {re.escape(command.text)}", failure.step.output)
    )
    return commands.changes_state(command) or builds or bool(asked_for)


def _may_matter(path: str, failure: Step) -> bool:
    return _is_named(path, failure.output) or not (path.endswith(_PROSE) or "/.claude/plans/" in path)


def _is_named(path: str, text: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(os.path.basename(path))}\b", text))


def _rerun(failure: _Event, success: _Event, fix: tuple[Command, ...], changes: _Changes) -> Recovery | None:
    """The command changed. If other things did too, the error has to be one that only the command can explain."""
    error = failure.attempt.errors[0]
    new_variables = any(
        after.environment - before.environment for before, after in zip(failure.attempt.suspects, fix, strict=True)
    )
    explained = error.kind == "usage" or (error.kind in ("program", "module", "environment") and new_variables)
    if error.kind == "program":
        explained |= fix[0].words[0] != failure.attempt.suspects[0].words[0] and not changes.commands
    return _recovery("invocation", failure, success, fix) if changes.none() or explained else None


def _mended(
    failure: _Event, success: _Event, fix: tuple[Command, ...], changes: _Changes, before: list[_Event]
) -> Recovery | None:
    """The command stayed, so something else must have changed. If nothing did, the failure was flaky."""
    error = failure.attempt.errors[0]
    if changes.none() or changes.unknown or error.kind == "transient" or any(map(commands.runs_inline_code, fix)):
        return None
    if any(sameness.is_unsafe(command) for command in (*fix, *(command for _, command in changes.commands))):
        return None
    ran = list({command.words: (step, command) for step, command in changes.commands}.values())
    edits = [edit for edit in changes.edits if _is_named(edit.action, error.line)]
    if not edits or _TEST_FILE.search(edits[0].action):
        edits = changes.edits
    if edits and error.kind == "code":
        ran = [(step, command) for step, command in ran if commands.edits_files(command)]
    by_hand = bool(edits) or any(commands.edits_files(command) for _, command in ran)
    too_much = (
        len({edit.action for edit in edits}) > _MOST_FILES or len(edits) > _MOST_EDITS or len(ran) > _MOST_COMMANDS
    )
    if too_much or (by_hand and _red_on_purpose(failure, before, changes.edits)):
        return None
    steps = tuple(dict.fromkeys([*edits, *(step for step, _ in ran if step != success.step)]))
    return _recovery(
        "repair" if by_hand else "preparation", failure, success, fix, steps, tuple(command for _, command in ran)
    )


def _red_on_purpose(failure: _Event, before: list[_Event], edits: list[Step]) -> bool:
    """A test was written and run before the code that it tests, and then that code was written."""
    last_edit = None
    for event in before:
        if event.step.kind == "edit" and event.step.status == "ok":
            last_edit = event.step.action
    if not last_edit or not _TEST_FILE.search(last_edit) or all(_TEST_FILE.search(edit.action) for edit in edits):
        return False
    return failure.attempt.errors[0].kind in ("code", "module")


def _recovery(
    kind: Kind,
    failure: _Event,
    success: _Event,
    fix: tuple[Command, ...],
    changes: tuple[Step, ...] = (),
    preparations: tuple[Command, ...] = (),
) -> Recovery:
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
        changes,
        preparations,
    )


def _with_setting(line: tuple[Command, ...], chosen: tuple[Command, ...]) -> tuple[Command, ...]:
    """The chosen commands, with the exports and sourced scripts that they ran under."""
    upto = line[: line.index(chosen[-1]) + 1]
    return tuple(command for command in upto if command in chosen or shell.sets_environment(command))
