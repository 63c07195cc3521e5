"""Operations that bring in what happened elsewhere: transcripts and exports. Paths are absolute."""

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


class Imported(Struct):
    sessions: int = 0
    observations: int = 0
    prompts: int = 0
    updated: int = 0
    """Observations from an earlier import that this file has a later text for."""
    known: int = 0
    """Rows that the store had already, or had deleted."""
    left_out: dict[str, int] = {}
    """What the file holds and Cortex has no place for, with counts."""


class ImportJson(Request[Imported]):
    """Import a file written by `engram export`: all of it or nothing, and safe to repeat."""

    operation = "import_json"
    holds_paths = True

    path: str
