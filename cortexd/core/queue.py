"""The durable queue. A job is a key in a named queue, written in the same transaction as its cause."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Iterable
from datetime import timedelta

from msgspec import Struct

from cortex_client.errors import CortexError
from cortex_client.protocol import QueueStatus
from cortexd.core.database import Connection, Database, marks, now
from cortexd.core.log import describe

_log = logging.getLogger(__name__)

MAX_ATTEMPTS = 4
_FIRST_RETRY = timedelta(seconds=0.5)
POLL_SECONDS = 0.02
# Longer than the slowest saves take. A queue that is never left in peace still runs a batch each second.
_LULL_SECONDS, _MOST_LULLS = 0.05, 20

Handler = Callable[[list[str]], Awaitable[None]]


class _Job(Struct):
    id: int
    key: str
    attempts: int


class Queue:
    """Jobs run newest first, and at least once: a handler must be safe to repeat.

    A job that keeps failing is set aside, shown in `status`, and tried again when the daemon next starts.
    """

    def __init__(self, db: Database, name: str, handler: Handler, batch: int) -> None:
        self.name = name
        self.paused: str | None = None
        """Set by the owner while it cannot run the queue, so that nobody waits for it."""
        self.waits_for_a_lull = False
        """For jobs that would slow a burst of the writes which add them."""
        self._db, self._handler, self._batch = db, handler, batch
        self._loop = asyncio.get_running_loop()
        self._woken = asyncio.Event()

    def put(self, tx: Connection, *keys: object) -> None:
        # A key that is queued or running gets a new id, so a run that began before this change does not settle it.
        tx.executemany("REPLACE INTO job (queue, key) VALUES (?, ?)", ((self.name, str(key)) for key in keys))
        tx.after_commit(lambda: self._loop.call_soon_threadsafe(self._woken.set))

    def put_last(self, tx: Connection, *keys: object) -> None:
        """For bulk work: behind every other job, in this order."""
        sql = "REPLACE INTO job (id, queue, key) SELECT min(coalesce(min(id), 0), 0) - 1, ?, ? FROM job"
        tx.executemany(sql, ((self.name, str(key)) for key in keys))
        self.put(tx)

    def drop(self, tx: Connection, *keys: object) -> None:
        tx.executemany("DELETE FROM job WHERE queue = ? AND key = ?", ((self.name, str(key)) for key in keys))

    async def run(self) -> None:
        while True:
            if self.waits_for_a_lull:
                await self._lull()
            self._woken.clear()
            if jobs := await self._db.read(self._due):
                await self._work(jobs)
                continue
            retrying = (await self.status()).pending
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), _FIRST_RETRY.total_seconds() if retrying else None)

    async def _lull(self) -> None:
        for _ in range(_MOST_LULLS):
            if not self._woken.is_set():
                return
            self._woken.clear()
            await asyncio.sleep(_LULL_SECONDS)

    async def status(self) -> QueueStatus:
        def count(db: Connection) -> QueueStatus:
            total = db.value("SELECT count(*) FROM job WHERE queue = ?", self.name)
            errors = db.column("SELECT error FROM job WHERE queue = ? AND attempts >= ?", self.name, MAX_ATTEMPTS)
            return QueueStatus(self.name, total - len(errors), len(errors), next(iter(errors), None), self.paused)

        return await self._db.read(count)

    def _due(self, db: Connection) -> list[_Job]:
        """A batch of fresh jobs; or one retry, alone, so that a bad job cannot take others with it."""
        fresh = "SELECT * FROM job WHERE queue = ? AND attempts = 0 ORDER BY id DESC LIMIT ?"
        retry = "SELECT * FROM job WHERE queue = ? AND attempts BETWEEN 1 AND ? AND retry_at <= ? LIMIT 1"
        return db.all(_Job, fresh, self.name, self._batch) or db.all(_Job, retry, self.name, MAX_ATTEMPTS - 1, now())

    async def _work(self, jobs: list[_Job]) -> None:
        try:
            await self._handler([job.key for job in jobs])
        except Exception as error:
            _log.exception("a job of queue %s failed", self.name)
            await self._db.write(_postpone, jobs, describe(error))
        else:
            await self._db.write(
                Connection.run, f"DELETE FROM job WHERE id IN ({marks(jobs)})", *(job.id for job in jobs)
            )


def _postpone(tx: Connection, jobs: list[_Job], error: str) -> None:
    for job in jobs:
        retry_at = now() + _FIRST_RETRY * 2**job.attempts
        tx.run("UPDATE job SET attempts = attempts + 1, retry_at = ?, error = ? WHERE id = ?", retry_at, error, job.id)


async def retry_set_aside(db: Database) -> None:
    """Before the daemon answers, so that nobody takes these jobs for failed. A store that is full still opens."""
    with contextlib.suppress(CortexError):
        await db.write(Connection.run, "UPDATE job SET attempts = 1 WHERE attempts > 1")


async def backlog(queues: Iterable[Queue]) -> int:
    """How many jobs wait in queues that can move. List a queue before those that its jobs feed."""
    return sum([(await queue.status()).pending for queue in queues if not queue.paused])


async def drain(queues: list[Queue], on_progress: Callable[[int, int], None] | None = None) -> None:
    most = 0
    while left := await backlog(queues):
        most = max(most, left)
        if on_progress:
            on_progress(most - left, most)
        await asyncio.sleep(min(POLL_SECONDS * left, 0.25))
