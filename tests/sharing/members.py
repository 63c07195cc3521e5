"""Teammates, each with a home and a daemon, and a clone of one repository."""

import json
import uuid

from cortex_client import protocol as p
from tests.project import Agent, Project
from tests.sandbox import Sandbox


class Member(Project):
    def __init__(self, name, origin, folder="ledger", forks=True, **settings):
        self.box, self.name = Sandbox(forks), folder
        self.box.env |= {f"CORTEX_{key.upper()}": value for key, value in settings.items()}
        self.box.folder = self.folder = self.box.home / "work" / folder
        self.box.run("git", "clone", "--quiet", origin, self.folder, cwd=self.box.home)
        self.git("config", "user.name", name)
        self.start()
        self.ctl, self.refusal = self.box.ctl, self.box.refusal
        self.call, self.call_at_terminal = self._client(at_terminal=False), self._client(at_terminal=True)

    def start(self):
        """By `cortexctl`, so that the daemon has this member's environment."""
        self.box.run("cortexctl", "status")

    def stop(self):
        self.box.run("cortexctl", "stop")

    def git(self, *arguments):
        self.box.git(self.folder, *arguments)

    def sync(self, *options, **more):
        (done,) = self.ctl("sync", *options, **more)
        return done

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", "Share")

    def push(self):
        """Shares, and merges with whatever the others have pushed."""
        done = self.sync("--yes")
        self.commit()
        self.git("pull", "--no-rebase", "--no-edit")
        self.git("push")
        return done

    def pull(self, **more):
        self.git("pull", "--no-rebase", "--no-edit")
        return self.sync("--import", **more)

    def save(self, title, content="", **more):
        return self.call(p.Save(title, content or title, **more)).id

    def notes(self, state="current"):
        return {one.title: one for one in self.call(p.ListObservations(kind="note", state=state, limit=100))}

    def files(self):
        return sorted(self.folder.glob(".cortex-sync/*"))

    def written(self):
        return "".join(file.read_text() for file in self.files())

    def plant(self, *said, name="planted.json", **document):
        """A file that no Cortex wrote. Each of `said` is a change, or what one says of a new item."""
        own = {"at": "2026-03-02T10:00:00Z"}
        listed = [own | ({"says": one, "uid": uuid.uuid4().hex} if "kind" in one else one) for one in said]
        (file := self.folder / ".cortex-sync" / name).parent.mkdir(exist_ok=True)
        file.write_text(json.dumps({"format": 1, "author": "Stranger", "changes": listed} | document))
        return file

    def agent(self, **fields):
        return Agent(self, {"session_id": str(uuid.uuid4()), "cwd": str(self.folder)} | fields)


def note(title, content="x"):
    return {"kind": "note", "type": "manual", "title": title, "content": content, "created_at": "2026-03-02T10:00:00Z"}


class Members:
    """Call it for one more."""

    def __init__(self, box, forks=True):
        self._origin, self._forks, self._every = box.home / "origin.git", forks, []
        box.git(box.home, "clone", "--bare", box.folder, self._origin)

    def __call__(self, name, folder="ledger", **settings):
        self._every.append(Member(name, self._origin, folder, self._forks, **settings))
        return self._every[-1]

    def close(self):
        logs = [(one.box.store / "cortexd.log").read_text() for one in self._every]
        for one in self._every:
            one.box.close()
        assert not [log for log in logs if "Traceback" in log]
