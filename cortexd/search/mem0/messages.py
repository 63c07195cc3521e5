"""What the daemon and Mem0's process say to each other, a line of JSON at a time."""

from typing import Any

from msgspec import Struct

from cortexd.search.mem0.config import Config

AGENT = "cortex"
"""The `agent_id` of every copy."""
UID, STAMP = "cortex_uid", "cortex_stamp"
"""In a copy's metadata: whose copy it is, and of which state."""

Labels = dict[str, str]


class Text(Struct):
    text: str
    vector: list[float] | None
    """None if Mem0 has an embedder of its own."""


class Open(Struct, tag=True):
    config: Config
    folder: str
    user_id: str
    marks: list[Text]
    """Queries that are about nothing in the store."""


class Put(Struct, tag=True):
    """In place of any earlier copy."""

    uid: str
    text: Text
    metadata: Labels


class Remove(Struct, tag=True):
    uid: str


class Stamps(Struct, tag=True):
    """Answered by the stamp of each copy, by uid."""


class Scrub(Struct, tag=True):
    """Overwrite what was removed."""


class Ask(Struct, tag=True):
    query: Text
    places: list[Labels]
    """A result has all the labels of one of these."""
    limit: int


class Result(Struct, array_like=True):
    uid: str
    stamp: str
    score: float
    closeness: float
    """The score, on a scale that starts at what unrelated queries get."""


class Reply(Struct):
    value: Any = None
    error: str | None = None
    is_outage: bool = False
    """Mem0 itself is to blame, and not what it was given."""


Request = Open | Put | Remove | Stamps | Scrub | Ask
