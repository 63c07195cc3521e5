"""What is off the record: pauses, excluded folders, and sessions that were switched off or forgotten."""

import os
from datetime import datetime

from msgspec import Struct

from cortexd.core.database import now
from cortexd.core.fingerprints import Fingerprint
from cortexd.core.text import derived_uid
from cortexd.history import shell, transcript
from cortexd.history.model import Batch, Cursor, Session, Step
from cortexd.store import repository


class Span(Struct, frozen=True):
    since: datetime | None = None
    until: datetime | None = None

    def holds(self, at: datetime) -> bool:
        return (not self.since or self.since < at) and (not self.until or at <= self.until)


class Gaps(Struct, frozen=True):
    pauses: list[Span] = []
    excluded: list[str] = []
    switched_off: dict[str, list[Span]] = {}
    """By session."""
    forgotten_sessions: set[str] = set()
    forgotten_folders: dict[str, datetime] = {}
    """The roots of forgotten projects, by `key_of`, and when. Their transcripts may not have been read yet."""
    forgotten_strings: list[Fingerprint] = []

    def pause_at(self, at: datetime) -> Span | None:
        return next((span for span in reversed(self.pauses) if span.holds(at)), None)

    def excludes(self, folder: str) -> bool:
        """Also a worktree, wherever it is, of a repository that is excluded."""
        if not self.excluded or not os.path.isabs(folder) or "\0" in folder:
            return False
        places = folder, os.path.realpath(folder), repository.locate(folder).folder
        return any(shell.is_inside(place, excluded) for place in places for excluded in self.excluded)

    def of_session(self, session: Session) -> list[Span]:
        if session.id in self.forgotten_sessions or self.excludes(session.folder):
            return [Span()]
        until = self.forgotten_folders and self.forgotten_folders.get(key_of(repository.locate(session.folder).folder))
        return [*self.pauses, *self.switched_off.get(session.id, []), *([Span(until=until)] if until else [])]


def key_of(folder: str) -> str:
    return derived_uid("folder", folder)


def read(path: str, cursor: Cursor, gaps: Gaps) -> Batch:
    """As `transcript.read`, without what is off the record."""
    batch = transcript.read(path, cursor)
    current = {batch.cursor.session.id: batch.cursor.session} if batch.cursor.session else {}
    spans = {id: gaps.of_session(session) for id, session in (current | batch.sessions).items()}

    def is_kept(session_id: str, at: datetime) -> bool:
        return not any(span.holds(at) for span in spans[session_id])

    found = len(batch.messages) + len(batch.steps)
    batch.messages = [message for message in batch.messages if is_kept(message.session_id, message.at)]
    batch.steps = [step for step in batch.steps if is_kept(step.session_id, step.at) and not _strays(step, gaps)]
    heard = {message.session_id for message in batch.messages} | {step.session_id for step in batch.steps}
    batch.sessions = {id: session for id, session in batch.sessions.items() if id in heard}
    # The cursor is stored too, and holds the calls that wait for their results. Those have no time to go by.
    has_gap = len(batch.messages) + len(batch.steps) < found or any(not is_kept(id, now()) for id in current)
    if has_gap or gaps.excludes(batch.cursor.folder):
        batch.cursor.calls = {}
    return batch


def _strays(step: Step, gaps: Gaps) -> bool:
    """Whether a session that began elsewhere works in an excluded folder with this step."""
    if not gaps.excluded:
        return False
    if step.kind != "shell":
        return gaps.excludes(step.folder) or gaps.excludes(os.path.join(step.folder, step.action))
    line = shell.parse(step.action, step.folder)
    named = (os.path.normpath(os.path.join(command.folder, word)) for command in line for word in command.words)
    return any(map(gaps.excludes, {step.folder, *(command.folder for command in line)})) or any(
        shell.is_inside(path, excluded) for path in named for excluded in gaps.excluded
    )
