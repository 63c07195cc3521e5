"""Operations on sessions and prompts, and the views of recent work."""

from datetime import datetime
from typing import Annotated

from msgspec import Struct

from cortex_client.protocol.arguments import (
    AllProjects,
    Directory,
    ExpectedProject,
    Id,
    Number,
    Offset,
    Page,
    ReadProject,
    ReadScope,
    SessionId,
    WriteProject,
)
from cortex_client.protocol.memory import Observation, Saved
from cortex_client.protocol.request import Request, about


class Session(Struct):
    id: str
    project: str | None
    directory: str | None
    started_at: datetime
    ended_at: datetime | None
    summary: str | None
    observation_count: int
    agent: str | None
    first_prompt: str | None
    """Its first 200 characters."""


class Prompt(Struct):
    id: int
    uid: str
    session_id: str
    project: str | None
    content: str
    created_at: datetime


class StartSession(Request[Session]):
    """Start a session under an id of your choice, to group what you save."""

    operation = "start_session"
    tool = "mem_session_start"
    routes = ("POST /api/sessions",)

    id: Annotated[str, about("A unique id for the session")]
    project: WriteProject = ""
    directory: Annotated[str, about("The working folder")] = ""


class EndSession(Request[Session]):
    """Mark a session as ended."""

    operation = "end_session"
    tool = "mem_session_end"
    routes = ("POST /api/sessions/{id}/end",)

    id: Annotated[str, about("The id given to mem_session_start")]
    summary: Annotated[str, about("What was done")] = ""


class ListSessions(Request[list[Session]]):
    """Sessions, the most recently active first."""

    operation = "sessions"
    routes = ("GET /api/sessions",)

    project: ReadProject = ""
    limit: Page = 20
    offset: Offset = 0
    all_projects: AllProjects = False


class Finalized(Struct):
    session_id: str
    summary_id: int
    summary_uid: str
    already_finalized: bool


class FinalizeSession(Request[Finalized]):
    """Save a session's summary and end it, both or neither. A repeat changes nothing."""

    operation = "finalize_session"
    tool = "mem_session_finalize"
    profiles = ("agent", "admin")

    session_id: Annotated[str, about("The id given to mem_session_start")]
    summary: Annotated[str, about("The goal, what was done and found, and what is left")]
    project: Annotated[str, about("Fail unless the session belongs to this project")] = ""


class SaveSummary(Request[Saved]):
    """Save where the work stands, so that the next session can take it up."""

    operation = "save_summary"
    tool = "mem_session_summary"

    content: Annotated[str, about("The goal, what was done and found, and what is left")]
    project: WriteProject = ""
    session_id: SessionId = ""


class SavePrompt(Request[Prompt]):
    """Keep something that the user asked for."""

    operation = "save_prompt"
    tool = "mem_save_prompt"

    content: Annotated[str, about("The user's words")]
    session_id: SessionId = ""
    project: WriteProject = ""
    directory: Directory = ""


class ListPrompts(Request[list[Prompt]]):
    """Prompts, newest first."""

    operation = "prompts"

    project: ReadProject = ""
    limit: Page = 20
    all_projects: AllProjects = False


class SearchPrompts(Request[list[Prompt]]):
    """Search what the user has asked for, by its words."""

    operation = "search_prompts"
    tool = "mem_search_prompts"
    effect = "reads"

    query: str
    project: ReadProject = ""
    all_projects: AllProjects = False
    limit: Page = 10


class Context(Struct):
    sessions: list[Session]
    prompts: list[Prompt]
    observations: list[Observation]
    projects: list[str] | None
    """The projects that were read; None for all."""
    pinned: list[Observation]
    older: dict[str, int]
    """If it was asked for: how many other notes there are from each year."""
    disputed: dict[int, list[int]]
    """For a note's id, the observations that contradict it, or may."""
    stale: dict[int, list[str]]
    """For a note's id, the files and symbols of it that its project no longer has."""


class GetContext(Request[Context]):
    """The latest sessions, prompts and notes: what was going on in this project."""

    operation = "context"
    tool = "mem_context"
    profiles = ("core", "agent")
    rare = ("limit", "max_bytes", "compact", "older_history")
    effect = "reads"

    project: ReadProject = ""
    scope: ReadScope = ""
    limit: Annotated[int, about("Accepted as Engram accepts it, and ignored")] = 20
    all_projects: AllProjects = False
    max_bytes: Annotated[Number, about("Cut the tool's text to this size")] = 0
    compact: Annotated[bool, about("Titles only in the tool's text")] = False
    older_history: Annotated[bool, about("Count the older notes by year")] = False


class Timeline(Struct):
    session: Session
    before: list[Observation]
    focus: Observation
    after: list[Observation]
    superseded: list[int]
    """The ids among these that are no longer current."""


class GetTimeline(Request[Timeline]):
    """The memories saved before and after one, in the same session."""

    operation = "timeline"
    tool = "mem_timeline"
    profiles = ("admin",)
    effect = "reads"

    observation_id: Id
    before: Annotated[int, about("How many earlier ones; 5 unless given")] = 5
    after: Annotated[int, about("How many later ones; 5 unless given")] = 5
    project: ExpectedProject = ""


class Stats(Struct):
    sessions: int
    observations: int
    """Live notes; lessons, playbooks and digests are not counted."""
    prompts: int
    projects: list[str]


class GetStats(Request[Stats]):
    """Count the sessions, notes and prompts of the whole store."""

    operation = "stats"
    tool = "mem_stats"
    profiles = ("admin",)
    effect = "reads"
