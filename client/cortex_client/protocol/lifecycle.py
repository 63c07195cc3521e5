"""Operations on what an observation is worth, and on how long it stays."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Struct

from cortex_client.protocol.arguments import AllProjects, ExpectedProject, Id, Number, Page, ReadProject
from cortex_client.protocol.memory import Observation
from cortex_client.protocol.request import Request, about


class Score(Struct):
    observation_id: int
    importance: float
    """The sum of the parts, held between 0 and 5."""
    parts: dict[str, float]
    """base, accesses, recency, edges, type and age"""
    access_count: int
    accessed_at: datetime | None


class GetScore(Request[Score]):
    """A memory's importance, from 0 to 5, and its parts."""

    operation = "score"
    tool = "mem_score"
    effect = "reads"
    routes = ("GET /api/scores/{id}", "POST /api/scores/{id}/recalculate")

    observation_id: Id
    recalculate: Annotated[bool, about("Makes no difference: importance is worked out anew each time")] = False


class Pin(Request[Observation]):
    """Pin a memory: it leads the context, keeps its weight and is never archived for disuse."""

    operation = "pin"
    tool = "mem_pin"

    id: Id


class Unpin(Request[Observation]):
    """Take the pin off a memory."""

    operation = "unpin"
    tool = "mem_unpin"

    id: Id


class Review(Request[list[Observation]]):
    """List the notes that are old enough to be checked again, or mark one as still true."""

    operation = "review"
    tool = "mem_review"

    action: Literal["list", "mark_reviewed"]
    project: ReadProject = ""
    limit: Page = 10
    observation_id: Annotated[Number, about("The memory to mark")] = 0


class Archive(Request[Observation]):
    """Take a memory out of search. `cortexctl restore` brings it back."""

    operation = "archive"
    tool = "mem_archive"
    profiles = ("admin",)

    observation_id: Id


class Restore(Request[Observation]):
    """Bring back an observation that was archived or soft-deleted."""

    operation = "restore"

    id: Id


class Deleted(Struct):
    id: int
    hard_delete: bool


class Delete(Request[Deleted]):
    """Delete a memory or a lesson. It will not be imported or learnt again."""

    operation = "delete"
    tool = "mem_delete"
    profiles = ("admin",)
    effect = "destroys"
    routes = ("DELETE /api/observations/{id}",)

    id: Id
    hard_delete: Annotated[bool, about("Erase its text and revisions for good, rather than hide it")] = False
    expected_project: ExpectedProject = ""


class Garbage(Struct):
    deleted: int
    archived: int
    titles: dict[int, str]
    """Of the first few, by id."""


class CollectGarbage(Request[Garbage]):
    """Erase for good what was deleted or archived before a time, unless it is pinned."""

    operation = "collect_garbage"

    before: datetime
    dry_run: bool = False


class Reindex(Request[int]):
    """Build the keywords, entities and vectors anew from the rows, and count the observations."""

    operation = "reindex"

    project: Annotated[str, about("Empty for the whole store")] = ""


class TurnedAway(Struct):
    id: int
    kind: str
    project: str | None
    title: str
    at: datetime
    reason: str
    factors: dict[str, float]
    """From 0 to 1: utility, confidence, novelty, recency and type."""


class ListTurnedAway(Request[list[TurnedAway]]):
    """What Cortex captured and did not admit, the latest first. It is in the archive, so `Restore` admits it."""

    operation = "turned_away"

    project: ReadProject = ""
    all_projects: AllProjects = False
    limit: Page = 20
