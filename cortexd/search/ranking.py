"""Fusing keyword and vector scores, and deciding what is related to the query at all.

The weights were chosen by recall@10 on LoCoMo, as `docs/figures.md` describes: 0.4 and 0.6 for keywords do no better
than 0.5; credit from neighbours is worth about 0.035, and more than 0.2 of it makes the first hit worse.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta

from msgspec import Struct

from cortexd.core import settings

KEYWORD_WEIGHT = 0.5
NEIGHBOUR_WEIGHT = 0.2
# Boosts decide between hits that fit about equally. Together they change a score by at most this share.
MOST_BOOST = 0.2
_SCALE = 1 / ((1 + NEIGHBOUR_WEIGHT) * (1 + MOST_BOOST))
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


class Ranked(Struct, frozen=True):
    id: int
    parts: dict[str, float]
    linked_from: int | None = None

    def score(self) -> float:
        """From 0 to 1."""
        return sum(self.parts.values())


def best_first(hits: Iterable[Ranked]) -> list[Ranked]:
    """Of equals, the newer wins."""
    return sorted(hits, key=lambda hit: (-hit.score(), -hit.id))


def rank(candidates: list[Candidate], asked_terms: int, options: settings.Search) -> list[Ranked]:
    """The candidates that are related to the query, best first."""
    by_id = {candidate.id: candidate for candidate in candidates}
    weight = 1.0 if not options.vector else KEYWORD_WEIGHT if options.fts5 else 0.0
    signals = _by_score(candidates) if options.fusion == "weighted" else _by_rank(candidates, options.fusion_k)
    own = {id: _parts(words, meaning, weight) for id, (words, meaning) in signals.items()}

    def lent(candidate: Candidate) -> float:
        """An answer often leaves its subject to the note before it, or after."""
        beside = [id for id in (candidate.id - 1, candidate.id + 1) if id in by_id and _together(candidate, by_id[id])]
        return NEIGHBOUR_WEIGHT * max((sum(own[id].values()) for id in beside), default=0.0)

    # Scores by rank lie so close together that a neighbour's credit would outweigh them.
    return best_first(
        Ranked(one.id, own[one.id] | {"neighbour": lent(one) if options.fusion == "weighted" else 0.0})
        for one in candidates
        if _is_related(one, asked_terms)
    )


def boosted(hit: Ranked, boosts: dict[str, float]) -> Ranked:
    """`boosts` are shares of the hit's score, by their reasons."""
    excess = max(sum(map(abs, boosts.values())) / MOST_BOOST, 1.0)
    added = {reason: hit.score() * share / excess for reason, share in boosts.items()}
    return Ranked(hit.id, hit.parts | added, hit.linked_from)


def _parts(words: float, meaning: float | None, weight: float) -> dict[str, float]:
    if meaning is None:
        return {"keywords": _SCALE * words}
    return {"keywords": _SCALE * weight * words, "meaning": _SCALE * (1 - weight) * meaning}


def _by_score(candidates: list[Candidate]) -> dict[int, tuple[float, float | None]]:
    best_bm25 = max((candidate.bm25 for candidate in candidates), default=0.0) or 1.0
    best_cosine = max([CLOSE_COSINE, *(candidate.cosine or 0.0 for candidate in candidates)])
    return {
        one.id: (one.bm25 / best_bm25, None if one.cosine is None else max(one.cosine, 0.0) / best_cosine)
        for one in candidates
    }


def _by_rank(candidates: list[Candidate], k: int) -> dict[int, tuple[float, float | None]]:
    def reciprocal(scores: dict[int, float]) -> dict[int, float]:
        order = sorted(scores, key=lambda id: (-scores[id], -id))
        return {id: (k + 1) / (k + place) for place, id in enumerate(order, 1)}

    words = reciprocal({one.id: one.bm25 for one in candidates if one.bm25})
    meaning = reciprocal({one.id: one.cosine for one in candidates if one.cosine is not None})
    return {one.id: (words.get(one.id, 0.0), meaning.get(one.id)) for one in candidates}


def _together(one: Candidate, other: Candidate) -> bool:
    return one.session_id == other.session_id and abs(one.created_at - other.created_at) <= _ONE_SITTING


def _is_related(candidate: Candidate, asked_terms: int) -> bool:
    share = candidate.shared_terms / asked_terms
    if candidate.cosine is None:
        return share >= 1 / 3 or candidate.shared_terms >= 3
    return share >= 1 / 2 or candidate.cosine + _WORDS_WORTH * share >= CLOSE_COSINE
