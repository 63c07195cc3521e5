"""Fusing keyword and vector scores, and deciding what is related to the query at all.

The weights were chosen by recall@10 on LoCoMo, as `docs/figures.md` describes: 0.4 and 0.6 for keywords do no better
than 0.5; credit from neighbours is worth about 0.035, and more than 0.2 of it makes the first hit worse.
"""

from datetime import datetime, timedelta

from msgspec import Struct

KEYWORD_WEIGHT = 0.5
NEIGHBOUR_WEIGHT = 0.2
_ONE_SITTING = timedelta(hours=1)
# Over 400 coding memories, queries on other subjects reached cosines of 0.12 to 0.29; paraphrases mostly pass 0.32.
CLOSE_COSINE = 0.32
# What sharing all of the query's words would add to the cosine. Half of them are enough by themselves.
_WORDS_WORTH = 0.2


class Candidate(Struct, frozen=True):
    id: int
    session_id: str
    created_at: datetime
    bm25: float
    shared_terms: int
    cosine: float | None
    """None while it, or the query, has no vector."""


def rank(candidates: list[Candidate], asked_terms: int) -> list[tuple[int, float]]:
    """The related candidates with their scores from 0 to 1, best first. Of equals, the newer wins."""
    by_id, own = {candidate.id: candidate for candidate in candidates}, _fused(candidates)

    def score(candidate: Candidate) -> float:
        """An answer often leaves its subject to the note before it, or after."""
        beside = [id for id in (candidate.id - 1, candidate.id + 1) if id in by_id and _together(candidate, by_id[id])]
        lent = max((own[id] for id in beside), default=0.0)
        return (own[candidate.id] + NEIGHBOUR_WEIGHT * lent) / (1 + NEIGHBOUR_WEIGHT)

    scored = [(candidate.id, score(candidate)) for candidate in candidates if _is_related(candidate, asked_terms)]
    return sorted(scored, key=lambda pair: (-pair[1], -pair[0]))


def _fused(candidates: list[Candidate]) -> dict[int, float]:
    best_bm25 = max((candidate.bm25 for candidate in candidates), default=0.0) or 1.0
    best_cosine = max([CLOSE_COSINE, *(candidate.cosine or 0.0 for candidate in candidates)])
    scores = {}
    for candidate in candidates:
        words = candidate.bm25 / best_bm25
        meaning = words if candidate.cosine is None else max(candidate.cosine, 0.0) / best_cosine
        scores[candidate.id] = KEYWORD_WEIGHT * words + (1 - KEYWORD_WEIGHT) * meaning
    return scores


def _together(one: Candidate, other: Candidate) -> bool:
    return one.session_id == other.session_id and abs(one.created_at - other.created_at) <= _ONE_SITTING


def _is_related(candidate: Candidate, asked_terms: int) -> bool:
    share = candidate.shared_terms / asked_terms
    if candidate.cosine is None:
        return share >= 1 / 3 or candidate.shared_terms >= 3
    return share >= 1 / 2 or candidate.cosine + _WORDS_WORTH * share >= CLOSE_COSINE
