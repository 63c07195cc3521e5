"""All that a vector store of Mem0's holds, in the form that `get_all` gives. That itself lists only one user's."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cortex_client.errors import CortexError
from cortexd.search.mem0 import library
from cortexd.search.mem0.config import Config

_PAGE, _TRIES = 1000, 5
_QDRANT_SERVER = ("url", "host", "port", "api_key", "https")
_OUTSIDE_METADATA = (
    *("hash", "created_at", "updated_at", "text_lemmatized", "expiration_date"),
    *("user_id", "agent_id", "run_id", "actor_id", "role", "attributed_to"),
)


def read(origin: Path, config: Config, scratch: Path, every_collection: bool = False) -> list[dict[str, Any]]:
    library.load(scratch / "mem0")
    provider, given = config.vector_store.provider, dict(config.vector_store.config or {})
    try:
        if folder := config.folder():
            given["path"] = str(_copy(folder, scratch / "vectors"))
        points = _of_qdrant(given, every_collection) if provider == "qdrant" else _of_another(provider, given)
        return [_memory(point.id, dict(point.payload or {})) for point in points]
    except Exception as error:  # Each store's client has its own kinds.
        raise CortexError(f"cannot read the Mem0 of {origin}: {config.explain(error)}", "bad_file") from None


def _copy(folder: Path, copy: Path) -> Path:
    """To open a local store is to write to it, and a Mem0 that runs holds its lock."""

    def stamps() -> dict[Path, int]:
        return {file: file.stat().st_mtime_ns for file in folder.rglob("*")}

    if not folder.is_dir():
        raise CortexError(f"there is no folder {folder}")
    for _ in range(_TRIES):
        shutil.rmtree(copy, ignore_errors=True)
        with contextlib.suppress(FileNotFoundError):
            before = stamps()
            shutil.copytree(folder, copy, copy_function=shutil.copyfile)
            if stamps() == before:
                return copy
    raise CortexError(f"{folder} keeps changing; stop Mem0 and try again")


def _of_qdrant(given: dict[str, Any], every_collection: bool) -> Iterator[Any]:
    """Not through Mem0, which would make a missing collection, and indexes on a server."""
    from qdrant_client import QdrantClient

    where = {key: given[key] for key in _QDRANT_SERVER if given.get(key) is not None}
    is_local = not where.keys() - {"port", "https"}
    with contextlib.closing(QdrantClient(path=given["path"]) if is_local else QdrantClient(**where)) as client:
        names = [given.get("collection_name", "mem0")]
        if every_collection:
            found = (collection.name for collection in client.get_collections().collections)
            names = [name for name in found if name != "mem0migrations" and not name.endswith("_entities")]
        for name in names:
            points, offset = client.scroll(name, limit=_PAGE)
            yield from points
            while offset is not None:
                points, offset = client.scroll(name, limit=_PAGE, offset=offset)
                yield from points


def _of_another(provider: str, given: dict[str, Any]) -> list[Any]:
    from mem0.utils.factory import VectorStoreFactory
    from mem0.vector_stores.configs import VectorStoreConfig

    store = VectorStoreFactory.create(provider, VectorStoreConfig(provider=provider, config=given).config)

    def first(count: int) -> list[Any]:
        found = store.list(filters={}, top_k=count) or []
        return list(found[0] if found and isinstance(found[0], list | tuple) else found)

    return library.whole(first)


def _memory(id: object, payload: dict[str, Any]) -> dict[str, Any]:
    outside = {key: payload.pop(key, None) for key in _OUTSIDE_METADATA}
    return outside | {"id": id, "memory": payload.pop("data", None), "metadata": payload}
