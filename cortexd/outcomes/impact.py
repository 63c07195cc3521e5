"""Whether Cortex works, by week. It counts what happened after something was shown, and never what was prevented."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from typing import Any

from cortex_client import protocol as p
from cortexd.core.database import Connection
from cortexd.outcomes.verdicts import EVIDENCE
from cortexd.store.reach import Reach

Rows = dict[str, list[Any]]

_SESSION_OF_THREAD = "session.id = substr(thread, 1, instr(thread || '/', '/') - 1)"
# The first column is the time that decides the week. A lesson's verdicts go to the week in which it was shown.
_QUERIES = {
    "tasks": """SELECT task.started_at AS at, project, outcome, basis, session_id
                FROM task JOIN session ON session.id = session_id""",
    "passes": """SELECT session.started_at AS at, project, min(passed_at) AS passed_at, steps_to_pass + (
                     SELECT total(steps) FROM task AS earlier
                     WHERE earlier.session_id = task.session_id AND earlier.started_at < task.started_at
                 ) AS steps FROM task JOIN session ON session.id = session_id
                 WHERE passed_at NOT NULL GROUP BY session_id""",
    "lessons": f"""SELECT min(event.at) AS at, project, observation_id, count(verdict) AS tested, max(recurred) AS back
                   FROM event JOIN lesson USING (observation_id) LEFT JOIN verdict USING (observation_id, thread)
                   JOIN session ON {_SESSION_OF_THREAD}
                   WHERE lesson.kind != 'rule' AND (EXISTS (SELECT 1 FROM step WHERE step.thread = event.thread)
                                                   OR session.id IN (SELECT session_id FROM expired_session))
                   GROUP BY observation_id, thread""",
    "verdicts": f"""SELECT at, project, verdict FROM verdict JOIN session ON {_SESSION_OF_THREAD}
                    WHERE source = '{EVIDENCE}'""",
    "tokens": "SELECT at, project, occasion, tokens FROM injection",
}


def report(db: Connection, reach: Reach, weeks: int, at: datetime) -> p.Impact:
    mondays = [_monday(at) - timedelta(weeks=back) for back in reversed(range(weeks))]
    condition, values = reach.rows()
    start = datetime.combine(mondays[0], time()).astimezone()
    by_week: defaultdict[date, Rows] = defaultdict(lambda: defaultdict(list))
    every: Rows = defaultdict(list)
    for name, query in _QUERIES.items():
        for row in db.execute(f"SELECT * FROM ({query}) WHERE at >= ? AND {condition}", (start, *values)):
            if (monday := _monday(datetime.fromisoformat(row["at"]))) <= mondays[-1]:
                by_week[monday][name].append(row)
                every[name].append(row)
    return p.Impact(reach.names(), [_period(day, by_week[day]) for day in mondays], _period(mondays[0], every))


def _monday(at: datetime) -> date:
    day = at.astimezone().date()
    return day - timedelta(days=day.weekday())


def _period(start: date, rows: Rows) -> p.Period:
    def lessons(wanted: Callable[[Any], object]) -> int:
        return len({row["observation_id"] for row in rows["lessons"] if wanted(row)})

    tokens: Counter[str] = Counter()
    for row in rows["tokens"]:
        tokens[row["occasion"]] += row["tokens"]
    shown, recurred = lessons(bool), lessons(lambda row: row["back"])
    waits = (datetime.fromisoformat(row["passed_at"]) - datetime.fromisoformat(row["at"]) for row in rows["passes"])
    return p.Period(
        start,
        sessions=len({row["session_id"] for row in rows["tasks"]}),
        tasks=dict(Counter(row["outcome"] for row in rows["tasks"])),
        outcomes_derived=sum(row["basis"] == EVIDENCE and row["outcome"] != "unknown" for row in rows["tasks"]),
        lessons_shown=shown,
        lessons_tested=lessons(lambda row: row["tested"]),
        lessons_recurred=recurred,
        recurrence_rate=round(recurred / shown, 3) if shown else None,
        verdicts=dict(Counter(row["verdict"] for row in rows["verdicts"])),
        sessions_with_a_pass=len(rows["passes"]),
        steps_to_pass=_median(row["steps"] for row in rows["passes"]),
        seconds_to_pass=_median(wait.total_seconds() for wait in waits),
        tokens=dict(tokens),
    )


def _median(values: Iterable[float]) -> float | None:
    listed = list(values)
    return round(statistics.median(listed), 1) if listed else None
