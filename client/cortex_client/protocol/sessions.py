"""Operations on sessions and prompts, and the views of recent work."""

from datetime import datetime
from typing import Annotated

from msgspec import Struct

from cortex_client.protocol.memory import Id, Observation, Saved, SessionId, WriteProject
from cortex_client.protocol.request import Request, about
from cortex_client.protocol.search import AllProjects, ReadProject, ReadScope


class Session(Struct):
    id: str
    project: str | None
    started_at: datetime
    ended_at: datetime | None
    summary: str | None
    observation_count: int


class Prompt(Struct):
    id: int
    session_id: str
    project: str | None
    content: str
    created_at: datetime


class StartSession(Request[Session]):
    """Start a session under an id of your choice, to group what you save."""

    operation = "start_session"
    tool = "mem_session_start"

    id: Annotated[str, about("A unique id for the session")]
    project: WriteProject = ""
    directory: Annotated[str, about("The working folder")] = ""


class EndSession(Request[Session | None]):
    """Mark a session as ended."""

    operation = "end_session"
    tool = "mem_session_end"

    id: Annotated[str, about("The id given to mem_session_start")]
    summary: Annotated[str, about("What was done")] = ""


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


class Context(Struct):
    sessions: list[Session]
    prompts: list[Prompt]
    observations: list[Observation]
    projects: list[str] | None
    """The projects that were read; None for all."""


class GetContext(Request[Context]):
    """The latest sessions, prompts and notes: what was going on in this project."""

    operation = "context"
    tool = "mem_context"

    project: ReadProject = ""
    scope: ReadScope = ""
    limit: Annotated[int, about("Accepted as Engram accepts it, and ignored")] = 20
    all_projects: AllProjects = False


class Timeline(Struct):
    session: Session
    before: list[Observation]
    focus: Observation
    after: list[Observation]


class GetTimeline(Request[Timeline]):
    """The memories saved before and after one, in the same session."""

    operation = "timeline"
    tool = "mem_timeline"

    observation_id: Id
    before: Annotated[int, about("How many earlier ones; 5 unless given")] = 5
    after: Annotated[int, about("How many later ones; 5 unless given")] = 5


class Stats(Struct):
    sessions: int
    observations: int
    """Live notes; lessons and digests are not counted."""
    prompts: int
    projects: list[str]


class GetStats(Request[Stats]):
    """Count the sessions, notes and prompts of the whole store."""

    operation = "stats"
    tool = "mem_stats"
