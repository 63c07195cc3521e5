"""TOML settings, edited a statement at a time.

Given a whole file, tomlkit takes the comments above a table for part of the table before, and deletes them with it.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table

from cortex_client.setup.document import Document, Keys, nested

_MAY_END_A_VALUE = re.compile(r"""[\]}]|\"\"\"|'''""")


class _Statement(NamedTuple):
    text: str
    table: Keys
    keys: Keys
    """From the root. Empty for a comment or a blank line."""

    def holds(self, keys: Keys) -> bool:
        return len(self.keys) > len(self.table) and _starts(keys, self.keys)


class Toml(Document):
    language = "TOML"

    def _parse(self, text: str) -> dict[str, Any]:
        try:
            return tomlkit.parse(text).unwrap()
        except TOMLKitError as error:
            raise ValueError(error) from None

    def _with(self, keys: Keys, value: object) -> str:
        statements = list(_statements(self.text))
        texts = [statement.text for statement in statements]
        for index, statement in enumerate(statements):
            if statement.holds(keys):
                texts[index] = _edited(statement, keys, value)
                return "".join(texts)
        for index, statement in reversed(list(enumerate(statements))):
            is_beside = statement.keys and _starts(statement.keys, keys[:-1]) and _starts(keys[:-1], statement.table)
            if is_beside and not isinstance(value, dict):
                texts[index] = self._ended(statement.text) + self._line(keys[len(statement.table) :], value)
                return "".join(texts)
        table, fields = (keys, value) if isinstance(value, dict) else (keys[:-1], {keys[-1]: value})
        lines = "".join(self._line((key,), field) for key, field in fields.items())
        before = self.text and self._ended(self.text) + self._newline
        return f"{before}[{_dotted(table)}]{self._newline}{lines}"

    def _without(self, keys: Keys) -> str:
        kept: list[str] = []
        for statement in _statements(self.text):
            if not _starts(statement.keys, keys):
                kept.append(_edited(statement, keys, None) if statement.holds(keys) else statement.text)
            elif statement.keys == statement.table and kept and not kept[-1].strip():
                kept.pop()
        return "".join(kept)

    def _line(self, keys: Keys, value: object) -> str:
        return f"{_dotted(keys)} = {_inline(value).as_string()}{self._newline}"

    def _ended(self, text: str) -> str:
        return text if text.endswith("\n") else text + self._newline


def _statements(text: str) -> Iterator[_Statement]:
    """A statement is the fewest lines that parse by themselves."""
    table: Keys = ()
    pending = ""
    for line in re.findall(r"[^\n]*\n|[^\n]+", text):
        pending += line
        if pending != line and not _MAY_END_A_VALUE.search(line):
            continue
        try:
            item: Any = tomlkit.parse(pending)
        except TOMLKitError:
            continue
        keys: Keys = ()
        while isinstance(item, tomlkit.TOMLDocument | Table) and item:
            keys += (key := next(iter(item)),)
            item = item[key]
        if pending.lstrip().startswith("["):
            table, keys = keys, ()
            yield _Statement(pending, table, table)
        else:
            yield _Statement(pending, table, keys and table + keys)
        pending = ""


def _edited(statement: _Statement, keys: Keys, value: object) -> str:
    """With the value set, or deleted if it is None."""
    parent: Any = tomlkit.parse(statement.text)
    document, keys = parent, keys[len(statement.table) :]
    while len(keys) > 1 and keys[0] in parent:
        parent, keys = parent[keys[0]], keys[1:]
    if value is None:
        del parent[keys[0]]
    else:
        parent[keys[0]] = _inline(nested(keys[1:], value))
    return tomlkit.dumps(document)


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update({key: _inline(field) for key, field in value.items()})
    return table


def _dotted(keys: Keys) -> str:
    return tomlkit.key([str(key) for key in keys]).as_string()


def _starts(keys: Keys, start: Keys) -> bool:
    return keys[: len(start)] == start
