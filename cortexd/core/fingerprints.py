"""Knowing a forgotten string again without keeping it."""

import hashlib
import secrets
from collections.abc import Iterable

from msgspec import Struct


class Fingerprint(Struct, frozen=True):
    length: int
    total: int
    """Of its code points. Only a stretch of text with this sum is worth hashing."""
    salt: str
    hash: str


def of(text: str) -> Fingerprint:
    return Fingerprint(len(text), sum(map(ord, text)), salt := secrets.token_hex(16), _hash(salt, text))


def found_in(text: str, known: Iterable[Fingerprint]) -> set[str]:
    import numpy as np  # Here, since the worker process seldom needs its 16 MB.

    sums = np.cumsum(np.frombuffer(f"\0{text}".encode("utf-32-le"), np.uint32), dtype=np.int64)
    found: set[str] = set()
    for one in known:
        starts = np.flatnonzero(sums[one.length :] - sums[: -one.length] == one.total).tolist()
        found |= {piece for at in starts if _hash(one.salt, piece := text[at : at + one.length]) == one.hash}
    return found


def _hash(salt: str, text: str) -> str:
    return hashlib.sha256(f"{salt}{text}".encode()).hexdigest()
