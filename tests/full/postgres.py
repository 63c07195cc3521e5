"""A real PostgreSQL on loopback, with its files in a scratch folder."""

import asyncio
import contextlib
import glob
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

import asyncpg

from tests.sandbox import eventually

# It refuses to run as root.
_USER = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}


def _programs():
    found = [*filter(None, [shutil.which("initdb")]), *sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))[-1:]]
    assert found, "these tests need PostgreSQL's server: Debian's or conda-forge's package postgresql"
    return Path(found[0]).resolve().parent


class Postgres:
    def __init__(self):
        self._programs, self._folder = _programs(), Path(tempfile.mkdtemp(prefix="pg", dir="/tmp"))
        self.passwords = {"admin": secrets.token_hex(8)}
        (self._folder / "password").write_text(self.passwords["admin"])
        if _USER:
            shutil.chown(self._folder, "nobody")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        options = "--username=admin", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-sync"
        self.run("initdb", "data", *options)
        self.start()

    def start(self):
        options = "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""
        with (self._folder / "log").open("a") as log:
            command = [self._programs / "postgres", *options]
            self._server = subprocess.Popen(command, cwd=self._folder, env={"LC_ALL": "C"}, stderr=log, **_USER)
        eventually(lambda: not self.run("pg_isready", check=False).returncode)

    def stop(self):
        self._server.send_signal(signal.SIGINT)
        self._server.wait()

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)

    def run(self, program, *arguments, check=True):
        login = {"PGHOST": "127.0.0.1", "PGUSER": "admin", "PGPASSWORD": self.passwords["admin"]}
        env = login | {"PGPORT": str(self.port), "LC_ALL": "C"}
        command = [self._programs / program, *arguments]
        done = subprocess.run(command, cwd=self._folder, env=env, capture_output=True, text=True, **_USER)
        assert not (check and done.returncode), done.stderr
        return done

    def url(self, role, database, port=None):
        return f"postgresql://{role}@127.0.0.1:{port or self.port}/{database}"

    def add_role(self, role):
        if role not in self.passwords:
            self.passwords[role] = secrets.token_hex(8)
            self.sql("postgres", f"CREATE ROLE {role} LOGIN PASSWORD '{self.passwords[role]}'")
        return role

    def add_database(self):
        """Its owner is no superuser."""
        self.sql("postgres", f"CREATE DATABASE {(name := f'hub_{secrets.token_hex(4)}')} OWNER {self.add_role('lead')}")
        return name

    async def connect(self, database, role="admin"):
        return await asyncpg.connect(self.url(role, database), password=self.passwords[role])

    def sql(self, database, statement, *values, role="admin"):
        async def run():
            connection = await self.connect(database, role)
            try:
                return [tuple(row) for row in await connection.fetch(statement, *values)]
            finally:
                await connection.close()

        return asyncio.run(run())


class Wire:
    """Stands between a client and the server, to cut or freeze their connections."""

    def __init__(self, port):
        self._listener, self._target = socket.create_server(("127.0.0.1", 0)), port
        self.port = self._listener.getsockname()[1]
        self.flowing, self.cuts = threading.Event(), 0
        self.flowing.set()
        self._mark, self._lets_it_through = None, False
        threading.Thread(target=self._accept, daemon=True).start()

    def cut_at(self, mark, lets_it_through):
        """Once: in the middle of the message that has these bytes, or before the answer to it."""
        self._mark, self._lets_it_through = mark, lets_it_through

    def close(self):
        self.flowing.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, server = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._target))
                for ends in ((client, server, True), (server, client, False)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink, is_upwards):
        with contextlib.suppress(OSError), source:
            while (data := source.recv(1 << 16)) and self.flowing.wait():
                if is_upwards and self._mark and self._mark in data:
                    self._mark, self.cuts = None, self.cuts + 1
                    source.shutdown(socket.SHUT_RDWR)
                    sink.sendall(data if self._lets_it_through else data[: len(data) // 2])
                    break
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_WR)
