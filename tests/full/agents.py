"""The real clients, run headless against the scripted model. Nothing here connects them to Cortex."""

import itertools
import json
import os
from collections import Counter

from tests.full import apis, model, programs
from tests.full.isolation import ADDRESS, isolated
from tests.full.model import Call
from tests.sandbox import ROOT

_KEY = "not-a-key"
_SESSIONS = 5


class Session:
    """What the model was sent, as text. `after[n]` is what was new in the request that followed call n."""

    def __init__(self, requests):
        texts = [Counter(_strings(request)) for request in requests]
        self.first, self.whole = "\n".join(texts[0]), "\n".join(text for request in texts for text in request)
        self.after = ["\n".join(now - before) for before, now in itertools.pairwise(texts)]

    def names_cortex(self):
        """Other than as part of the checkout's path."""
        return "cortex" in self.whole.replace(str(ROOT), "").lower()


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)


def in_some_session(check):
    """On a busy machine a hook may rightly give up, or Codex start without its tools. So a check gets a few tries."""
    for _ in range(_SESSIONS - 1):
        try:
            return check()
        except AssertionError as error:
            print(f"Trying another session after: {error}")
    return check()


class Agent:
    """A client gives its `api`, `env` and `command(prompt)`, and its calls for `shell(line)` and `tool(name)`."""

    def __init__(self, box):
        self.box = box

    def session(self, prompt, *calls, **variables):
        """The model makes these calls in turn, whatever it is told. A string is a shell command."""
        script = [self.shell(call) if isinstance(call, str) else call for call in calls]
        (scratch := self.box.home / "tmp").mkdir(exist_ok=True)
        env = {name: value for name, value in self.box.env.items() if not name.lower().endswith("_proxy")}
        env |= {"TMPDIR": str(scratch), "SHELL": "/bin/bash"} | self.env | variables
        with (
            isolated(self.command(prompt), env=env, cwd=self.box.folder) as (process, listener),
            model.serving(listener, self.api, script) as requests,
        ):
            output, _ = process.communicate()
        assert (process.returncode, len(requests)) == (0, len(script) + 1), output
        return Session(requests)

    def gets(self, call, answer):
        def check():
            assert answer in self.session("Use your memory", call).after[0]

        in_some_session(check)


class ClaudeCode(Agent):
    name, program = "claude-code", "claude"
    api = staticmethod(apis.anthropic_messages)

    @property
    def env(self):
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
        return {"ANTHROPIC_BASE_URL": ADDRESS, "ANTHROPIC_API_KEY": _KEY} | quiet

    def command(self, prompt):
        allowed = ["--permission-mode", "manual", "--allowedTools", "Bash,mcp__cortex"]
        return [programs.client(self.program), "-p", prompt, *allowed]

    def shell(self, line):
        return Call("Bash", {"command": line})

    def tool(self, name, **arguments):
        return Call(f"mcp__cortex__{name}", arguments)


class Codex(Agent):
    """With its default model, whose every call is a script."""

    name, program = "codex", "codex"
    api = staticmethod(apis.openai_responses)

    @property
    def env(self):
        return {"SCRIPTED_KEY": _KEY}

    def command(self, prompt):
        # As options, so that config.toml has only what setup wrote.
        provider = f'{{name="scripted", base_url="{ADDRESS}/v1", env_key="SCRIPTED_KEY", wire_api="responses"}}'
        settings = ["model_provider=scripted", f"model_providers.scripted={provider}", "analytics.enabled=false"]
        # A user trusts the hooks with /hooks. This flag is the documented way for automation.
        flags = ["--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"]
        return [programs.client(self.program), "exec", *flags, *(f"--config={one}" for one in settings), prompt]

    def shell(self, line):
        arguments = {"cmd": line, "yield_time_ms": 30_000}
        return Call("exec", f"text((await tools.exec_command({json.dumps(arguments)})).output);")

    def tool(self, name, **arguments):
        return Call("exec", f"text(await tools.mcp__cortex__{name}({json.dumps(arguments)}));")


AGENTS = [ClaudeCode, Codex]


def install(box):
    """Puts the clients on the sandbox's PATH, where setup looks for them, and that PATH into login shells."""
    for agent in AGENTS:
        programs.client(agent.program)
    node = os.path.dirname(programs.program("node", "nodejs"))
    box.env["PATH"] += f":{programs.CLIENTS}:{node}"
    (box.home / ".bash_profile").write_text(f"PATH='{box.env['PATH']}'\n")
