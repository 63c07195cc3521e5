"""What Cortex asks of an embedding model, wherever it runs."""

from concurrent.futures import Future
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from cortex_client.errors import CortexError

Vector = NDArray[np.float32]

# A name says nothing of the weights behind it. A model is known by its vectors for these two, which are unrelated.
MARKS = ["a red fox", "tax law"]
# Of the distance between the marks. MiniLM in int8 differs from itself in float32 by half of this.
_MOST_DRIFT = 0.02


class RefusedError(CortexError):
    """A server will not take a text, and may take others."""


class BusyError(CortexError):
    """A server wants to be asked later, whatever the text."""


class Prefixes(NamedTuple):
    query: str = ""
    document: str = ""


class Embedder(Protocol):
    identity: str
    """All that is known to decide its vectors, the prefixes apart."""
    marks: Vector
    prefixes: Prefixes
    """Those that its own files ask for."""
    batch: int
    """How many texts to give `embed` next, so that a query need not wait long behind them."""

    def fits(self, text: str) -> bool:
        """Whether all of it would be read."""

    async def embed(self, texts: list[str]) -> Vector:
        """A unit vector for each."""

    def ask(self, text: str) -> Future[Vector]:
        """For a thread, on behalf of someone who waits. What does not fit is left out."""

    async def check(self) -> None:
        """Raises an error unless it still answers, and as it did."""

    async def close(self) -> None: ...


def bears(marks: Vector, given: Vector) -> bool:
    """Whether the vectors given for the first marks, or for all, come from the model that has these."""
    if given.shape[1] != marks.shape[1]:
        return False
    drift = 1 - (given * marks[: len(given)]).sum(axis=1).min()
    return bool(drift <= _MOST_DRIFT * (1 - marks[0] @ marks[1]) + 1e-6)


def unit(vectors: Vector) -> Vector:
    scaled: Vector = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-12))
    return scaled
