"""Topic keys, by Engram's rules: a key that it suggested must be suggested here too."""

import re

_MAX_KEY_BYTES = 120
# A family, the types that belong to it, and the substrings that point to it.
_FAMILIES = (
    ("bug", "bug bugfix fix incident hotfix", "bug|fix|panic|error|crash|regression|incident"),
    ("architecture", "architecture design adr refactor", "architecture|design|adr|refactor|boundary|hexagonal"),
    ("decision", "decision", "decision|tradeoff|chose|choose|decide"),
    ("pattern", "pattern convention guideline", "pattern|convention|guideline|naming"),
    ("config", "config setup infra infrastructure ci", "config|setup|env|docker|pipeline"),
    (
        "discovery",
        "discovery investigation root_cause root-cause",
        "discovery|investigate|investigation|found|root cause",
    ),
    ("learning", "learning learn", "learned|learning"),
    ("session", "session_summary", ""),
)


def normal_key(key: str) -> str | None:
    return "-".join(key.lower().split()).encode()[:_MAX_KEY_BYTES].decode(errors="ignore") or None


def suggest(type: str, title: str, content: str) -> str:
    family = _family(type.strip().lower(), f"{title} {content}".lower())
    slug = (_slug(title) or _slug(" ".join(content.split()[:8]))).removeprefix(f"{family}-")
    return f"{family}/{slug if slug not in ('', family) else 'general'}"


def _family(type: str, text: str) -> str:
    by_type = (family for family, types, _ in _FAMILIES if type in types.split())
    by_text = (family for family, _, signs in _FAMILIES if signs and re.search(signs, text))
    return next(by_type, "") or next(by_text, "") or (type != "manual" and _slug(type)) or "topic"


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[:100]
