"""Which rows a read covers."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from cortex_client.protocol.arguments import LARGEST_ID
from cortexd.core.database import marks

_LIVE_THEN = "created_at <= ? AND coalesce(deleted_at > ?, TRUE) AND coalesce(archived_at > ?, TRUE)"

Condition = tuple[str, Sequence[object]]


def normal_scope(scope: str) -> str:
    """Engram's later `global` is what `personal` is here: found from every project."""
    return "personal" if scope.strip().lower() in ("personal", "global") else "project"


class Reach(Struct, frozen=True):
    projects: tuple[str, ...] | None
    """None for all."""
    with_shared: bool = False
    """Also what belongs everywhere: personal notes, and those without a project."""
    scope: str = ""
    type: str = ""
    org: str = ""
    state: str = "live"
    as_of: datetime | None = None
    """In place of a state: what was live at this time."""

    def covers(self, project: str | None, scope: str, type: str, org: str | None) -> bool:
        """Whether observations with these labels can be in reach."""
        shared = self.with_shared and (project is None or scope == "personal")
        in_project = self.projects is None or project in self.projects or shared
        return in_project and self.scope in ("", scope) and self.type in ("", type) and self.org in ("", org)

    def observations(self) -> tuple[str, list[object]]:
        """An SQL condition on observations, with its values."""
        in_project, names = self.rows()
        return self._narrowed(f"({in_project} OR scope = 'personal')" if self.with_shared else in_project, names)

    def observations_apart(self) -> list[Condition]:
        """The same, as conditions of which one must hold, and each of which an index can serve in order of time."""
        places = [*self.rows_apart(), *[("scope = 'personal'", [])] * self.with_shared]
        return [self._narrowed(*place) for place in places]

    def rows_apart(self) -> list[Condition]:
        if self.projects is None:
            return [("project IN (SELECT name FROM project)", []), ("project IS NULL", [])]
        return [(f"project IN ({marks(self.projects)})", self.projects), *[("project IS NULL", [])] * self.with_shared]

    def _narrowed(self, place: str, names: Sequence[object]) -> tuple[str, list[object]]:
        conditions = [place, _LIVE_THEN if self.as_of else "state = ?"]
        values: list[object] = [*names, *([self.as_of] * 3 if self.as_of else [self.state])]
        for column, wanted in (("scope", self.scope), ("type", self.type), ("org", self.org)):
            if wanted:
                conditions.append(f"{column} = ?")
                values.append(wanted)
        return " AND ".join(conditions), values

    def rows(self) -> tuple[str, list[str]]:
        """The condition for rows that have only a project: sessions and prompts."""
        if self.projects is None:
            return "TRUE", []
        listed = f"project IN ({marks(self.projects)})"
        return f"({listed} OR project IS NULL)" if self.with_shared else listed, list(self.projects)

    def names(self) -> list[str] | None:
        return None if self.projects is None else list(self.projects)


def first_of(table: str, parts: list[Condition], order: str, count: int) -> tuple[str, list[object]]:
    """A query, in `order`, for the first `count` rows of each part. With an OR, SQLite would sort all that match."""
    firsts = (f"SELECT * FROM (SELECT rowid FROM {table} WHERE {condition} {order} LIMIT ?)" for condition, _ in parts)
    sql = f"SELECT * FROM {table} WHERE rowid IN ({' UNION ALL '.join(firsts)}) {order}"
    return sql, [value for _, values in parts for value in (*values, min(count, LARGEST_ID))]
