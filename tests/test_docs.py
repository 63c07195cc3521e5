"""The manual is held to the product."""

import re
import shlex
import sys

import click
import pytest
import yaml
from msgspec.structs import fields

from cortex_client import protocol
from cortex_client.cli.main import cli
from cortexd.api.http import classic
from cortexd.core import configuration, settings
from tests.sandbox import DATA, ROOT

pytestmark = pytest.mark.installed

REFERENCE = (ROOT / "docs/reference.md").read_text()


def block(text, language):
    return re.search(rf"```{language}\n(.*?)```", text, re.S)[1]


COMMANDS = cli.commands | {
    f"{name} {sub}": command
    for name, group in cli.commands.items()
    for sub, command in getattr(group, "commands", {}).items()
}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_its_options_listed_and_an_example(name):
    command = COMMANDS[name]
    (listed,) = re.findall(rf"^\| `{name}(?:`| [^a-z]| up).*?(?<!\\)\|(.*?)\|", REFERENCE, re.M)
    assert re.findall(r"--[\w-]+", listed) == [p.opts[0] for p in command.params if isinstance(p, click.Option)]
    assert f"cortexctl {name}" in command.epilog


def test_each_tool_has_its_arguments_listed():
    listed = {
        tool: names.strip() for tool, names in re.findall(r"^\| `((?:mem|cortex)_\w+)` \|(.*?)\|", REFERENCE, re.M)
    }
    assert listed == {
        kind.tool: ", ".join(
            field.encode_name + r"\*" * field.required for field in fields(kind) if field.name not in kind.not_in_tool
        )
        for kind in protocol.Request.__subclasses__()
        if kind.tool
    }


def test_each_route_is_listed():
    page = (ROOT / "docs/http.md").read_text()
    lines = [line for kind in protocol.Request.__subclasses__() for line in kind.routes]
    assert set(re.findall(r"`([A-Z]+ /\S+)`", page)) == {*lines, *(route.line for route in classic.ROUTES)}


def test_the_sample_settings_are_all_the_defaults():
    sample = yaml.safe_load((ROOT / "conf/cortex.yaml").read_text())
    assert {f"{section}.{key}" for section in sample for key in sample[section]} == set(configuration.TYPES)
    assert configuration.load(ROOT / "conf", {}) == settings.Settings()


@pytest.mark.slow
def test_the_readmes_session_prints_what_it_shows(box):
    box.run("cp", "-r", DATA / "claude-code", box.home / ".claude")
    box.run("cp", "-r", DATA / "engram/classic", box.home / ".engram")
    for example in block((ROOT / "README.md").read_text(), "console").split("$ ")[1:]:
        command, *shown = example.splitlines()
        printed = box.run(*shlex.split(command)).stdout.splitlines()
        assert set(shown) <= set(printed)


def test_the_python_example_runs(box):
    printed = box.run(sys.executable, "-c", block(REFERENCE, "python")).stdout
    assert printed == "1 Staging uses port 6100\nnot_found Observation #1001 not found\n"


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / file if file else page).read_text(), re.M)
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
        ]
