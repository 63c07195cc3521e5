"""The loop with the real clients, wired by setup alone. The model is a script, so this shows what it is told."""

import os
import pty
import re
import subprocess

import pytest

from cortex_client import launch
from cortex_client.protocol import ListLessons
from tests.full.agents import AGENTS, ClaudeCode, Codex, in_some_session
from tests.full.isolation import isolated
from tests.full.programs import program
from tests.sandbox import eventually

pytestmark = pytest.mark.timeout(600)

FAILS, PASSES = "python -m pytest", "PYTHONPATH=src python -m pytest"
ERROR, FIX = "No module named 'ledger'", "PYTHONPATH=src"


@pytest.fixture(params=AGENTS, ids=lambda agent: agent.name)
def agent(request, machine):
    return request.param(machine)


def connect(box):
    box.run("cortexctl", "setup", "--yes", "--no-service")


def recover(agent, **variables):
    session = agent.session("Run the tests", FAILS, PASSES, **variables)
    assert ERROR in session.after[0]
    assert "1 passed" in session.after[1]
    assert FIX not in session.first + session.after[0]


def has_learnt(box):
    client = box.client()
    (lesson,) = eventually(lambda: client.call(ListLessons()), 60)
    assert (lesson.trigger, lesson.status) == (FAILS, "verified")


def is_told_the_lesson(agent):
    def check():
        session = agent.session("Are the totals right?", f"{FAILS} -q")
        assert f"Run `{PASSES}` instead." in session.first
        assert ERROR in session.after[0]
        assert re.search(f"Cortex expects .* to fail .*{FIX}", session.after[0])
        assert re.search(f"As Cortex expected .*{FIX}", session.after[0])
        return session

    return in_some_session(check)


def is_told_nothing(agent):
    session = agent.session("Are the totals right?", f"{FAILS} -q")
    assert ERROR in session.after[0]
    assert FIX not in session.whole
    assert not session.names_cortex()


def at_terminal(box, *command):
    near, far = pty.openpty()
    subprocess.run(command, stdin=far, env=box.env, cwd=box.folder, check=True)
    os.close(near), os.close(far)


def test_a_client_has_no_network_but_loopback():
    with isolated([program("ip", "iproute2"), "-brief", "link", "show", "up"]) as (process, _):
        assert [line.split()[0] for line in process.stdout] == ["lo"]


def test_a_recovery_is_told_to_the_next_session_until_cortex_is_removed(machine, agent):
    connect(machine)
    recover(agent)
    has_learnt(machine)
    assert is_told_the_lesson(agent).names_cortex()
    assert machine.run("git", "status", "--porcelain").stdout == ""
    machine.run("cortexctl", "setup", "--remove", "--yes")
    is_told_nothing(agent)
    assert machine.run("git", "status", "--porcelain").stdout == ""
    assert not launch.is_locked(str(machine.store))


def test_setup_learns_from_a_session_that_came_before_it(machine, agent):
    recover(agent)
    is_told_nothing(agent)
    connect(machine)
    is_told_the_lesson(agent)


@pytest.mark.parametrize(("learner", "told"), [(ClaudeCode, Codex), (Codex, ClaudeCode)])
def test_one_agent_learns_and_the_other_is_told(machine, learner, told):
    connect(machine)
    machine.run("cortexctl", "stop")  # As after a reboot: the agent's hook or shim has to start it.
    recover(learner(machine))
    assert launch.is_locked(str(machine.store))
    has_learnt(machine)
    is_told_the_lesson(told(machine))


def test_an_approved_rule_stops_a_command_once(machine, agent):
    connect(machine)
    at_terminal(machine, "cortexctl", "lessons", "add", "Do sums in Python.", "--trigger", "expr")

    def check():
        session = agent.session("Work out the total", "expr 40000 + 321", "expr 40000 + 321")
        assert "Do sums in Python." in session.after[0]
        assert ["40321" in result for result in session.after] == [False, True]

    in_some_session(check)


def test_what_is_saved_in_one_session_is_found_in_the_next(machine, agent):
    connect(machine)
    save = agent.tool("mem_save", title="Invoices round half-even", content="The auditors ask for it.")
    search = agent.tool("mem_search", query="how do we round invoices?")
    agent.gets(save, "Memory saved")
    agent.gets(search, "The auditors ask for it.")
    (note,) = machine.ctl("search", "auditors", "--type", "manual")
    assert (note["title"], note["project"]) == ("Invoices round half-even", "ledger")


def test_a_session_with_cortex_off_is_not_learnt_from_nor_told_anything(machine, agent):
    connect(machine)
    machine.run("cortexctl", "stop")
    recover(agent, CORTEX_OFF="1")
    for command in ("stop", "wait"):
        machine.run("cortexctl", command)
    assert machine.ctl("stats").items() >= {"sessions": 0, "prompts": 0}.items()
    assert machine.ctl("lessons", "--all") == []

    recover(agent)
    has_learnt(machine)
    save = agent.tool("mem_save", title="Invoices round half-even", content="The auditors ask for it.")
    session = agent.session("Are the totals right?", f"{FAILS} -q", save, CORTEX_OFF="1")
    assert ERROR in session.after[0]
    assert FIX not in session.whole
    assert "mem_search" not in session.whole
    assert machine.ctl("stats")["observations"] == 0
    is_told_the_lesson(agent)
    agent.gets(save, "Memory saved")
