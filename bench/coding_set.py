"""Queries with their answers, made by rule from recorded sessions. No rule here is one of Cortex's own.

The older sessions of each project are stored, and the later ones ask. `unrelated.txt` has queries, written by a model,
that nothing answers; one is left out for a project whose sessions have its starred word.
"""

import functools
import itertools
import random
import re
from collections import Counter
from pathlib import Path

from bench import replay

STORED_SHARE = 0.6
LEAST_STORED = 5
MOST_OF_A_KIND = 60
# What more of a project's sessions have than this, such as its changelog, points to none of them.
MOST_ANSWERS = 8
LEAST_REQUEST_WORDS = 8
LEAST_OVERLAP = 0.25
QUERY_LENGTH = 500

_ROOT = Path("/checkout")
_SOURCE = re.compile(r"(?<![\w./-])(?:\./|/checkout/)?((?:[\w-]+/)+[\w.-]+\.[a-z]{1,4})\b")
_WRITES = re.compile(r"\bsed -i|\bopen\(.*, ['\"]w['\"]|\.write_text\(|\bgit apply|\bpatch ")
_SEARCHES = re.compile(r"\b(?:grep|rg) ")
_IDENTIFIER = re.compile(
    r"(?<![\w/-])(?=\w{8})(?:[A-Za-z]+(?:_[A-Za-z0-9]+)+|[A-Z]?[a-z]+(?:[A-Z][a-z0-9]+)+)(?![\w/-])"
)
_CODE = re.compile(
    r"\b(?:[A-Z]{1,3}\d{3,4}(?=[: ])|E(?!RROR)[A-Z]{4,10}(?=:)|(?:[A-Z][a-z]+)+(?:Error|Exception)(?=:)|lint/\w+/\w+)"
    r"|(?<= \()[a-z]{5,}(?=\)$)",
    re.M,
)
_ERROR = re.compile(
    r"^[\w.]*(?:Error|Exception): |^(?:error|fatal|panic|ERROR|FAIL|--- FAIL): |^FAILED \S+::|\berror TS\d+"
    r"|^\S+\.\w+:\d+:\d+:? |No module named|command not found|No such file|[Pp]ermission denied|not permitted"
)
_SUMMARY = re.compile(r"exited with code|task failed|exit status")


class Facts:
    """What the rules see in a session."""

    def __init__(self, session):
        self.id, session = replay.id_of(session), replay.moved(session, _ROOT)
        self.turns, self.steps = replay.turns(session), session["steps"]
        self.prompts = [text for text, _ in self.turns]
        self.files = _changed(self.steps)
        self._shell = [(command, step) for step in self.steps if (command := replay.command_of(step))]
        self._failures = [step["output"] for _, step in self._shell if step["error_kind"] == "command"]

    @functools.cached_property
    def text(self):
        given = (step["input"] if isinstance(step["input"], dict) else {} for step in self.steps)
        inputs = (str(value) for one in given for value in one.values())
        return "\n".join([*self.prompts, *inputs, *(step["output"] for step in self.steps)])

    def errors(self):
        """The first line of error of each failed command, by its signature."""
        return {_signature(line): line for output in self._failures for line in _error_lines(output)[:1]}

    def errors_dealt_with(self):
        """Every line of error after which some command passed."""
        last = max((at for at, (_, step) in enumerate(self._shell) if not step["is_error"]), default=0)
        outputs = (step["output"] for _, step in self._shell[:last] if step["error_kind"] == "command")
        return {_signature(line) for output in outputs for line in _error_lines(output)}

    def codes(self):
        return {code for output in self._failures for code in _CODE.findall(output)}

    def identifiers_sought(self):
        patterns = [step["input"].get("pattern", "") for step in self.steps if step["tool"] == "Grep"]
        searches = [command for command, _ in self._shell if _SEARCHES.search(command)]
        return set(_IDENTIFIER.findall("\n".join([*self.prompts, *patterns, *searches])))

    def identifiers_worked_on(self):
        """Those in its prompts, and in the lines that it changed."""
        pairs = ((set(old.splitlines()), set(new.splitlines())) for _, old, new in replay.edits(self.steps))
        lines = [line for old, new in pairs for line in old ^ new]
        scripts = [command for command, _ in self._shell if _WRITES.search(command)]
        return set(_IDENTIFIER.findall("\n".join([*self.prompts, *lines, *scripts])))


def split(sessions):
    """For each project that has enough: its name, the sessions to store, and the later ones."""
    for name, group in itertools.groupby(sessions, replay.project_of):
        if (stored := int(len(group := list(group)) * STORED_SHARE)) >= LEAST_STORED:
            yield name, group[:stored], group[stored:]


def queries(stored, later):
    """The kind, the text, and the ids of the stored sessions that answer it."""
    kinds = {
        "error": _sharing(stored, Facts.errors_dealt_with, _merged(one.errors() for one in later)),
        "same error": _sharing(stored, Facts.errors_dealt_with, _merged(one.errors() for one in stored)),
        "request": _requests(stored, later),
        "identifier": _sharing(stored, Facts.identifiers_worked_on, _named(later, Facts.identifiers_sought)),
        "path": _sharing(stored, lambda one: one.files, _named(later, lambda one: one.files)),
        "error code": _sharing(stored, Facts.codes, _named([*stored, *later], Facts.codes)),
    }
    for kind, answers in kinds.items():
        texts = sorted(text for text, relevant in answers.items() if 0 < len(relevant) <= MOST_ANSWERS)
        for text in random.Random(0).sample(texts, min(len(texts), MOST_OF_A_KIND)):
            yield kind, text, answers[text]
    known = "\n".join(one.text for one in stored).lower()
    for line in Path(__file__).with_name("unrelated.txt").read_text().splitlines():
        kind, _, text = line.partition(": ")
        if text.split("*")[1].lower() not in known:
            yield f"unrelated, {kind}", text.replace("*", ""), []


def _sharing(stored, keys_of, asked):
    keys = {one.id: keys_of(one) for one in stored}
    return {text: [id for id in keys if key in keys[id]] for key, text in asked.items()}


def _named(sessions, names_of):
    return {name: name for one in sessions for name in names_of(one)}


def _merged(errors):
    return {signature: line for some in errors for signature, line in some.items()}


def _requests(stored, later):
    """A session's first request is answered by those that changed much the same files."""
    common = {file for file, count in Counter(f for one in stored for f in one.files).items() if count > MOST_ANSWERS}
    answers = {}
    for one in later:
        text = next((text for text in one.prompts if len(text.split()) >= LEAST_REQUEST_WORDS), None)
        if text and (files := one.files - common):
            overlaps = {old.id: len(files & old.files) / len(files | old.files - common) for old in stored}
            answers[text[:QUERY_LENGTH]] = [id for id, overlap in overlaps.items() if overlap >= LEAST_OVERLAP]
    return answers


def _changed(steps):
    """By an editor, or named in a command that writes files."""
    commands = (replay.command_of(step) or "" for step in steps if not step["is_error"])
    written = {path for command in commands if _WRITES.search(command) for path in _SOURCE.findall(command)}
    return written | {str(Path(path).relative_to(_ROOT)) for path in replay.edited(steps, _ROOT)}


def _error_lines(output):
    lines = (re.sub(r"^(?:E +|\[[\w:-]+\] )", "", line.strip()).strip(" ━")[:200] for line in output.splitlines())
    return [line for line in lines if _ERROR.search(line) and not _SUMMARY.search(line) and len(line.split()) > 2]


def _signature(line):
    """Without its place, its folders and its numbers."""
    return re.sub(r"^\S+:\d+:\d+:? |(?<![\w.])/\S*/|\b[0-9a-f]{7,}\b|\d+", "", line)
