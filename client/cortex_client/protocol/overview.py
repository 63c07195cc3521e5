"""Operations on a project's memory as a whole: its portrait, and its duplicates."""

from typing import Annotated

from msgspec import Meta, Struct

from cortex_client.protocol.arguments import ExpectedProject, Number, ReadProject
from cortex_client.protocol.memory import Observation
from cortex_client.protocol.request import Request, about


class GetPortrait(Request[str]):
    """A portrait of a project in Markdown: its most important memories, by type."""

    operation = "portrait"
    tool = "mem_project_dna"
    effect = "reads"

    project: str


class Duplicates(Struct):
    reason: str
    """topic_key, text or meaning"""
    observations: list[Observation]


class MergePlan(Struct):
    source_ids: list[int]
    sources: list[Observation]
    project: str | None
    survivor: Observation
    """Its id is 0 until it is stored."""
    fingerprint: str


class Consolidation(Struct):
    status: str
    """duplicates, preview or consolidated"""
    groups: list[Duplicates] = []
    groups_left_out: int = 0
    not_compared: int = 0
    """Notes whose meaning was not compared: they have no vector, or are beyond the newest 10,000."""
    plan: MergePlan | None = None


class Consolidate(Request[Consolidation]):
    """List groups of duplicate notes. With ids_to_delete, preview their merge into one new note; then repeat that call
    with confirm and the plan's fingerprint."""

    operation = "consolidate"
    tool = "mem_consolidate"
    effect = "destroys"

    project: ReadProject = ""
    topic_key: Annotated[str, about("Only groups with this key; in a merge, the new note's key")] = ""
    ids_to_delete: Annotated[list[Number], Meta(max_length=100), about("Two or more notes to merge")] | None = None
    new_title: str = ""
    new_content: str = ""
    expected_project: ExpectedProject = ""
    type: Annotated[str, about("The new note's type, if not that of the newest one")] = ""
    confirm: bool = False
    fingerprint: str = ""
