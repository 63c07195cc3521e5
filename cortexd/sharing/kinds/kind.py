"""What sharing asks of each kind of observation."""

from collections.abc import Iterable
from datetime import datetime
from typing import Generic, NamedTuple, Protocol, TypeVar

from cortexd.core.database import Connection
from cortexd.sharing.changes import Body, Count, Said
from cortexd.store import counts
from cortexd.store.counts import Counted
from cortexd.store.observations import EarlierText, Record

B = TypeVar("B", bound=Body)
Fact = tuple[Said, datetime]


class Words(NamedTuple, Generic[B]):
    """A text that has arrived."""

    says: B
    author: str
    at: datetime
    """Never in the future, so that a wrong clock does not keep it the newest."""


class Kind(Protocol[B]):
    def may_leave(self, db: Connection, record: Record) -> bool:
        """Whether its present words may."""

    def body(self, db: Connection, record: Record) -> B | None: ...

    def facts(self, db: Connection, record: Record) -> Iterable[Fact]:
        """Its symptoms, and the counts that are this store's own."""

    def shared_uid(self, record: Record, says: B) -> str:
        """The same in each store that learns it, whatever the project is called there."""

    def own_uid(self, db: Connection, project: str, shared_uid: str, says: B) -> str:
        """That which this store has given it, or would."""

    def put(self, tx: Connection, project: str, uid: str, held: Record | None, words: Words[B]) -> None: ...

    def earlier(self, words: Words[B], replaced_at: datetime) -> EarlierText | None:
        """Words that have lost, as a revision."""


def as_facts(of: counts.Kind, counted: dict[str, Counted]) -> list[Fact]:
    return [(Count(of=of, what=what, occasion=occasion), at) for occasion, (what, at) in counted.items()]
