"""The BM25 formula."""

import math
from collections import Counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cortexd.search.arrays import Scores

TITLE_WEIGHT = 2
_K1, _B = 1.2, 0.6
# A young store is taken to be this large, or each of its words would seem common.
LEAST_SIZE = 100


def counted(title: str, content: str) -> Counter[str]:
    """From the columns of the keyword index."""
    return Counter([*title.split() * TITLE_WEIGHT, *content.split()])


def rarity(having: int, total: int) -> float:
    return math.log(1 + (max(total, LEAST_SIZE) - having + 0.5) / (having + 0.5))


def worth(counts: "Scores", lengths: "Scores") -> "Scores":
    """Of a term that stands so often in texts of such lengths, where 1 is usual."""
    return (_K1 + 1) * counts / (counts + _K1 * (1 - _B + _B * lengths))
