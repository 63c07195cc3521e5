"""Reading a benchmark's file as people have it: a JSON array or JSON lines, gzipped or not."""

import gzip
import itertools
import json
import zlib
from pathlib import Path


def read(path, *fields):
    """The records, each of which must have `fields`. Lines are read one at a time."""
    number = 0
    try:
        for number, record in enumerate(_records(Path(path)), 1):
            if missing := [field for field in fields if not isinstance(record, dict) or field not in record]:
                raise SystemExit(f"{path}: record {number} has no {missing[0]}; give this benchmark's own file")
            yield record
    except (OSError, EOFError, zlib.error) as error:
        raise SystemExit(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    except ValueError as error:
        raise SystemExit(f"{path}: record {number + 1} is not JSON in UTF-8 ({error}); fetch the file again") from None
    if not number:
        raise SystemExit(f"{path} has no records; give this benchmark's own file")


def _records(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        lines = (line for line in file if line.strip())
        if (first := next(lines, "[]")).lstrip().startswith("["):
            yield from json.loads(first + file.read())
        else:
            yield from map(json.loads, itertools.chain([first], lines))
