"""Operations on observations."""

from datetime import datetime
from typing import Annotated

from msgspec import Struct

from cortex_client.protocol.request import Request, about

Id = Annotated[int, about("The memory's id, as a search shows it")]
WriteProject = Annotated[str, about("Leave out for the current project")]
SessionId = Annotated[str, about("Leave out unless you started a session with mem_session_start")]
Type = Annotated[str, about("decision, architecture, bugfix, pattern, config, discovery, learning or preference")]
Scope = Annotated[str, about("project, or personal for what holds in all of the user's projects")]
TopicKey = Annotated[str, about("A stable key such as architecture/auth. A save with a known key revises that memory")]


class Observation(Struct, kw_only=True):
    id: int
    kind: str
    """note (saved or imported), lesson or digest"""
    type: str
    title: str
    content: str
    project: str | None
    scope: str
    topic_key: str | None
    session_id: str
    tool_name: str | None
    source: str
    """user, agent or tool: whose words these are"""
    branch: str | None
    revision_count: int
    duplicate_count: int
    created_at: datetime
    updated_at: datetime


class Saved(Struct):
    id: int
    outcome: str
    """created, revised (by topic key) or duplicate"""
    project: str | None


class Save(Request[Saved]):
    """Remember a decision, a fix or a discovery for later sessions. Text in <private> tags is never stored."""

    operation = "save"
    tool = "mem_save"

    title: Annotated[str, about("Short, in the words that someone would search for")]
    content: Annotated[str, about("What, why, and where in the code")]
    type: Type = "manual"
    session_id: SessionId = ""
    project: WriteProject = ""
    scope: Scope = "project"
    topic_key: TopicKey = ""


class Get(Request[Observation]):
    """Read one memory in full."""

    operation = "get"
    tool = "mem_get_observation"

    id: Id


class Update(Request[Observation]):
    """Change the given fields of a memory. Its earlier text is kept as a revision."""

    operation = "update"
    tool = "mem_update"

    id: Id
    title: str | None = None
    content: str | None = None
    type: Type | None = None
    project: Annotated[str, about("Moves it; empty for no project")] | None = None
    scope: Scope | None = None
    topic_key: Annotated[str, about("Empty clears it")] | None = None


class Deleted(Struct):
    found: bool


class Delete(Request[Deleted]):
    """Delete a memory or a lesson. It will not be imported or learnt again."""

    operation = "delete"
    tool = "mem_delete"

    id: Id
    hard_delete: Annotated[bool, about("Erase its text and revisions for good, rather than hide it")] = False


class Revision(Struct):
    number: int
    type: str
    title: str
    content: str
    written_at: datetime
    replaced_at: datetime


class ListRevisions(Request[list[Revision]]):
    """The earlier texts of a memory, oldest first."""

    operation = "revisions"

    id: Id


class SuggestTopicKey(Request[str]):
    """Suggest a topic key, for a memory that later saves should revise."""

    operation = "suggest_topic_key"
    tool = "mem_suggest_topic_key"

    type: Type = ""
    title: str = ""
    content: Annotated[str, about("Used if there is no title")] = ""


class Captured(Struct):
    extracted: int
    saved: int
    duplicates: int


class CapturePassive(Request[Captured]):
    """Save each list item under a "## Key Learnings" heading as a memory, unless it is known already."""

    operation = "capture_passive"
    tool = "mem_capture_passive"

    content: Annotated[str, about("Markdown that has such a section")]
    session_id: SessionId = ""
    project: WriteProject = ""
    source: Annotated[str, about("What produced the text")] = "mcp-passive"
