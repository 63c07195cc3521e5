from hypothesis import given
from hypothesis import strategies as st

from cortex_client.protocol import ListEdges, Relate, Save, Search, Update
from cortexd.memory import clashes
from cortexd.memory.claims import Statement

CLASHING = [
    ("We use yarn", "we moved to pnpm"),
    ("We use yarn", "We use pnpm"),
    ("Staging uses port 6100", "Staging uses port 6200"),
    ("Keep raw readings for 18 months", "Keep raw readings for five years"),
    ("Mock the clock in unit tests", "Never mock the clock in unit tests"),
    ("Reports are built with Jasper", "Replaced Jasper with plain HTML"),
    ("Release day is Tuesday", "Release day is Friday"),
    ("The default branch is master", "The default branch is main"),
    ("Invoices round half-even", "Invoices round half-up"),
    ("Raised MAX_UPLOADS to 40", "Lowered MAX_UPLOADS from 40 to 25 after the outage"),
]
COMPATIBLE = [
    ("The web app uses Node 22", "The worker uses Node 20"),
    ("We use yarn", "We use pytest"),
    ("Use Redis for rate limits", "Use Redis for the leaderboard"),
    ("Fixed issue 12 in the login form", "Fixed issue 13 in the login form"),
    ("Access tokens expire after 10 minutes", "Refresh tokens expire after 30 days"),
    ("Staging uses port 6100", "Staging uses port 6100 for the API"),
    ("CI runs ruff", "CI runs mypy"),
    ("Passwords are hashed", "Passwords are salted"),
    ("The backend uses Postgres", "The backend uses Redis"),
    ("Tests use SQLite for the database", "Production uses Postgres for the database"),
    ("Never use yarn", "We use pnpm"),
    ("Moved from yarn to pnpm", "We use pnpm instead of yarn"),
]


def test_a_likely_contradiction_is_flagged_and_both_notes_stay(cortex):
    flagged = []
    for number, pair in enumerate(CLASHING + COMPATIBLE):
        old, new = (cortex.call(Save(text, text, project=str(number))) for text in pair)
        flagged += [pair for other in new.conflicts if other.id == old.id]
        assert {hit.id for hit in cortex.call(Search(pair[0], project=str(number))).hits} >= {old.id}
    assert flagged == CLASHING


def test_a_flag_shows_until_it_is_answered_and_does_not_come_back(box, cortex, mcp):
    box.ctl("save", "Port", "Staging uses port 6100")
    assert "cortexctl relate 2 supersedes 1" in box.run("cortexctl", "save", "Port", "Staging uses port 6200").stderr
    assert mcp.call("mem_search", query="port").count("may conflict with") == 2
    assert "#2 and #1" in mcp.call("mem_doctor", check="conflicts")
    cortex.call(Relate(1, 2, "relates_to"))
    cortex.call(Update(2, title="The port"))
    assert "conflict" not in mcp.call("mem_search", query="port")


def test_a_flag_goes_when_an_edit_removes_its_cause(cortex):
    for port in (6100, 6200):
        cortex.call(Save("Port", f"Staging uses port {port}"))
    assert (len(cortex.call(ListEdges())), cortex.call(Update(1, content="Staging uses port 6200")).standing) == (1, [])


def test_other_projects_are_not_compared(cortex):
    cortex.call(Save("Port", "Staging uses port 6100", project="shop"))
    assert cortex.call(Save("Port", "Staging uses port 6200")).conflicts == []


WORDS = "we use not yarn pnpm is 5 days from to moved MAX_A . instead of"
SENTENCES = st.lists(st.sampled_from(WORDS.split())).map(" ".join)


@given(SENTENCES | st.text(), SENTENCES | st.text())
def test_no_note_contradicts_itself(title, content):
    assert clashes.reason(Statement(title, content), Statement(title, content)) is None


def test_a_dispute_is_marked_wherever_notes_are_listed(box, cortex, mcp):
    cortex.call(Save("Port", "Staging uses port 6100", "decision"))
    cortex.call(Save("Other", "Something else", "decision"))
    cortex.call(Relate(2, 1, "references"))
    cortex.call(Update(2, "Port", "Staging uses port 6200"))
    for text in (box.answer("SessionStart"), mcp.call("mem_context"), mcp.call("mem_project_dna", project="ledger")):
        assert text.count("(may conflict with #") == 2


def test_a_note_on_the_same_subject_is_named_and_nothing_is_stored_about_it(cortex, mcp):
    cortex.call(Save("Sessions live in Redis", "Login sessions are held on the server, in Redis"))
    cortex.call(Save("Fonts", "Reports embed their fonts"))
    text = mcp.call("mem_save", title="Stateless login sessions", content="The server holds no login sessions at all")
    assert ("Same subject: #1 (Sessions live in Redis)" in text, cortex.call(ListEdges())) == (True, [])
    assert cortex.call(Save("Reports", "They go out weekly")).similar == []
