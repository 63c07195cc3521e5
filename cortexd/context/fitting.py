"""Which memories bear on a task, and which of them so plainly that they are worth saying unasked."""

from collections.abc import Mapping

from msgspec import Struct

from cortex_client.protocol import Playbook
from cortexd.core.database import Connection, now
from cortexd.graph import staleness, truth
from cortexd.outcomes import requests
from cortexd.playbooks import library
from cortexd.search import closeness, ranking
from cortexd.search.closeness import Closeness
from cortexd.search.finder import Boost
from cortexd.search.semantic import Semantic
from cortexd.store import observations
from cortexd.store.observations import Record
from cortexd.store.reach import Reach

_READ_LENGTH = 500
# A fit is the cosine, and this much of the share of rare words. Without a cosine it is this much of that share alone.
_WORDS_WORTH, _WORDS_ALONE = 0.5, 1.0
# A digest is made of prompts, so any prompt is somewhat like it.
_STRONG = {"note": 0.7, "lesson": 0.75, "playbook": 0.7, "digest": 0.85}
_RELATED = {"note": 0.4, "lesson": 0.45, "playbook": 0.6, "digest": 0.6}
_LEAST_TERMS = {"note": 2, "lesson": 2, "playbook": 2, "digest": 4}
_SURE_ENOUGH = 0.5


class Fit(Struct, frozen=True):
    record: Record
    score: float
    """With its boosts."""
    is_strong: bool
    gone: list[str]
    """The files and symbols of it that the checkout has no more."""
    playbook: Playbook | None = None


class Fitter:
    def __init__(self, semantic: Semantic, boosts: Mapping[str, Boost]) -> None:
        self._semantic, self._boosts = semantic, boosts

    def fits(self, db: Connection, reach: Reach, task: str) -> list[Fit]:
        """The best first, with at most one playbook."""
        reaches = [reach, *(Reach(reach.projects, type=type) for type in ("playbook", "lesson"))]
        near = {
            one.id: one for one in closeness.nearest(db, self._semantic, requests.gist(task, _READ_LENGTH), reaches)
        }
        kind, at = requests.kind_of(task), now()
        procedures = library.listed(db, reach) if kind in requests.PROCEDURES else []
        ids = list({*near, *(one.id for one in procedures if one.kind == kind)} - truth.superseded(db, list(near), at))
        playbooks, gone = {one.id: one for one in library.several(db, ids)}, staleness.gone(db, ids)
        shares = {reason: boost(db, ids, at) for reason, boost in self._boosts.items()}
        found = []
        for record in observations.several(db, ids):
            close, playbook = near.get(record.id, Closeness(record.id, None, 0, 0)), playbooks.get(record.id)
            plain = _of_playbook(playbook, kind, close) if record.kind == "playbook" else _score(close)
            own = {reason: by_id.get(record.id, 0.0) for reason, by_id in shares.items()}
            score = ranking.boosted(ranking.Ranked(record.id, {"fit": plain}), own).score()
            # What has misled may fall silent, but no past success makes a weak match strong.
            is_strong = min(plain, score) >= _STRONG[record.kind] and (
                close.shared_terms >= _LEAST_TERMS[record.kind] or bool(playbook and not playbook.anchor)
            )
            if plain >= _RELATED[record.kind]:
                found.append(Fit(record, score, is_strong, gone.get(record.id, []), playbook))
        found.sort(key=lambda fit: (-fit.score, -fit.record.id))
        best = next((fit for fit in found if fit.playbook), None)
        return [fit for fit in found if not fit.playbook or fit is best]


def _score(close: Closeness) -> float:
    return _WORDS_ALONE * close.share if close.cosine is None else close.cosine + _WORDS_WORTH * close.share


def _of_playbook(playbook: Playbook | None, kind: str, close: Closeness) -> float:
    if not playbook or playbook.confidence < _SURE_ENOUGH:
        return 0.0
    if not playbook.anchor:  # Then the kind of task is all that it is about.
        return max(_score(close), _STRONG["playbook"]) if playbook.kind == kind else 0.0
    return _score(close) if playbook.kind == (kind or "implement") or playbook.kind == "implement" else 0.0
