from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cortexd.search.periods import named

WEDNESDAY = datetime(2026, 3, 11, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "start", "days"),
    [
        *((day, "2025-05-03", 1) for day in ("on 3 May 2025?", "May 3, 2025", "the 3rd of may, 2025", "(2025-05-03)")),
        *((month, "2025-09-01", 30) for month in ("September 2025", "in Sept. 2025", "SEP, 2025", "2025-09")),
        ("what broke in February", "2026-02-01", 28),
        ("on 29 February", "2024-02-29", 1),
        ("you may ask what broke on 4 June", "2026-06-04", 1),
        ("during 2024", "2024-01-01", 366),
        ("Yesterday", "2026-03-10", 1),
        ("today's build", "2026-03-11", 1),
        ("last week", "2026-03-02", 7),
        ("this month", "2026-03-01", 31),
        ("last year", "2025-01-01", 365),
        ("3 days ago", "2026-03-08", 1),
        ("two months ago", "2026-01-01", 31),
        ("on Monday", "2026-03-09", 1),
        ("last Wednesday", "2026-03-04", 1),
    ],
)
def test_a_period_as_people_name_it(text, start, days):
    period = named(text, WEDNESDAY)
    assert (str(period.start), period.end - period.start) == (f"{start} 00:00:00+00:00", timedelta(days))


@pytest.mark.parametrize(
    "text",
    [
        "it may fail",
        "step 2 may fail",
        "ask Jan",
        "port 2024",
        "db/2025-05-03-users.sql",
        "model-2025-05-03",
        "2025-05-03 12:00:01 ERROR",
        "2025-05-03T12:00:01Z",
        "May 3 12:00:01 host sshd",
        "date.today()",
        "31 June 2025",
        "2025-00-00",
    ],
)
def test_what_only_looks_like_a_date(text):
    assert named(text, WEDNESDAY) is None


def test_a_day_is_that_of_the_users_zone():
    assert named("today", WEDNESDAY.astimezone(timezone(timedelta(hours=10)))).start == WEDNESDAY - timedelta(hours=1)


@given(st.lists(st.sampled_from(["in", "on", "last", "May", "feb", "0", "31", "99", "2025", "years", "ago", "-"])))
@example(["in", "apr\u0130l", "3", "\u017fep", "on", "fr\u0131day"])
def test_no_text_is_an_error(words):
    period = named(" ".join(words), WEDNESDAY)
    assert period is None or period.start < period.end
