"""Reading a benchmark's file as people have it: a JSON array or JSON lines, gzipped or not."""

import gzip
import itertools
import json
import zlib
from pathlib import Path

import msgspec


def read(path, shape, limit=None):
    """The first `limit` records, each checked against the type `shape`. Lines are read one at a time."""
    number = 0
    try:
        for number, record in enumerate(itertools.islice(_records(Path(path)), limit), 1):
            checked(record, shape, f"{path}: record {number}")
            yield record
    except (OSError, EOFError, zlib.error) as error:
        raise SystemExit(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    except ValueError as error:
        raise SystemExit(f"{path}: record {number + 1} is not JSON in UTF-8 ({error}); fetch the file again") from None
    if not number:
        raise SystemExit(f"{path} has no records; give this benchmark's own file")


def checked(value, shape, where):
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise SystemExit(f"{where} is not in this benchmark's format: {error}") from None


def _records(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        lines = (line for line in file if line.strip())
        if (first := next(lines, "[]")).lstrip().startswith("["):
            yield from json.loads(first + file.read())
        else:
            yield from map(json.loads, itertools.chain([first], lines))
