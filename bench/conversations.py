"""Conversations as memory: a note for each turn, a project for each conversation, and `mem_search` to ask."""

import contextlib
import functools
import json
import re
from datetime import UTC, datetime
from typing import NamedTuple

from bench import retrieval
from cortex_client import protocol as p

_HIT = re.compile(r"^\[\d+\] #\d+ \(\w+\) — D(\d+):(\d+)$", re.M)


class Turn(NamedTuple):
    at: datetime
    text: str


class Conversation:
    def __init__(self, project, turns):
        """`turns` are by their place: the numbers of the session, and of the turn in it."""
        self.project, self.turns = project, turns

    def baseline(self):
        return retrieval.Bm25({place: turn.text for place, turn in self.turns.items()})

    def records(self, places):
        """For a model to read, in the order in which they were said."""
        turns = (self.turns[place] for place in sorted(places, key=lambda place: (self.turns[place].at, place)))
        return [f"[{turn.at:%A %Y-%m-%d %H:%M}] {turn.text}" for turn in turns]


def time_of(text, form, where):
    try:
        return datetime.strptime(text.strip(), form).replace(tzinfo=UTC)
    except ValueError:
        example = datetime(2023, 5, 8, 13, 56, tzinfo=UTC).strftime(form)
        raise SystemExit(f"{where} has the time {text!r}, and this benchmark writes {example!r}") from None


@contextlib.contextmanager
def memory(options, conversations):
    """Gives `search(conversation, query, limit)`, which returns the places of the turns that were found."""
    with retrieval.cortex(options, functools.partial(_load, conversations)) as (box, _):
        mcp = box.mcp().start()

        def search(conversation, query, limit=10):
            text = mcp.call("mem_search", query=query, project=conversation.project, limit=limit)
            return [(int(session), int(turn)) for session, turn in _HIT.findall(text)]

        yield search


def _load(conversations, box, call):
    """As an export of Engram's, which is the way to give a note its date."""
    sessions, notes = {}, []
    for conversation in conversations:
        for (number, place), turn in conversation.turns.items():
            id, project, at = f"{conversation.project}-{number}", conversation.project, str(turn.at)
            sessions.setdefault(id, {"id": id, "project": project, "directory": "", "started_at": at})
            note = {"id": len(notes) + 1, "type": "manual", "title": f"D{number}:{place}", "content": turn.text}
            notes.append(note | {"project": project, "session_id": id, "created_at": at, "updated_at": at})
    (file := box.home / "notes.json").write_text(json.dumps({"sessions": [*sessions.values()], "observations": notes}))
    if (done := box.run("cortexctl", "import", "--from-json", file, check=False)).returncode:
        raise SystemExit(done.stderr.strip())
    if (stored := call(p.GetStats()).observations) != len(notes):
        raise SystemExit(f"Cortex stored {stored:,} of the {len(notes):,} turns, so no score would hold")
