"""Operations on the daemon itself."""

from datetime import datetime

from msgspec import Struct

from cortex_client.protocol.request import Request


class TaskStatus(Struct):
    name: str
    state: str
    """running or restarting"""
    restarts: int
    error: str | None


class QueueStatus(Struct):
    name: str
    pending: int
    failed: int
    error: str | None
    paused: str | None
    """Why the queue cannot move, if it cannot."""


class ModelStatus(Struct):
    name: str
    state: str
    """loading, ready, unavailable or off"""
    error: str | None


class Status(Struct):
    pid: int
    version: str
    healthy: bool
    problems: list[str]
    home: str
    last_write: datetime | None
    tasks: list[TaskStatus]
    queues: list[QueueStatus]
    models: list[ModelStatus]


class GetStatus(Request[Status]):
    """The daemon's health, and each task, queue and model."""

    operation = "status"


class Wait(Request[list[QueueStatus]]):
    """Return when no queue has work that it can do."""

    operation = "wait"


class Stop(Request[None]):
    """Ask the daemon to stop."""

    operation = "stop"
