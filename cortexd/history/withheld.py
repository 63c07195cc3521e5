"""What is not kept of a step, since it teaches nothing and is where secrets of unknown form live."""

import re

from cortexd.core.redaction import MARK
from cortexd.history import commands
from cortexd.history.shell import Command

_CREDENTIAL_FILE = re.compile(
    r"(?:^|/)(?:\.env[^/]*|[^/]*\.(?:env|pem|key|tfvars)|\.(?:netrc|npmrc|pypirc|pgpass)|credentials|secrets?\.\w+)$"
)
_HANDS_OUT_SECRETS = re.compile("token|secret|credential|password|vault")
_VARIABLE = re.compile(r"""\b(\w{1,100}=)(?:"[^"\n]*"|'[^'\n]*'|[^\s"']+)""")
_LISTED_VARIABLE = re.compile(r"^([^\n=]{0,200}\w ?=).+", re.M)


def holds_credentials(path: str) -> bool:
    return bool(_CREDENTIAL_FILE.search(path))


def from_command(text: str, line: tuple[Command, ...]) -> str:
    """The command line, without the values that it writes to a credential file."""
    return _VARIABLE.sub(rf"\1{MARK}", text) if any(holds_credentials(command.writes) for command in line) else text


def from_output(text: str, line: tuple[Command, ...], passed: bool) -> str:
    if line and all(map(commands.only_looks, line)) and (passed or any(map(_lists_variables, line))):
        return ""
    if passed and any(_HANDS_OUT_SECRETS.search(" ".join((commands.program(c), *commands.task(c)))) for c in line):
        return ""
    return _LISTED_VARIABLE.sub(rf"\1{MARK}", text) if any(map(_lists_variables, line)) else text


def _lists_variables(command: Command) -> bool:
    names_them = commands.program(command) in ("env", "printenv") or any(map(holds_credentials, command.words))
    return names_them and commands.only_looks(command)
