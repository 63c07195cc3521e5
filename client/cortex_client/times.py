"""Dates as people and programs spell them. A spelling that could mean two days is refused, never guessed."""

from datetime import UTC, datetime, time, tzinfo

from cortex_client.errors import CortexError

_LONGEST = 64
_FORMS = "such as 2026-01-31, 2026-01-31 09:30 or 31 January 2026"


def parse(name: str, text: str, zone: tzinfo | None = UTC, bare_date: time = time.min) -> datetime:
    """The moment in UTC. `zone` (None for local time) stands in for a missing zone, and `bare_date` for a time."""
    text = text.strip()
    try:
        moment = _iso(text) or _spelt(text)
        if moment.time() == time.min and not _has_time(text):
            moment = datetime.combine(moment, bare_date, moment.tzinfo)
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        cause = "which could be two days; write it as 2026-01-31" if isinstance(error, _Ambiguous) else None
        raise CortexError(f"{name} is {text[:_LONGEST]!r}, {cause or f'and not a date {_FORMS}'}", "invalid") from None


def as_of(text: str, zone: tzinfo | None = UTC) -> datetime:
    """A day alone means its end, so that what was saved on that day counts."""
    return parse("as_of", text, zone, time.max)


class _Ambiguous(ValueError):
    pass


def _has_time(text: str) -> bool:
    return ":" in text or text.lower().endswith(("am", "pm")) or "T00" in text.upper()


def _iso(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text.upper())
    except ValueError:
        return None


def _spelt(text: str) -> datetime:
    from dateutil import parser

    if len(text) > _LONGEST:
        raise ValueError
    year_first = text[:4].isdigit()
    # The parser fills what is missing from a default, so two defaults show whether the day was given in full.
    month_first, again, day_first = (
        parser.parse(text, default=default, dayfirst=by_day, tzinfos=_offset)
        for default, by_day in ((_day(2000), False), (_day(2004, 3, 3), False), (_day(2000), not year_first))
    )
    if month_first != again or str(month_first.year) not in text:
        raise ValueError
    if month_first != day_first:
        raise _Ambiguous
    return month_first


def _day(year: int, month: int = 1, day: int = 1) -> datetime:
    return datetime(year, month, day)  # noqa: DTZ001 (the zone is added last)


def _offset(name: str | None, offset: int | None) -> int | None:
    """A name such as CST stands for several zones."""
    if name and offset is None:
        raise ValueError
    return offset
