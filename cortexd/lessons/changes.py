"""What was done between a failure and a pass, and which of it can have mattered."""

import os
import re
from typing import NamedTuple

from msgspec import Struct

from cortexd.history import commands, shell
from cortexd.history.model import Step
from cortexd.history.shell import Command
from cortexd.lessons import sameness
from cortexd.lessons.attempts import Attempt
from cortexd.lessons.errors import Error

_MOST_FILES = 3
_MOST_EDITS = 6
_MOST_COMMANDS = 3
_TEST_FILE = re.compile(
    r"(?:^|/)(?:test_[^/]*|[^/]*[._](?:test|spec)\.\w+|(?:tests?|__tests__|spec)/(?!conftest)[^/]*)$"
)
_PROSE = (".md", ".rst", ".adoc", "/.gitignore", "/LICENSE")
_HAS_EFFECTS = re.compile(
    r"""write|dump\(|open\(.*["'][wax]|subprocess|system\(|exec|shutil|unlink|remove|rename|mkdir|makedirs|save|>""",
    re.I,
)


class Changes(Struct):
    edits: list[Step] = []
    commands: dict[Command, Step] = {}
    unknown: bool = False
    """Something else may have changed the outcome."""

    def none(self) -> bool:
        return not (self.edits or self.commands or self.unknown)

    def by_hand(self) -> bool:
        return bool(self.edits) or any(map(commands.edits_files, self.commands))

    def steps(self) -> list[Step]:
        return list(dict.fromkeys([*self.edits, *self.commands.values()]))


class Event(NamedTuple):
    step: Step
    attempt: Attempt


def between(failure: Event, events: list[Event], success: Event, check: Command) -> Changes:
    """The changes after `failure`, up to `check` in the line that passed."""
    changes = Changes()
    ran = [(event, command) for event in events for command in event.attempt.line]
    lead_up = success.attempt.line[: success.attempt.line.index(check)]
    ran += [(success, command) for command in lead_up if not shell.sets_the_scene(command)]
    had_run = {command.words for command in failure.attempt.line if not command.writes}
    for (step, attempt), command in ran:
        if commands.rewinds(command):
            changes.unknown = True
        elif commands.runs_inline_code(command):
            changes.unknown |= bool(_HAS_EFFECTS.search(step.action.replace("2>&1", "")))
        elif step.status != "ok" or attempt.errors or command.words in had_run:
            continue
        elif commands.edits_files(command) or _prepares(command, *failure):
            changes.commands[command] = step
    changes.edits = [step for step, _ in events if _is_edit(step) and _may_matter(step.action, failure.step)]
    return changes


def narrowed(done: Changes, error: Error) -> Changes:
    """The changes that the error points to, where it points to any."""
    prepared = {command: step for command, step in done.commands.items() if not commands.edits_files(command)}
    if error.kind == "style":  # Only a formatter's run helps with the next file.
        return Changes(commands=dict(list(prepared.items())[-1:]))
    named = [edit for edit in done.edits if _is_named(edit.action, error.line)]
    # A failing test names itself, and seldom the code at fault.
    edits = named if named and not _is_test(named[0].action) else done.edits
    bystanders = prepared if error.kind == "code" and done.by_hand() else {}
    return Changes(edits, {command: step for command, step in done.commands.items() if command not in bystanders})


def can_be_told(done: Changes) -> bool:
    """Whether there is a fix in them: few enough to have been the cause, safe, and short enough to show."""
    files = {edit.action for edit in done.edits}
    few = len(files) <= _MOST_FILES and len(done.edits) <= _MOST_EDITS and len(done.commands) <= _MOST_COMMANDS
    shown = bool(done.edits) or not done.by_hand() or all(map(shell.is_shown_whole, done.commands))
    safe = not any(map(sameness.is_unsafe, done.commands)) and not _weakens_tests(done.edits)
    return few and shown and safe and not done.none() and not done.unknown


def _is_test(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def _is_named(path: str, text: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(os.path.basename(path))}\b", text))


def is_drafting(before: list[Event], failure: Event, edits: list[Step]) -> bool:
    """Whether the failure was part of writing something new, so that no later session can meet it."""
    attempt = failure.attempt
    shell_written = [command.writes for _, past in (*before, failure) for command in past.line if command.writes]
    written = shell_written + [step.action for step, _ in before if _is_edit(step) and step.tool == "Write"]
    run = " ".join(word for command in attempt.suspects for word in command.words)
    if any(_is_named(path, run) for path in written):
        return True
    edited = [step.action for step, _ in before if _is_edit(step)]
    if not edited or attempt.errors[0].kind not in ("code", "module"):
        return False
    if edits and all(_is_test(edit.action) for edit in edits):
        return any(edit.action in edited for edit in edits)  # A new test was itself wrong.
    return _is_test(edited[-1])  # A test was red on purpose, before the code that it tests.


def _weakens_tests(edits: list[Step]) -> bool:
    """Whether tests lost assertions or were marked to be skipped."""
    diff = "\n".join(edit.output for edit in edits if _is_test(edit.action))
    removed, added = (len(re.findall(rf"^{sign}.*\b(?:assert|expect\()", diff, re.M)) for sign in ("-", r"\+"))
    return removed > added or bool(re.search(r"^\+.*(?:\.[sS]kip\b|\bxfail\b|#\[ignore|@Disabled)", diff, re.M))


def _is_edit(step: Step) -> bool:
    return step.kind == "edit" and step.status == "ok"


def _may_matter(path: str, failure: Step) -> bool:
    return _is_named(path, failure.output) or not (path.endswith(_PROSE) or "/.claude/plans/" in path)


def _prepares(command: Command, step: Step, failure: Attempt) -> bool:
    error, purpose = failure.errors[0], (commands.program(command), commands.task(command))
    text = re.escape(command.text)
    if len(command.words) > 1 and re.search(rf"[`'\"]{text}[`'\"]|(?:[Rr]un|fix):? {text}", step.output):
        return not commands.only_looks(command)  # The error asked for it.
    if commands.formats(command):
        return error.kind == "style"
    if commands.moves_files(command):
        parts = {part for word in commands.arguments(command) for part in word.split("/") if part.strip("-.")}
        may_set_up = error.kind != "code" and purpose[0] not in ("mkdir", "touch")  # As `cp .env.example .env` does.
        return may_set_up or any(_is_named(part, error.line) for part in parts)
    if purpose[0] == "git" and purpose[1] in (("add",), ("fetch",)):
        failed = failure.suspects[0]
        return purpose[1] == ("fetch",) and commands.program(failed) == "git" and commands.task(failed) != ("fetch",)
    return commands.changes_state(command) or ("build" in purpose[1] and error.kind in ("missing", "module"))
