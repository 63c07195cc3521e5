import pytest

from cortex_client import CortexError
from cortex_client.protocol import ListSteps
from tests.transcripts import IMPORT_ERROR


def test_steps_are_listed_in_order_and_found_by_their_words(shop):
    past = shop.session().recovers().edits("money.py", "a", "roundHalfEven(x)")
    for number in range(120):
        past.passes(f"make part{number}", "the module is built")
    shop.learn(past.passes("make all", "ledger"), shop.session().fails("make", IMPORT_ERROR))

    def numbers(*asked, **options):
        return [step.number for step in shop.call(ListSteps(past.id[:12].upper(), *asked, **options))]

    assert (numbers(), numbers(start=123), numbers(start=125)) == (list(range(1, 21)), [123, 124], [])
    assert numbers("No module named 'ledger'", limit=2) == [1, 124]
    assert (numbers("ledger", start=2), numbers("half even"), numbers("part119")) == ([124], [3], [123])
    assert numbers('"; DROP TABLE step* NEAR(') == numbers("?") == []
    (step,) = shop.call(ListSteps(past.id, limit=1))
    assert (step.status, step.exit_code, step.action, step.output) == ("failed", 1, "python -m pytest", IMPORT_ERROR)
    for session, query, code in ((" ", "", "not_found"), ("%", "", "not_found"), (past.id, "a" * 20_000, "too_large")):
        with pytest.raises(CortexError) as raised:
            shop.call(ListSteps(session, query))
        assert raised.value.code == code


def test_the_command_shows_the_lines_that_match_and_nothing_once_they_are_forgotten(box, session):
    output = "\n".join([*(f"line {number}" for number in range(9)), "unknown option --quokka"])
    box.ctl("ingest", (past := session().passes("make").fails("make test", output, 2)).path)
    head, *lines = box.run("cortexctl", "steps", past.id[:8], "--quokka").stdout.strip().splitlines()
    assert (head.split("  ")[0], head.split("  ")[2:]) == ("2", ["Bash (failed, exit 2)", "make test"])
    assert lines[-2:] == ["   unknown option --quokka", "   (5 more in --json)"]
    box.ctl("forget", "session", past.id, "--yes")
    assert ("no session" in box.refusal("steps", past.id), box.files_with("quokka")) == (True, [])
