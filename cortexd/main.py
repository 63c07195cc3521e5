"""What runs in the daemon, and for how long."""

import asyncio
import contextlib
import logging
import os
import signal
import socket
from pathlib import Path

from cortex_client import __version__, launch
from cortexd.admin.health import Health
from cortexd.admin.importing import Importer
from cortexd.api.hooks import Hooks
from cortexd.api.operations import Operations
from cortexd.api.server import Server
from cortexd.context.advice import Advice
from cortexd.core import log, settings
from cortexd.core.database import Database
from cortexd.core.feature import Feature
from cortexd.core.supervisor import Supervisor
from cortexd.history.digests import Digests
from cortexd.history.ingest import History
from cortexd.history.watcher import Watcher
from cortexd.lessons.learning import Lessons
from cortexd.memory.activity import Activity
from cortexd.memory.notes import Notes
from cortexd.memory.writer import Writer
from cortexd.search.index import Index
from cortexd.store.projects import Projects

_log = logging.getLogger(__name__)

_SOCKET_CHECK_SECONDS = 5


def assemble(db: Database, options: settings.Settings) -> tuple[list[Feature], Hooks]:
    """The features, in the order in which work flows through their queues."""
    projects = Projects(db)
    index = Index(db, projects, options.search)
    writer = Writer(index, options.memory.max_observation_length)
    history = History(db, projects, Digests(db, projects, writer))
    watcher = Watcher(db, history.transcripts, options.history.folders)
    features = [
        Notes(db, projects, writer, options.memory.dedupe_window).feature(),
        Activity(db, projects, writer).feature(),
        Importer(db, writer).feature(),
        watcher.feature(),
        history.feature(),
        Lessons(db, projects, writer, history).feature(),
        index.feature(),
    ]
    return features, Hooks(Advice(db, projects, history, watcher, options.brief.tokens), watcher)


async def run(home: Path, listener: socket.socket) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    options = settings.load(home, os.environ)
    log.start(home, options.logging.level)
    with contextlib.closing(Database(home / "cortex.db")) as db:
        supervisor = Supervisor()
        features, hooks = assemble(db, options)
        features.append(Health(db, features, supervisor, stopping).feature())
        for feature in features:
            for name, task in feature.tasks.items():
                supervisor.start(name, task)
        _log.info("cortexd %s is running as process %d", __version__, os.getpid())
        try:
            async with Server(Operations(features), hooks).listening(listener):
                await _until_stopped(stopping, Path(launch.socket_path(str(home))))
        finally:
            await supervisor.stop()
    _log.info("stopped")


async def _until_stopped(stopping: asyncio.Event, socket_file: Path) -> None:
    """Also ends if the socket's file is deleted or replaced: nobody could reach this daemon, not even to stop it."""
    with contextlib.suppress(FileNotFoundError):
        own = socket_file.stat()
        while os.path.samestat(own, socket_file.stat()):
            if stopping.is_set():
                socket_file.unlink()
                return
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), _SOCKET_CHECK_SECONDS)
    _log.warning("%s is gone", socket_file)
