"""What is said before a command, and when it is stopped."""

import pytest

from cortex_client import protocol as p
from tests.project import Project
from tests.transcripts import IMPORT_ERROR

NO_DISPLAY = "Error: cannot open display"
ASSERTION = "E   AssertionError: assert 'a-' == 'a'\n1 failed in 0.1s"
SCRIPT = "cat > probe.py <<'EOF'\nimport {}\nEOF"


def needs_headless(shop):
    return shop.session().fails("make e2e", NO_DISPLAY).passes("HEADLESS=1 make e2e")


def test_a_lesson_arrives_at_its_command_without_a_search_and_only_informs(shop):
    shop.learn(needs_headless(shop))
    agent = shop.agent()
    assert "HEADLESS=1" in agent.starts()
    for line in ("make e2e", "git pull && make e2e 2>&1 | tail -5"):
        assert agent.tries(line).startswith("Cortex expects `make e2e` to fail")
    assert agent.fails("make e2e", NO_DISPLAY).endswith("Run `HEADLESS=1 make e2e` instead.")
    quiet = ["HEADLESS=1 make e2e", "export HEADLESS=1; make e2e", "make lint", "echo make e2e", "cd web && make e2e"]
    assert [agent.tries(line) for line in quiet] == [""] * len(quiet)


@pytest.mark.parametrize("line", ["make e2e && (", "make e2e '", "make e2e <<", "", "make e2e " + "x" * 40_000])
def test_a_line_that_cannot_be_read_gets_silence(shop, line):
    shop.learn(needs_headless(shop))
    assert shop.agent().tries(line) == ""


@pytest.mark.parametrize(
    ("failed", "error", "alike", "fact", "unlike"),
    [
        ("yq .a x.yml", "zsh:1: command not found: yq", "cat b | yq .b", "not installed", "which yq || yq"),
        ("gh pr diff 8 --stat", "unknown flag: --stat", "gh pr diff --stat 9", "`--stat` is not", "git diff --stat"),
        ("grep -oP a b", "grep: invalid option -- P", "grep -P c d", "`-P` is not", "grep -oE a b"),
        ("python3 -m tox", "python3: No module named tox", "python3 -m tox -q", "`tox`", ".venv/bin/python -m tox"),
        ("rg a --glob=*.go", "zsh: no matches found: --glob=*.go", "rg b --glob=*.py", "quotes", "rg a --glob='*.go'"),
        ("rg a pkg", "rg: pkg: No such file or directory", "sed -n 1p pkg", "does not exist", "ls pkg"),
        ("gh api a/1/b", "gh: Not Found (HTTP 404)", "gh api a/22/b", "404", "gh api a/b/1"),
    ],
)
def test_an_error_of_set_up_is_held_against_the_part_that_it_blames(shop, failed, error, alike, fact, unlike):
    assert shop.learn(shop.session().fails(failed, error)) == []
    assert fact in shop.agent().tries(alike)
    assert shop.agent().tries(unlike) == ""
    shop.learn(shop.session().passes(alike, "fine"))
    assert shop.agent().tries(alike) == ""


def test_a_whole_command_is_given_only_for_the_one_that_it_replaced(shop):
    error = "Error: PROFILE is not set"
    for stage in ("live", "trial"):
        shop.learn(shop.session().fails(f"./deploy.sh {stage}", error).passes(f"PROFILE=a ./deploy.sh {stage}"))
    assert shop.agent().fails("./deploy.sh live", error).count("`PROFILE=a ./deploy.sh live`") == 1
    for line in ("./deploy.sh trial", "./deploy.sh demo"):
        told = (agent := shop.agent()).tries(line) + agent.fails(line, error)
        assert ("Run it with `PROFILE=a ./deploy.sh`" in told, "PROFILE=a ./deploy.sh live" in told) == (True, False)


def test_what_is_missing_is_not_missed_elsewhere_or_once_it_is_there(shop):
    past = shop.session().fails("npm run dev", 'npm error Missing script: "dev"').fails("yq .", "sh: yq: not found")
    shop.learn(past.fails("gh api repos/a/pulls/999", "gh: Not Found (HTTP 404)"))
    lines = ("npm run dev", "yq .", "cd web && npm run dev", "gh api repos/a/pulls/12")
    assert [bool(shop.agent().tries(line)) for line in lines] == [True, True, False, False]
    (shop.folder / "package.json").write_text("{}")
    shop.learn(shop.session().passes("brew install yq"))
    assert not any(map(shop.agent().tries, lines))


def test_that_a_check_has_failed_before_is_no_reason_to_warn(shop):
    shop.learn(*(shop.session().fails("pytest", ASSERTION).fails("npm ci", "npm error code ETIMEDOUT") for _ in "abc"))
    agent = shop.agent()
    agent.fails("pytest", ASSERTION)
    assert (agent.tries("pytest"), agent.tries("npm ci")) == ("", "")


def test_the_order_of_reading_does_not_matter(shop):
    failed = shop.session().fails("jless a", "sh: 1: jless: not found")
    shop.learn(shop.session().passes("jless b"), failed)
    assert shop.agent().tries("jless c") == ""


def test_a_failure_behind_a_pipe_counts_against_it_and_never_for_it(shop):
    shop.learn(shop.session().passes("cat -Z a | head", "cat: illegal option -- Z\nusage: cat [-b]"))
    shop.learn(shop.session().passes("cat -Z b | head", "cat: illegal option -- Z"))
    assert "in 2 sessions" in shop.agent().tries("cat -Z c")


def test_a_script_written_in_the_session_is_checked_for_modules_known_to_be_missing(shop):
    shop.learn(shop.session().passes(SCRIPT.format("ledger")).fails("python probe.py", IMPORT_ERROR))
    agent = shop.agent()
    assert agent.tries(f"{SCRIPT.format('json')}\npython probe.py") == ""
    agent.passes(SCRIPT.format("ledger"))
    assert "`ledger` cannot be found" in agent.tries("python probe.py")
    assert agent.tries("mkdir ledger && python probe.py") == ""


def test_what_may_have_put_it_right_silences_the_guard(shop):
    shop.learn(shop.session().fails("tox", "sh: 1: tox: not found").fails("rg a pkg", "rg: pkg: No such file"))
    agent = shop.agent()
    agent.passes("pip install numpy")
    assert [bool(agent.tries(line)) for line in ("tox", "pip install tox && tox", "rg b pkg")] == [True, False, True]
    agent.passes("pip install -r requirements.txt")
    (shop.folder / "pkg").mkdir()
    assert (agent.tries("tox"), agent.tries("rg b pkg")) == ("", "")


def test_the_running_session_is_learnt_from_by_hooks_alone(shop):
    agent, missing = shop.agent(), "bash: line 1: go: command not found"
    assert agent.fails("go vet ./...", missing) == ""
    assert "`go` is not installed" in agent.tries("go test ./...")
    assert shop.agent().tries("go test ./...") == ""
    agent.passes("mise exec -- go vet ./...")
    assert agent.tries("go test ./...").endswith("Run it with `mise exec -- go`.")
    assert "mise exec" in agent.fails("go build", missing)
    agent.passes("go version")
    assert agent.tries("go test ./...") == ""


def test_an_unchanged_retry_is_warned_of_unless_the_transcript_shows_an_edit(shop):
    live = shop.session().add("user", "Run the tests")
    agent = shop.agent(session_id=live.id, transcript_path=live.path)
    agent.fails("pytest", IMPORT_ERROR)
    assert "`ledger` cannot be found" in agent.tries("pytest")
    live.writes("conftest.py", "import sys")
    assert agent.tries("pytest") == ""


def test_a_second_cd_to_the_same_folder_is_explained(shop):
    agent, error = shop.agent(), "(eval):cd:1: no such file or directory: web"
    assert agent.fails("cd web && ls", error) == ""
    agent.passes("cd web && ls")
    assert "keeps its folder" in agent.fails("cd web && npm test", error)


def test_an_approved_lesson_stops_its_command_once_in_each_thread(shop):
    (lesson,) = shop.learn(needs_headless(shop))
    shop.call_at_terminal(p.ApproveLesson(lesson.id))
    agent = shop.agent(session_id="main")
    stop = agent.tries("make e2e")
    assert (stop[:4], "HEADLESS=1 make e2e" in stop, "run it again" in stop) == ("STOP", True, True)
    assert agent.tries("make e2e").startswith("Cortex expects")
    assert shop.agent(session_id="main", agent_id="helper").tries("make e2e").startswith("STOP")
    assert shop.agent().tries("HEADLESS=1 make e2e") == ""


def test_a_warning_that_is_ignored_counts_as_told_and_no_more(shop):
    (lesson,) = shop.learn(needs_headless(shop))
    agent = shop.agent()
    agent.starts(), agent.tries("make e2e"), agent.fails("make e2e", NO_DISPLAY), agent.tries("make e2e")
    shown = shop.call(p.GetLesson(lesson.id))
    assert (shown.told, shown.sessions) == ({"briefed": 1, "warned": 1, "answered": 1}, 1)


def test_by_default_a_proven_lesson_only_asks_to_stop(shop):
    shop.learn(needs_headless(shop), needs_headless(shop))
    assert shop.approvals() == []
    shop.learn(shop.session().fails("make e2e", NO_DISPLAY))
    assert shop.agent().tries("make e2e").startswith("Cortex expects")
    (asked,) = shop.approvals()
    shop.call_at_terminal(p.Decide(asked.id, "approve"))
    assert shop.agent().tries("make e2e").startswith("STOP")


def test_the_settings_decide_what_stops_and_a_restart_brings_no_second_stop(box):
    box.env["CORTEX_GUARD_STOP"] = "proven"
    shop = Project(box)
    shop.call_at_terminal(p.AddLesson("Leave releases to CI.", "helm uninstall"))
    shop.learn(
        needs_headless(shop), needs_headless(shop), *(shop.session().fails("yq", "sh: yq: not found") for _ in "abc")
    )
    assert "STOP" not in shop.agent().tries("make e2e") + shop.agent().tries("yq")
    shop.learn(needs_headless(shop))
    agent = shop.agent()
    assert agent.tries("make e2e").startswith("STOP")
    box.run("cortexctl", "stop")
    assert agent.tries("make e2e").startswith("Cortex expects")
    box.run("cortexctl", "stop")
    box.env |= {"CORTEX_GUARD_STOP": "never"}
    assert shop.agent().tries("helm uninstall web").startswith("The user has a rule")
    box.run("cortexctl", "stop")
    box.env |= {"CORTEX_GUARD_WARN": "false"}
    assert shop.agent().tries("make e2e") == ""


def test_the_brief_has_first_what_prevents_most_for_its_length(shop):
    rare = shop.session().fails("make docs", "Error: THEME is not set").passes("THEME=dark make docs")
    wordy = f"TOKENS_FILE=fixtures/{'long/' * 30} make seed"
    often = [needs_headless(shop).fails("make seed", "Error: no seed file").passes(wordy) for _ in "abc"]
    shop.learn(rare, *often, *(shop.session().fails("yq .", "sh: yq: not found") for _ in "ab"))
    brief = shop.agent().starts()
    places = [brief.index(word) for word in ("HEADLESS", "`yq .` keeps failing", "TOKENS_FILE", "THEME=dark")]
    assert places == sorted(places)


def test_a_lesson_that_is_not_needed_leaves_the_brief_but_one_that_is_heeded_stays(shop):
    shop.learn(needs_headless(shop).fails("make docs", "Error: THEME is not set").passes("THEME=dark make docs"))
    later = [shop.session().passes("HEADLESS=1 make e2e") for _ in range(45)]
    shop.call(p.Ingest([str(one.path) for one in later]))
    agent = shop.agent()
    assert ("HEADLESS" in (brief := agent.starts()), "THEME" in brief) == (True, False)
    assert "THEME=dark" in agent.tries("make docs")
