"""From a project's tasks to methods. Nothing is in a method that fewer than two successful sessions had."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import datetime
from pathlib import PurePath
from typing import TypeVar

from msgspec import Struct

from cortex_client.protocol import Common, Method
from cortexd.core.text import code, quoted
from cortexd.lessons import changes
from cortexd.outcomes import deeds, requests
from cortexd.outcomes.traces import ARGUMENTS, TEXT_LENGTH, Run, Trace
from cortexd.search import terms

T = TypeVar("T", bound=Hashable)
Key = tuple[str, str]
"""The kind of task, and the anchor."""

_LEAST_SESSIONS = 2
# What at least this share of the sessions did is part of the method.
_USUAL = 0.5
_MOST_FILES = 6
_MOST_STEPS = 6
_MOST_ASIDES = 3
_MOST_REQUESTS = 2
_TELLING_WORDS = 3
# A task that changes more files than this shares some with any other.
_SWEEPING = 20


class Solved(Struct, frozen=True):
    session_id: str
    ended_at: datetime
    kind: str
    outcome: str
    trace: Trace


def methods(tasks: list[Solved], is_known: Callable[[Key], bool]) -> Iterator[Method]:
    """`tasks` are the latest first. Anchors that are known go first, so that a playbook keeps its identity."""
    groups: defaultdict[Key, list[Solved]] = defaultdict(list)
    for task in tasks:
        for key in _keys(task):
            groups[key].append(task)
    successes = {key: [one for one in group if one.outcome == "success"] for key, group in groups.items()}
    keys = [key for key, group in successes.items() if len(_sessions(group)) >= _LEAST_SESSIONS]
    taken: set[int] = set()
    for key in sorted(keys, key=lambda key: (not is_known(key), -len(_sessions(successes[key])), key)):
        own = [task for task in successes[key] if id(task) not in taken]
        setbacks = len(_sessions(groups[key]) - _sessions(successes[key]))
        if len(_sessions(own)) >= _LEAST_SESSIONS and _says_enough(method := _method(key, own, setbacks), own):
            taken.update(map(id, own))
            yield method


def _keys(task: Solved) -> list[Key]:
    # A request may only mention a rebase or a release. Then the task runs nothing but checks.
    if task.kind in requests.PROCEDURES:
        return [(task.kind, "")] if not all(run.is_a_check for run in task.trace.ran) else []
    if task.kind == "question" or len(task.trace.changed) > _SWEEPING:
        return []
    own = [path for path in task.trace.changed if deeds.is_prose(path) == (task.kind == "document")]
    return [(task.kind, path) for path in own if task.kind == "test" or not changes.is_test(path)]


def _says_enough(method: Method, tasks: list[Solved]) -> bool:
    """One file and the usual check are no method: any agent finds those. Two sessions may share a file by chance."""
    checks = {text for task in tasks for run in task.trace.ran if run.is_a_check for text in run.spellings()}
    if not method.anchor:
        return len(method.worked) >= 2 and any(step.text not in checks for step in method.worked)
    beside = [one for one in (*method.changed[1:], *method.read) if not changes.is_test(one.text)]
    told = [*beside, *(one for one in method.decisions if not _is_about_its_test(one, method.anchor)), *method.in_vain]
    return bool(method.worked) and sum(one.sessions for one in told) > _LEAST_SESSIONS


def _method(key: Key, tasks: list[Solved], setbacks: int) -> Method:
    kind, anchor = key
    usual = max(_LEAST_SESSIONS, _USUAL * len(_sessions(tasks)))
    changed = _common(tasks, lambda trace: [anchor, *trace.changed] if anchor else trace.changed, usual)
    read = {path: n for path, n in _common(tasks, lambda trace: trace.read, usual).items() if path not in changed}
    detours = _common(tasks, lambda trace: trace.detours, _LEAST_SESSIONS)
    return Method(
        kind=kind,
        anchor=anchor,
        requests=_typical_requests(tasks, anchor),
        changed=[Common(*pair) for pair in changed.items()][:_MOST_FILES],
        read=[Common(*pair) for pair in read.items()][:_MOST_ASIDES],
        worked=_steps(tasks, usual),
        decisions=[Common(_decision(*detour), n) for detour, n in detours.items()][:_MOST_ASIDES],
        in_vain=_in_vain(tasks)[:_MOST_ASIDES],
        source_sessions=list(dict.fromkeys(task.session_id for task in tasks)),
        setbacks=setbacks,
        last_seen=tasks[0].ended_at,
    )


def _steps(tasks: list[Solved], usual: float) -> list[Common]:
    ways = dict(list(_common(tasks, lambda trace: [run.way for run in trace.ran], usual).items())[:_MOST_STEPS])
    places = defaultdict(list)
    for task in tasks:
        for place, run in enumerate(task.trace.ran):
            places[run.way].append(place / len(task.trace.ran))
    in_order = sorted(ways, key=lambda way: statistics.median(places[way]))
    return [Common(_spelling(tasks, way, lambda trace: trace.ran), ways[way]) for way in in_order]


def _spelling(tasks: list[Solved], way: str, runs: Callable[[Trace], list[Run]]) -> str:
    """In full if two sessions ran the very same; otherwise the arguments were of one occasion."""
    same = _common(tasks, lambda trace: [run.text for run in runs(trace) if run.way == way], _LEAST_SESSIONS)
    return next((text for text in same if '"..."' not in text and len(text) <= TEXT_LENGTH), f"{way} {ARGUMENTS}")


def _in_vain(tasks: list[Solved]) -> list[Common]:
    """What has passed in any of them is not in vain."""
    passed = {text for task in tasks for run in task.trace.ran for text in run.spellings()}
    found = []
    failures = _common(tasks, lambda trace: [(run.way, run.error) for run in trace.in_vain], _LEAST_SESSIONS)
    for (way, error), sessions in failures.items():
        if (text := _spelling(tasks, way, lambda trace: trace.in_vain)) not in passed:
            found.append(Common(f"{code(text)} failed with {quoted(error, 120)}", sessions))
    return found


def _decision(check: str, how: str, what: str) -> str:
    return f"when {code(check)} failed, " + (
        f"{code(what)} was run" if how == "ran" else f"{code(what)} had to change too"
    )


def _common(tasks: list[Solved], items: Callable[[Trace], Iterable[T]], least: float) -> dict[T, int]:
    """In how many sessions each occurs, the most common first."""
    pairs = dict.fromkeys((task.session_id, item) for task in tasks for item in items(task.trace))
    return {item: count for item, count in Counter(item for _, item in pairs).most_common() if count >= least}


def _sessions(tasks: list[Solved]) -> set[str]:
    return {task.session_id for task in tasks}


def _is_about_its_test(decision: Common, anchor: str) -> bool:
    path = decision.text.split("`")[-2]
    return changes.is_test(path) and PurePath(anchor).stem in PurePath(path).name


def _typical_requests(tasks: list[Solved], anchor: str) -> list[str]:
    """Those that are most about the anchor, or else the shortest. Many say only "fix them all"."""
    named = set(terms.telling(PurePath(anchor).stem))
    words = {task.trace.headline: set(terms.telling(task.trace.headline)) for task in tasks}
    apt = [one for one, own in words.items() if len(own) >= _TELLING_WORDS and 2 * len(own & named) >= len(named)]
    return sorted(apt, key=lambda one: (-len(words[one] & named), len(one)))[:_MOST_REQUESTS]
