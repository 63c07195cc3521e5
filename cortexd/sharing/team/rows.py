"""What a hub gives, and reading it."""

from typing import NamedTuple

from cortex_client.errors import CortexError
from cortexd.admin import rows
from cortexd.sharing import changes
from cortexd.sharing.changes import Arrival


class Seat(NamedTuple):
    """A role's place in a project."""

    role: str
    members: list[str]
    channel: str


class Row(NamedTuple):
    seq: int
    written_at: str
    author: str
    format: int
    body: str | None


def read(pulled: list[Row], place: str) -> tuple[list[Arrival], dict[str, str]]:
    """The sound changes, and the faults of the others by their numbers."""
    arrivals, faults = [], {}
    for row in pulled:
        try:
            if row.body is not None:
                changes.check_format(row.format)
                given = rows.document("it", row.body.encode())
                arrivals.append(changes.arrival(given, row.author, place, str(row.seq)))
        except CortexError as error:
            faults[str(row.seq)] = f"from {changes.known_as(row.author)}: {error}"
    return arrivals, faults
