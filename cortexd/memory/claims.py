"""What a note states, as far as its wording shows: its title and first sentence, its figures, the tools it names."""

import re
from collections import defaultdict

from msgspec import Struct

from cortexd.search import terms

_OPENING_LENGTH, _LONGEST_CLAIM = 300, 160
_LABEL = re.compile(r"^[\s#>*-]*(?:\*\*\w+:?\*\*:?|(?:what|decision|note|update):)?\s*", re.I)
_REASONS = re.compile(r"\*\*(?:why|where|learned)\b|^(?:why|where):", re.I | re.M)
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|\n|,? (?:because|since|so that)\b")
_WORD = re.compile(r"\d+(?:\.\d+)*|\w+(?:[.'/-]\w+)*|=")
_DENIAL = re.compile(r"not|no|never|cannot|\w+n't|avoid|forbidden|disabled?|false")
_FILLER = re.compile(r"always|longer|now|anymore|allowed|enabled?|true|do|does|we|our|a|an|the")
STATING = re.compile(
    r"is|are|be|=|must|should|use[sd]?|using|go(?:es)?|set|defaults|kept|stored|pinned|limited|capped"
    r"|(?:run|keep|store|prefer|deploy|live|listen|expire|require|target|last|round|need|happen|retain|rotate)s?"
)
NUMBER = re.compile(r"\d+(?:\.\d+)*|one|two|three|four|five|six|seven|eight|nine|ten|twelve")
_UNITS = {
    "time": re.compile(r"ms|s|h|d|(?:sec|second|min|minute|hour|day|week|month|year)s?"),
    "size": re.compile(r"[kmgt]i?b|bytes"),
}
_NO_TOPIC = re.compile("|".join(one.pattern for one in (STATING, NUMBER, *_UNITS.values())))
_IDENTIFIER = re.compile(r"\b(?:[a-z]+[A-Z]\w+|[A-Za-z]+_\w+|[A-Z]{4,}\d?)\b")
_REACH_OF_A_NAME = 5
_CHANGE = re.compile(
    r"\b(?:moved?|switch(?:ed)?|migrated?|changed|upgraded|downgraded|raised|lowered|increased|reduced)\b.*\bto\b"
    r"|\b(?:instead of|no longer|replace[sd]|is now|are now|now uses?|from now on)\b"
)
_GIVEN_UP = re.compile(
    r"\b(?:(?:moved?|switch(?:ed)?|migrated?)\b[\w ]{0,30}? (?:from|off)|instead of|replace[sd]|no longer uses?"
    r"|stopped using|dropped) (?!by\b|with\b)(.{2,40}?)(?= (?:to|with|by|for|in|on|as|and)\b|[,(]|$)"
)
# Of each family a project as a rule picks one, so that to name one is to deny the others.
_RIVALS = [
    frozenset(family.split())
    for family in (
        "npm yarn pnpm bun",
        "poetry uv pipenv pdm",
        "postgres mysql mariadb sqlite mongodb",
        "jest vitest mocha",
        "pytest unittest",
        "webpack vite rollup parcel",
        "react vue svelte angular",
        "django flask fastapi",
        "maven gradle",
        "cypress playwright selenium",
        "terraform pulumi",
        "airflow dagster prefect",
        "kafka rabbitmq nats sqs",
        "tabs spaces",
    )
]


class Claim(Struct, frozen=True):
    """A title, or a first sentence."""

    text: str
    words: tuple[str, ...]
    """Without filler and denials."""
    denies: bool

    def subject(self) -> tuple[str, ...] | None:
        """The words before the verb; None if it states nothing."""
        return next((self.words[:n] for n, word in enumerate(self.words) if STATING.fullmatch(word)), None)


class Statement(Struct, frozen=True):
    title: Claim
    sentence: Claim
    terms: frozenset[str]
    """Of the title and the content's opening."""
    figures: dict[str, set[str]]
    """The numbers given for each identifier, and for `time` and `size`."""
    tools: frozenset[str]
    given_up: list[list[str]]
    """The terms of each thing that it says has been replaced."""
    reports_change: bool

    def claims(self) -> tuple[Claim, Claim]:
        return self.title, self.sentence

    def states(self) -> bool:
        return any(claim.subject() is not None for claim in self.claims())

    def rivals(self) -> set[str]:
        return {tool for family in _RIVALS if family & self.tools for tool in family} - self.tools


def read(title: str, content: str) -> Statement:
    title = title[:_OPENING_LENGTH]
    opening = _REASONS.split(_LABEL.sub("", content[:_OPENING_LENGTH], count=1), maxsplit=1)[0]
    claims = _claim(title), _claim(_SENTENCE_END.split(opening, maxsplit=1)[0])
    words = {word.replace("postgresql", "postgres") for claim in claims for word in claim.words}
    return Statement(
        *claims,
        terms=frozenset(terms.telling(f"{title} {opening}")),
        figures=_figures([title, *_SENTENCE_END.split(opening)]),
        tools=frozenset(word for family in _RIVALS for word in family & words),
        given_up=[old for claim in claims for name in _GIVEN_UP.findall(claim.text) if (old := terms.telling(name))],
        reports_change=any(_CHANGE.search(claim.text) for claim in claims),
    )


def topic(words: tuple[str, ...]) -> list[str]:
    """The terms of some words, without verbs of stating, numbers and units."""
    return terms.telling(" ".join(word for word in words if not _NO_TOPIC.fullmatch(word)))


def _claim(text: str) -> Claim:
    text = text[:_LONGEST_CLAIM].lower().replace("\u2019", "'").strip(" .")
    words = _WORD.findall(text)
    kept = tuple(word for word in words if not (_DENIAL.fullmatch(word) or _FILLER.fullmatch(word)))
    return Claim(text, kept, denies=any(map(_DENIAL.fullmatch, words)))


def _figures(sentences: list[str]) -> dict[str, set[str]]:
    """In "raised from 60 to 240", the figure is 240."""
    figures = defaultdict(set)
    for sentence in sentences:
        words = _WORD.findall(sentence)
        for place, word in enumerate(words):
            if NUMBER.fullmatch(word) and words[place - 1 : place] != ["from"]:
                unit = "".join(words[place + 1 : place + 2]).lower()
                named = [
                    name for name in words[max(place - _REACH_OF_A_NAME, 0) : place] if _IDENTIFIER.fullmatch(name)
                ]
                for key in (*named[-1:], *(kind for kind, units in _UNITS.items() if units.fullmatch(unit))):
                    figures[key].add(word)
    return dict(figures)
