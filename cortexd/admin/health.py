"""The daemon's own operations: status, wait and stop."""

import asyncio
import os
from collections.abc import Sequence

from cortex_client import __version__
from cortex_client.protocol import GetStatus, QueueStatus, Status, Stop, Wait
from cortexd.core.database import Database
from cortexd.core.feature import Caller, Feature
from cortexd.core.queue import drain
from cortexd.core.supervisor import Supervisor


class Health:
    def __init__(
        self, db: Database, features: Sequence[Feature], supervisor: Supervisor, stopping: asyncio.Event
    ) -> None:
        self._db, self._features, self._supervisor, self._stopping = db, features, supervisor, stopping
        self._queues = [queue for feature in features for queue in feature.queues]

    def feature(self) -> Feature:
        return Feature({GetStatus: self.status, Wait: self.wait, Stop: self.stop})

    async def status(self, request: GetStatus, caller: Caller) -> Status:
        queues, tasks = [await queue.status() for queue in self._queues], self._supervisor.statuses
        problems = [self._db.fault] if self._db.fault else []
        problems += [f"task {task.name} is restarting: {task.error}" for task in tasks if task.state != "running"]
        problems += [
            f"queue {queue.name} has set {queue.failed} aside: {queue.error}" for queue in queues if queue.failed
        ]
        models = [model for feature in self._features for model in feature.models()]
        home = str(self._db.path.parent)
        return Status(
            os.getpid(), __version__, not problems, problems, home, self._db.last_write, tasks, queues, models
        )

    async def wait(self, request: Wait, caller: Caller) -> list[QueueStatus]:
        for feature in self._features:
            if feature.catch_up:
                await feature.catch_up()
        await drain(self._queues, caller.report)
        return [await queue.status() for queue in self._queues]

    async def stop(self, request: Stop, caller: Caller) -> None:
        self._stopping.set()
