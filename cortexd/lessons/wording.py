"""A recovery in words: trigger, failure and prevention."""

import os
import re
import shlex

from msgspec import Struct

from cortexd.core.text import cut, one_line
from cortexd.history import shell
from cortexd.history.model import Step
from cortexd.history.shell import Command
from cortexd.lessons.recoveries import Recovery

_COMMAND_LENGTH = 300
_LINES_PER_SIDE = 3
_EDITS_SHOWN = 3


class Wording(Struct, frozen=True):
    trigger: str
    failure: str
    prevention: str
    fix: str


def of(recovery: Recovery, root: str) -> Wording:
    """Folders and files are given from `root`, so that the lesson holds in any checkout."""
    fix = line(recovery.fix, root)
    preparations = code(line(recovery.preparations, root)) if recovery.preparations else ""
    match recovery.kind:
        case "invocation":
            prevention = f"Run {code(fix)} instead{preparations and f', after {preparations}'}."
        case "preparation":
            prevention = f"Run {preparations} first."
        case "repair":
            edits = [_edit(step, root) for step in recovery.steps if step.kind == "edit"]
            more = [f"and {len(edits) - _EDITS_SHOWN} more"] * (len(edits) > _EDITS_SHOWN)
            ran = [f"ran {preparations}"] * bool(preparations)
            prevention = f"Fixed before: {'; '.join([*edits[:_EDITS_SHOWN], *more, *ran])}."
    return Wording(line(recovery.trigger, root), recovery.error.line.replace(f"{root}/", ""), prevention, fix)


def code(text: str) -> str:
    """A Markdown code span that nothing in `text` can close."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"


def line(commands: tuple[Command, ...], root: str) -> str:
    """The commands as one line to run in `root`."""
    parts, folder = [], root
    for command in commands:
        if command.folder != folder and folder:
            inside = all(shell.is_inside(path, root) for path in (command.folder, folder))
            parts.append(f"cd {shlex.quote(os.path.relpath(command.folder, folder) if inside else command.folder)}")
            folder = command.folder
        parts.append(command.text)
    return one_line(" && ".join(parts), _COMMAND_LENGTH)


def _edit(step: Step, root: str) -> str:
    path = one_line(shell.relative(step.action, root), _COMMAND_LENGTH)
    removed, added = (_side(step.output, sign) for sign in "-+")
    if removed and added:
        return f"in {path}, {removed} became {added}"
    if removed or added:
        return f"in {path}, {removed or added} was {'removed' if removed else 'added'}"
    return f"{path} was edited"


def _side(diff: str, sign: str) -> str:
    lines = [text for line in diff.splitlines() if line.startswith(sign) and (text := one_line(line[1:], 400))]
    shown = " ⏎ ".join(lines[:_LINES_PER_SIDE]) + " ..." * (len(lines) > _LINES_PER_SIDE)
    return shown and code(cut(shown, 160))
