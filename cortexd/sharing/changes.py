"""A change as it travels, and the order that decides between two.

An item (an observation or an edge) has parts: its text, its state, each symptom and each count. A change gives one part
whole, and of the changes to a part the greatest stands. So a store that has met the same changes, in any order and
however often, has the same items.
"""

from datetime import datetime, timedelta
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from cortex_client.errors import CortexError
from cortex_client.protocol import Common
from cortexd.core.database import in_utc
from cortexd.core.redaction import redact, redact_fields
from cortexd.core.text import derived_uid, one_line, visible
from cortexd.store import counts

FORMAT = 1
TEXT, STATE = "text", "state"
UID = r"^[0-9a-f]{32}\Z"

Uid = Annotated[str, Meta(pattern=UID)]
Time = Annotated[datetime, Meta(tz=True)]
Standing = Literal["live", "deleted", "erased"]
Number = Annotated[int, Meta(ge=0, le=1_000_000)]

_TICK = timedelta(microseconds=1)
_YEARS = range(1970, 9000)
_LONGEST_AUTHOR = 60


class Body(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind", tag=str.lower):
    def part(self) -> str:
        return TEXT

    def rank(self) -> int:
        """A change of a higher rank stands against any of a lower, however late."""
        return 0

    def gist(self) -> object:
        """What has to differ for this to be worth sending again."""
        return self

    def digest(self) -> str:
        return derived_uid(msgspec.json.encode(self.gist()))


class Note(Body, frozen=True, kw_only=True):
    type: str
    title: str
    content: str
    topic_key: str | None = None
    org: str | None = None
    created_at: Time


class Lesson(Body, frozen=True, kw_only=True):
    type: Literal["invocation", "preparation", "repair", "call", "rule"]
    trigger: str = ""
    failure: str = ""
    cause: str = ""
    prevention: str
    fix: str = ""
    remedy: str = ""
    fix_traits: str = ""
    edited: bool = False
    program: str = ""
    signature: str = ""
    """With `program`, one of its symptoms, by which a store knows that it has learnt the same."""

    def rank(self) -> int:
        """A person's words are not displaced by what an agent's session has taught."""
        return int(self.edited)

    def gist(self) -> object:
        return replace(self, program="", signature="")


class Playbook(Body, frozen=True, kw_only=True):
    type: str
    anchor: str = ""
    command: str = ""
    cues: list[str] = []
    changed: list[Common] = []
    read: list[Common] = []
    worked: list[Common] = []
    decisions: list[Common] = []
    in_vain: list[Common] = []
    sessions: Number
    setbacks: Number = 0

    def gist(self) -> object:
        asides = (sorted(one.text for one in some) for some in (self.changed, self.read, self.decisions, self.in_vain))
        return sorted(self.cues), [step.text for step in self.worked], *asides


class Edge(Body, frozen=True, kw_only=True):
    from_uid: Uid
    relation_type: str
    to_uid: Uid
    verdict: str | None = None
    weight: Annotated[float, Meta(ge=0, le=10)] = 1.0
    confidence: Annotated[float, Meta(ge=0, le=1)] = 1.0
    valid_from: Time
    invalid_at: Time | None = None
    judgment_id: str
    source: str | None = None
    reasoning: str | None = None
    evidence: str | None = None

    def gist(self) -> object:
        return self.relation_type, self.invalid_at


class State(Body, frozen=True, kw_only=True):
    state: Standing

    def part(self) -> str:
        return STATE

    def rank(self) -> int:
        return int(self.state == "erased")


class Symptom(Body, frozen=True, kw_only=True):
    trigger: str
    failure: str
    cause: str = ""
    program: str
    signature: str
    trait: str

    def part(self) -> str:
        return f"symptom:{self.digest()}"

    def gist(self) -> object:
        return self.program, self.signature, self.trait


class Count(Body, frozen=True, kw_only=True):
    of: counts.Kind
    what: counts.What | None = None
    """None takes it back."""
    occasion: Uid

    def part(self) -> str:
        return f"{self.of}:{self.occasion}"


Said = Note | Lesson | Playbook | Edge | State | Symptom | Count


class Change(Struct, frozen=True):
    says: Said
    uid: Uid
    """The item's."""
    at: Time

    def own_uid(self) -> str:
        """Two stores that make the same change give it the same one."""
        return derived_uid(msgspec.json.encode(self))


class Arrival(NamedTuple):
    change: Change
    own_uid: str
    author: str
    place: str
    """The file's name, or the hub's address."""
    name: str
    """What a fault is noted under: the file's name, or the number of the hub's row."""


def after(last: datetime | None, wall: datetime) -> datetime:
    """The time of a change: the clock's, but later than the change that it replaces, whatever the clocks say."""
    return in_utc(max(wall, last + _TICK) if last else wall)


def check_format(format: object) -> None:
    if isinstance(format, int) and format > FORMAT:
        raise CortexError(f"it has format {format:,}, from a newer Cortex; upgrade Cortex", "bad_file")
    if format != FORMAT:
        raise CortexError("it names no format that Cortex writes", "bad_file")


def arrival(given: object, author: str, place: str, name: str) -> Arrival:
    """Checked and redacted, as all text is at its entrance."""
    try:
        change = msgspec.convert(given, Change)
        own_uid = change.own_uid()
    except ValueError as error:
        is_newer = str(error).startswith("Invalid value") and str(error).endswith("`$.says.kind`")
        cause = "it is of a kind that a newer Cortex writes; upgrade Cortex" if is_newer else redact(str(error))
        raise CortexError(one_line(cause, 200), "bad_file") from None
    times = [one for one in (change.at, *msgspec.structs.astuple(change.says)) if isinstance(one, datetime)]
    if any(time.year not in _YEARS for time in times):
        raise CortexError(f"it has a time outside the years {_YEARS.start} to {_YEARS.stop}", "bad_file")
    checked = Change(redact_fields(change.says), change.uid, in_utc(change.at))
    return Arrival(checked, own_uid, known_as(author), place, name)


def known_as(author: str) -> str:
    return one_line(visible(redact(author)), _LONGEST_AUTHOR) or "unknown"
