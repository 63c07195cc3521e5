"""Times in milliseconds, and the measures that every system is given alike."""

import math
import statistics
import time


def timed(action, *arguments, **options):
    """How long it took, and what it gave."""
    start = time.perf_counter()
    result = action(*arguments, **options)
    return 1000 * (time.perf_counter() - start), result


def spread(times):
    p95 = sorted(times)[math.ceil(0.95 * len(times)) - 1]
    return {"p50": round(statistics.median(times), 2), "p95": round(p95, 2)}


def searches(search, questions):
    """`search` gives the text of its first ten hits."""
    times, texts = zip(*(timed(search, query) for query, _ in questions), strict=True)
    found = statistics.mean(title in text for (_, title), text in zip(questions, texts, strict=True))
    return {"search": spread(times), "found": round(found, 2)}


def saves(save, notes):
    return {"save": spread([timed(save, note)[0] for note in notes])}
