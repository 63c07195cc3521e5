"""Operations on transcripts. Paths are absolute."""

from msgspec import Struct

from cortex_client.protocol.request import Request


class Ingested(Struct):
    sessions: int = 0
    steps: int = 0
    skipped: int = 0
    """Lines that were broken, or over 64 MiB."""
    unreadable: list[str] = []
    """Files that could not be read, each with the cause."""


class Ingest(Request[Ingested]):
    """Read transcript files or folders, learn from them, and count what was new."""

    operation = "ingest"
    holds_paths = True

    paths: list[str]


class Watch(Request[None]):
    """Keep reading the transcripts in a folder, or stop doing so."""

    operation = "watch"
    holds_paths = True

    folder: str
    remove: bool = False


class ListWatched(Request[list[str]]):
    """The folders whose transcripts are read as they grow."""

    operation = "watched"
