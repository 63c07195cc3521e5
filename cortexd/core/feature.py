"""What a package gives the daemon, and what its handlers are told of the caller."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cortex_client.protocol import ModelStatus, Request
from cortexd.core.queue import Queue

Task = Callable[[], Awaitable[None]]


@dataclass
class Caller:
    """One connection. Its door fills this in; nothing in a request can."""

    folder: str
    source: str
    """Whose words arrive here: `user` or `agent`."""
    named_projects: set[str] = field(default_factory=set)
    report: Callable[[int, int], None] = lambda done, total: None
    """Tells the caller how far long work has come. Raises ConnectionError once it has left."""


Handler = Callable[[Any, Caller], Awaitable[Any]]


@dataclass(frozen=True)
class Feature:
    operations: Mapping[type[Request[Any]], Handler] = field(default_factory=dict)
    tasks: Mapping[str, Task] = field(default_factory=dict)
    """Each runs for as long as the daemon does, and is restarted if it fails."""
    queues: Sequence[Queue] = ()
    models: Callable[[], list[ModelStatus]] = list
    catch_up: Task | None = None
    """Queues any work that the feature would otherwise notice only later."""
