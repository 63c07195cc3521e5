"""Which rows a read covers."""

from msgspec import Struct

from cortexd.core.database import marks


def normal_scope(scope: str) -> str:
    return "personal" if scope.strip().lower() == "personal" else "project"


class Reach(Struct, frozen=True):
    projects: tuple[str, ...] | None
    """None for all."""
    with_shared: bool = False
    """Also what belongs everywhere: personal notes, and those without a project."""
    scope: str = ""
    type: str = ""

    def covers(self, project: str | None, scope: str, type: str) -> bool:
        shared = self.with_shared and (project is None or scope == "personal")
        in_project = self.projects is None or project in self.projects or shared
        return in_project and self.scope in ("", scope) and self.type in ("", type)

    def observations(self) -> tuple[str, list[str]]:
        """`covers` as an SQL condition on live observations, with its values."""
        in_project, values = self.rows()
        conditions = ["state = 'live'", f"({in_project} OR scope = 'personal')" if self.with_shared else in_project]
        for column, wanted in (("scope", self.scope), ("type", self.type)):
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
