"""A digest's details: found by search, bounded, and never said unasked."""

from cortex_client import protocol as p
from tests.transcripts import IMPORT_ERROR

LINT = "src/money.py:3:1: E731 Do not assign a lambda expression"


def digest_of(shop, past):
    shop.learn(past)
    (hit,) = shop.call(p.Search("invoices", type="digest", in_full=True)).hits
    return hit.observation.content


def works(past):
    past.add("user", "Make the invoices round half-even").fails("ruff check", f"{past.cwd}/{LINT}")
    past.edits("src/money.py", "round(x)", "roundHalfEven(x, MINOR_UNITS)").passes("sed -i s/a/b/ src/tax.py")
    return past.passes("python -m pytest | tail", IMPORT_ERROR).add("assistant", "Rounding is changed.")


def test_a_session_is_found_by_its_errors_commands_files_and_names(shop):
    assert digest_of(shop, past := works(shop.session())).splitlines()[3:] == [
        f"Met: {LINT}",
        "Met: ModuleNotFoundError: No module named 'ledger'",
        "Ran: ruff check, pytest",
        "Wrote: src/tax.py",
        "Named: roundHalfEven, MINOR_UNITS",
    ]
    for query in ("E731", "No module named 'ledger'", "ruff", "src/tax.py", "round_half_even", "MINOR_UNITS"):
        assert [hit.observation.session_id for hit in shop.call(p.Search(query, in_full=True)).hits] == [past.id]


def test_details_are_not_said_unasked(shop):
    shop.learn(works(shop.session()))
    asked = shop.call(p.GetIntelligence("Make the invoices round half-even")).text
    for said in (shop.agent().starts(), asked):
        assert "Make the invoices round half-even" in said
        assert not [word for word in ("E731", "MINOR_UNITS") if word in said]
    assert "E731" not in str(shop.call(p.GetContext()))


def test_nothing_is_taken_from_cortex_or_from_what_did_not_happen(shop):
    past = shop.session().add("user", "Make the invoices round half-even")
    past.fails("cortexctl why old_name | head", IMPORT_ERROR).refused("make drop_tables")
    past.tool("mcp__cortex__mem_search", {"query": "x"}, IMPORT_ERROR, failed=True)
    past.tool("Edit", {"file_path": "a.py", "old_string": "a", "new_string": "new_name"}, "no such_text", failed=True)
    past.fails("grep absent_name a.py", "")
    assert digest_of(shop, past).splitlines()[1:] == ["Ended without an answer."]


def test_a_long_session_keeps_what_it_used_most_in_bounded_room(shop):
    past = shop.session().add("user", "Make the invoices round half-even")
    for number in range(60):
        past.fails(f"make part{number}", f"ValueError: part {number} is {'very ' * 80}wrong")
        past.edits(f"src/{'deep/' * 5}part{number}.py", "", " ".join(f"name_{number}_{n}" for n in range(20)))
        past.edits("src/all.py", "", "main_subject" * (number > 55))
    content = digest_of(shop, past)
    assert "\nNamed: main_subject, " in content
    assert 4000 < len(content) < 6000


def test_a_forgotten_text_leaves_no_piece_among_the_names(box, session):
    past = session().add("user", "Make the invoices round half-even")
    box.ctl("ingest", past.edits("a.py", "", "keep_this = 'zebraQuokka/7+other'").path)
    assert box.files_with("Named: keep_this, zebraQuokka")
    box.ctl("forget", "text", "--yes", stdin="zebraQuokka/7+other")
    assert (box.files_with("uokka"), len(box.ctl("search", "keep_this"))) == ([], 1)
