"""Standing rules in what the user typed. A rule holds for later sessions; a request is about the work in hand."""

import re

from msgspec import Struct

from cortexd.core.text import one_line
from cortexd.history import commands, shell
from cortexd.history.model import Step
from cortexd.history.shell import Command
from cortexd.lessons import rules
from cortexd.lessons.forms import any_of

STEPS_OF_CONTEXT = 10

_LONGEST_RULE = 240
# A longer prompt is a plan, or has something pasted into it. Only an outright "from now on" counts there.
_LONGEST_PROMPT = 700
_MOST_RULES = 3
# Each group's first is what an agent reaches for by itself.
_RIVALS = (
    ("npm", "pnpm", "yarn", "bun"),
    ("pip", "uv", "poetry", "pipenv", "pdm", "conda"),
    ("docker", "podman"),
    ("grep", "rg"),
    ("make", "just", "task", "mise"),
    ("python", "python3"),
    ("mvn", "gradle"),
    ("terraform", "tofu"),
)
_NOT_TYPED = re.compile(
    r"```.*?(?:```|\Z)|^[ \t]*(?:[>$+\[\u276f]|\/\/|#|\S+:\d+:| {4}).*?$|\"[^\"\n]{25,}\"", re.S | re.M
)
_SENTENCE = re.compile(r"(?:`[^`\n]*`|[^.!?\n]|[.!?](?=\S))+[.!?]*")
_LEAD_IN = re.compile(
    r"(?:(?:no+|nope|wait|stop(?! \w+ing)|also|and|but|ok(?:ay)?|please|hmm+"
    r"|actually|btw|note|remember(?: to| that)?|hey|ugh|again|rule)\b[\s,:;!\u2013\u2014-]+|[-*] )*",
    re.I,
)
_OBJECTS = re.compile(r"\W*(?:no+|nope|wait|stop)\b", re.I)
_ONE_OFF = any_of(
    r"\?|\b(?:for now|this (?:time|once)|just (?:this|now|once)|yet|today|tonight|right now|until)\b|at the moment",
    r"\b(?:for|in|on|with) th(?:is|at) "
    r"(?:pr|pull request|task|one|commit|change|test|run|file|function|branch|case|session|step)\b",
    flags=re.I,
)
_OUTRIGHT = re.compile(r"\b(?:from now on|(?:going|moving) forward)|^in (?:the )?future\b", re.I)
_STANDING = any_of(
    r"^(?:(?:we|you) (?:should |must )?|make sure (?:to|you) )?(?:always|never)"
    r"(?! (?:mind|been|seen|got|had|\w+ed|\w+[^s]s|the|an?|in)\b) \w",
    r"^(?:don'?t|do not) ever\b|^(?:every time|whenever|any time) you\b",
    flags=re.I,
)
_INSTRUCTS = any_of(
    r"^(?:in th(?:is|e) \w+, |here,? )?(?:we |only |you should |this (?:repo|repository|project) )?(?:only )?"
    r"(?:uses?|run|prefer|avoid|don'?t|do not|stop \w+ing)\b",
    flags=re.I,
)
_OF_THE_PROJECT = re.compile(r"\b(?:in|for) th(?:is|e) (?:repo|repository|project|code ?base|monorepo)\b", re.I)
_OF_A_CUSTOM = re.compile(r"\bhere\b|^we |^this (?:repo|project)", re.I)
_AGAINST = re.compile(
    r"\b(?:never|don'?t|do not|not|instead of|rather than|avoid|stop)(?: ever)? (use |using |run |running |call )?"
    r"(`[^`]+`|.+?(?=[,;]|\.?$| because | since | - | and | use ))",
    re.I,
)
_FOR = re.compile(r"(?<!n't )(?<!not )(?<!never )\b(?:uses?|prefer|run|with) (`[^`]+`|[\w./-]*\w)", re.I)
_FILLER = frozenset(
    re.findall(
        r"\w+", "anything it that this here again the to on in at all my our any directly repo project please changes"
    )
)


class Saying(Struct, frozen=True):
    words: str
    """The sentence as it was typed."""
    prevention: str
    trigger: str
    instead: str
    """The program that it asks for, if any."""


def find(prompt: str, before: list[Step]) -> list[Saying]:
    """`before` has the steps that led up to the prompt, the latest first."""
    typed = _NOT_TYPED.sub("", prompt.replace("\u2019", "'"))
    ran = [command for step in before if step.kind == "shell" for command in shell.parse(step.action, step.folder)]
    refused = (
        shell.parse(before[0].action, before[0].folder)
        if before and (before[0].kind, before[0].status) == ("shell", "refused")
        else ()
    )
    corrects = bool(refused) or bool(before and _OBJECTS.match(typed))
    printed = " ".join(" ".join(step.output.lower().split()) for step in before if step.status != "refused")
    found = []
    for sentence in (" ".join(text.split()) for text in _SENTENCE.findall(typed)):
        rule = _LEAD_IN.sub("", sentence, count=1)
        if not len(rule.split()) >= 2 or len(rule) > _LONGEST_RULE or _ONE_OFF.search(rule):
            continue
        if rule.lower().rstrip(".!") in printed or (len(prompt) > _LONGEST_PROMPT and not _OUTRIGHT.search(rule)):
            continue
        trigger, instead = _commands_of(rule, ran, refused)
        if _stands(rule, corrects and bool(trigger), bool(trigger or instead)):
            found.append(Saying(sentence, rule[0].upper() + rule[1:].rstrip(".!") + ".", trigger, instead))
    return found[:_MOST_RULES]


def _stands(rule: str, corrects_a_command: bool, names_a_command: bool) -> bool:
    if _OUTRIGHT.search(rule) or _STANDING.match(rule):
        return True
    is_custom = names_a_command and _OF_A_CUSTOM.search(rule)  # "Use a map here" is about a line of code.
    return bool(_INSTRUCTS.match(rule) and (corrects_a_command or is_custom or _OF_THE_PROJECT.search(rule)))


def _commands_of(rule: str, ran: list[Command], refused: tuple[Command, ...]) -> tuple[str, str]:
    """What the rule is against, and the program that it is for."""
    used = [commands.core(command)[0] for command in ran]
    asked = next((name for text in _FOR.findall(rule) if (name := _program(text, used))), "")
    against = (_command(text, verb.lower().startswith("run"), ran, used) for verb, text in _AGAINST.findall(rule))
    trigger = next(filter(None, against), "")
    if asked and not trigger:
        rivals = [name for group in _RIVALS if asked in group for name in group if name != asked]
        declined = [
            " ".join((*commands.launch(one), *commands.subcommands(one)[:1]))
            for one in refused
            if not commands.only_looks(one) and asked not in one.words
        ]
        habits = [group[0] for group in _RIVALS[:2] if asked in group[1:]]
        trigger = next(iter([name for name in used if name in rivals] or declined[-1:] or habits), "")
    return (one_line(trigger, _LONGEST_RULE) if rules.parsed(trigger) else ""), asked


def _program(text: str, used: list[str]) -> str:
    """The first word, if it is plainly a program's name."""
    first, *rest = text.strip("`").split() or [""]
    is_known = first in used or any(first in group for group in _RIVALS)
    return first if is_known or (text[0] == "`" and rest and re.fullmatch(r"[a-z./][\w./-]*", first)) else ""


def _command(text: str, said_run: bool, ran: list[Command], used: list[str]) -> str:
    """Nothing if the words say more than a trigger can, as in "never commit without a review"."""
    if text[0] == "`":
        return text.strip("`") if said_run or _program(text, used) else ""
    words = [word for word in text.rstrip(".!").split() if word.lower() not in _FILLER]
    for command in ran:
        named = [
            word for word in command.words if word in words or word.lstrip("-") in re.split(r"[\s-]+", text.lower())
        ]
        task = commands.subcommands(command)[:1]
        is_all_said = {part for word in words for part in word.lower().strip("-").split("-")} <= {
            part for word in named for part in word.lower().split("-")
        }
        if words and is_all_said and (command.words[0] in named or (task and task[0] in named)):
            return " ".join(dict.fromkeys([command.words[0], *named]))
    is_a_command = words and (_program(words[0], used) or (said_run and words[0].islower() and len(words) > 1))
    return " ".join(words) if is_a_command and len([word for word in words if word[0] != "-"]) <= 2 else ""
