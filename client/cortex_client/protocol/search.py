"""Search."""

from datetime import datetime
from typing import Annotated

from msgspec import Struct

from cortex_client.protocol.request import Request, about

ReadProject = Annotated[str, about("Only this project. Leave out for the current one and personal notes")]
ReadScope = Annotated[str, about("Only project, or only personal")]
AllProjects = Annotated[bool, about("Read every project")]


class Hit(Struct):
    id: int
    title: str
    snippet: str
    type: str
    project: str | None
    score: float
    kind: str
    scope: str
    created_at: datetime


class Found(Struct):
    hits: list[Hit]
    projects: list[str] | None
    """The projects that were searched; None for all."""
    keywords_only: bool
    """The embedding model is off or not ready."""


class Search(Request[Found]):
    """Search notes, lessons (anti-patterns: a failure with its verified fix) and past sessions, by word and meaning."""

    operation = "search"
    tool = "mem_search"

    query: Annotated[str, about("A question, keywords or an error message")]
    type: Annotated[str, about("Only this type, such as decision, bugfix, lesson or digest")] = ""
    project: ReadProject = ""
    scope: ReadScope = ""
    limit: Annotated[int, about("How many results; 10 unless given")] = 0
    all_projects: AllProjects = False
