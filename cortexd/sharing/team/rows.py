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


class Read(NamedTuple):
    rows: list[Row]
    """Without their bodies."""
    arrivals: list[Arrival]
    faults: dict[str, str]
    """By the numbers of the rows that are not sound."""


def read(pulled: list[Row], place: str) -> Read:
    arrivals, faults = [], {}
    for row in pulled:
        try:
            if row.body is not None:
                changes.check_format(row.format)
                given = rows.document("it", row.body.encode())
                arrivals.append(changes.arrival(given, row.author, place, str(row.seq)))
        except CortexError as error:
            faults[str(row.seq)] = f"from {changes.known_as(row.author)}: {error}"
    return Read([row._replace(body=None) for row in pulled], arrivals, faults)
