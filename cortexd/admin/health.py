"""The daemon's own operations: status, diagnosis, wait and stop."""

import os
from collections.abc import Sequence

from cortex_client import __version__
from cortex_client.errors import CortexError
from cortex_client.protocol import Diagnose, Finding, GetStatus, QueueStatus, Status, Stop, Wait
from cortexd.core.database import Connection, Database
from cortexd.core.feature import Caller, Feature
from cortexd.core.queue import drain
from cortexd.core.supervisor import Supervisor
from cortexd.core.tenure import Tenure
from cortexd.store import names


class Health:
    def __init__(self, tenure: Tenure, db: Database, features: Sequence[Feature], supervisor: Supervisor) -> None:
        self._tenure, self._db, self._features, self._supervisor = tenure, db, features, supervisor
        self._queues = [queue for feature in features for queue in feature.queues]

    def feature(self) -> Feature:
        return Feature(
            {GetStatus: self.status, Diagnose: self.diagnose, Wait: self.wait, Stop: self.stop},
            checks={"store": _check_store},
        )

    async def status(self, request: GetStatus, caller: Caller) -> Status:
        queues, tasks = [await queue.status() for queue in self._queues], self._supervisor.statuses
        problems = [self._db.fault] if self._db.fault else []
        problems += [f"task {task.name} is restarting: {task.error}" for task in tasks if task.state != "running"]
        problems += [
            f"queue {queue.name} has set {queue.failed} aside: {queue.error}" for queue in queues if queue.failed
        ]
        return Status(
            os.getpid(),
            __version__,
            not problems,
            problems,
            str(self._tenure.home),
            self._db.last_write,
            tasks,
            queues,
            [model for feature in self._features for model in feature.models()],
            [await schedule.status() for feature in self._features for schedule in feature.schedules],
            [address for feature in self._features for address in feature.addresses()],
        )

    async def diagnose(self, request: Diagnose, caller: Caller) -> list[Finding]:
        checks = {name: check for feature in self._features for name, check in feature.checks.items()}
        if (wanted := request.check.strip().lower()) not in ("", "daemon", *checks):
            raise CortexError(f"check must be one of {', '.join(['daemon', *checks])}", "invalid")
        project = await self._db.read(names.one_or_all, request.project)
        findings = [_daemon(await self.status(GetStatus(), caller))] if wanted in ("", "daemon") else []
        for name, check in checks.items():
            if wanted in ("", name):
                findings.append(Finding(name, *await self._db.read(check, project)))
        return findings

    async def wait(self, request: Wait, caller: Caller) -> list[QueueStatus]:
        for feature in self._features:
            if feature.catch_up:
                await feature.catch_up()
        await drain(self._queues, caller.report)
        return [await queue.status() for queue in self._queues]

    async def stop(self, request: Stop, caller: Caller) -> None:
        self._tenure.end()


def _daemon(status: Status) -> Finding:
    if status.problems:
        return Finding("daemon", "error", "; ".join(status.problems), f"See cortexd.log in {status.home}.")
    if lacking := [model for model in status.models if model.state == "unavailable"]:
        cause = f"Search uses keywords only: {lacking[0].error}"
        return Finding("daemon", "warning", cause, "The download is tried again every five minutes.")
    return Finding("daemon", "ok", "Its tasks run, and no job has been set aside.")


def _check_store(db: Connection, project: str | None) -> tuple[str, str, str]:
    faults = [line for line in db.column("PRAGMA quick_check(3)") if line != "ok"]
    faults += [f"a row of {table} refers to one that is gone" for table in set(db.column("PRAGMA foreign_key_check"))]
    if faults:
        return "error", "; ".join(faults), "Run `cortexctl export`, and import that into a new CORTEX_HOME."
    return "ok", "SQLite finds no damage.", ""
