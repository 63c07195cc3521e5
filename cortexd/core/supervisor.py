"""Background tasks that are restarted with back-off, so that none dies in silence."""

import asyncio
import logging
import time

from cortex_client.protocol import TaskStatus
from cortexd.core.feature import Task
from cortexd.core.log import describe

_log = logging.getLogger(__name__)

_LONGEST_PAUSE_SECONDS = 300.0


class Supervisor:
    def __init__(self, first_pause: float = 1.0) -> None:
        self.statuses: list[TaskStatus] = []
        self._first_pause = first_pause
        self._running: list[asyncio.Task[None]] = []

    def start(self, name: str, task: Task) -> None:
        self.statuses.append(status := TaskStatus(name, "running", 0, None))
        self._running.append(asyncio.create_task(self._keep_alive(task, status), name=name))

    async def stop(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    async def _keep_alive(self, task: Task, status: TaskStatus) -> None:
        pause = self._first_pause
        while True:
            started = time.monotonic()
            try:
                return await task()
            except Exception as error:
                _log.exception("task %s failed", status.name)
                status.state, status.error = "restarting", describe(error)
            if time.monotonic() - started > _LONGEST_PAUSE_SECONDS:
                pause = self._first_pause
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            status.state = "running"
            status.restarts += 1
