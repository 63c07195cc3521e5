"""Reading rows from a file that another program, or a person, may have written. It runs in the worker process."""

import functools
import json
import types
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

import msgspec
from msgspec import Struct

from cortex_client import times
from cortex_client.errors import CortexError
from cortex_client.protocol.arguments import LARGEST_ID
from cortexd.core.redaction import redact, redact_fields
from cortexd.core.text import cut

Row = TypeVar("Row", bound=Struct)


def check_regular(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise CortexError(f"{path} is not a regular file; save it as one first", "bad_file")


def file_bytes(path: Path, most: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise CortexError(f"cannot read {path}: {error.strerror}", "not_found") from None


def document(origin: object, data: bytes) -> dict[str, Any]:
    try:
        parsed = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise CortexError(f"{origin} is not JSON, or is cut short: {error}", "bad_file") from None
    return parsed if isinstance(parsed, dict) else {}


def listed(origin: object, name: str, value: object) -> list[dict[str, Any]]:
    value = value or []
    if not isinstance(value, list) or not all(isinstance(row, dict) for row in value):
        raise CortexError(f"{origin}: {name} is not a list of objects", "bad_file")
    return value


def checked(origin: object, name: str, found: Iterable[dict[str, Any]], shape: type[Row]) -> list[Row]:
    """Each row in its shape, and redacted."""
    rows = []
    for index, row in enumerate(found):
        try:
            rows.append(redact_fields(msgspec.convert(_prepared(row, shape), shape, strict=False)))
        except (ValueError, CortexError) as error:
            raise CortexError(f"{origin}: {fault(name, index, row.get('id'), error)}", "bad_file") from None
    return rows


def fault(section: str, index: int, id: object, error: Exception) -> str:
    known_as = f" (id {cut(redact(str(id)), 60)})" if id else ""
    return f"{section}[{index}]{known_as}: {error}; correct or remove that row"


def _prepared(row: Any, shape: type[Struct]) -> Any:
    """Null counts as absent, and so does empty text where other than text belongs. Times take any spelling."""
    if not isinstance(row, dict):
        return row
    prepared: dict[str, object] = {}
    for name, (kind, is_nullable) in _kinds(shape).items():
        value = row.get(name)
        if value is None or (value == "" and kind is not str):
            prepared |= {name: None} if is_nullable else {}
        elif kind is datetime:
            prepared[name] = times.parse(name, str(value))
        elif isinstance(value, int) and abs(value) > LARGEST_ID:
            raise ValueError(f"{name} is too large a number")
        elif get_origin(kind) is list and isinstance(value, list):
            prepared[name] = [_prepared(item, get_args(kind)[0]) for item in value]
        else:
            prepared[name] = value
    return prepared


@functools.cache
def _kinds(shape: type[Struct]) -> dict[str, tuple[Any, bool]]:
    return {
        field.name: (get_args(field.type)[0], True)
        if get_origin(field.type) is types.UnionType
        else (field.type, False)
        for field in msgspec.structs.fields(shape)
    }
