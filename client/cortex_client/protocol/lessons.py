"""Operations on lessons, also called anti-patterns."""

from datetime import datetime

from msgspec import Struct

from cortex_client.protocol.arguments import AllProjects, ReadProject
from cortex_client.protocol.request import Request


class Lesson(Struct):
    id: int
    project: str
    trigger: str
    """The command that failed."""
    failure: str
    """Its main error line."""
    prevention: str
    status: str
    """verified: the same check passed after the fix"""
    kind: str
    """invocation (run it another way), preparation (run something first) or repair (a past fix of code)"""
    sessions: int
    """How many sessions made this mistake and recovered."""
    last_seen: datetime


class ListLessons(Request[list[Lesson]]):
    """The lessons learnt, those met most often first."""

    operation = "lessons"

    project: ReadProject = ""
    all_projects: AllProjects = False


class Evidence(Struct):
    role: str
    """failure, change or pass"""
    session_id: str
    at: datetime
    folder: str
    action: str
    """The command, or the file that was edited."""
    excerpt: str


class GetEvidence(Request[list[Evidence]]):
    """The steps that a lesson was learnt from, in order."""

    operation = "evidence"

    id: int
