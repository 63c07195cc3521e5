"""Fusing keyword and vector scores, and deciding what is related to the query at all."""

from msgspec import Struct

KEYWORD_WEIGHT = 0.5
CLOSE_COSINE = 0.30
NEAR_COSINE = 0.2


class Candidate(Struct, frozen=True):
    id: int
    bm25: float
    shared_terms: int
    cosine: float | None
    """None while it, or the query, has no vector."""


def rank(candidates: list[Candidate], asked_terms: int) -> list[tuple[int, float]]:
    """The related candidates with their scores, best first. Of equals, the newer wins."""
    best_bm25 = max((candidate.bm25 for candidate in candidates), default=0.0) or 1.0
    best_cosine = max([CLOSE_COSINE, *(candidate.cosine or 0.0 for candidate in candidates)])

    def score(candidate: Candidate) -> float:
        words = candidate.bm25 / best_bm25
        meaning = words if candidate.cosine is None else max(candidate.cosine, 0.0) / best_cosine
        return KEYWORD_WEIGHT * words + (1 - KEYWORD_WEIGHT) * meaning

    scored = [(candidate.id, score(candidate)) for candidate in candidates if _is_related(candidate, asked_terms)]
    return sorted(scored, key=lambda pair: (-pair[1], -pair[0]))


def _is_related(candidate: Candidate, asked_terms: int) -> bool:
    share = candidate.shared_terms / asked_terms
    if candidate.cosine is None:
        return share >= 1 / 3 or candidate.shared_terms >= 3
    return candidate.cosine >= CLOSE_COSINE or share >= 1 / 2 or (share > 0 and candidate.cosine >= NEAR_COSINE)
