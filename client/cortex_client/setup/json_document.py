"""JSON settings, in the three dialects that agents read.

Comments and trailing commas are blanked in a copy of the same length, so `json` both judges the text and says where
each value lies in it.
"""

import json
import re
from typing import Any, NamedTuple

from cortex_client.setup.document import Document, Keys, nested

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_SPACE = re.compile(r"[ \t\r\n]*")
_MARGIN = re.compile(r"[ \t]*")
_LINE_END = re.compile(r"[ \t]*\r?\n")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int
    comma: int | None


class Json(Document):
    language = "JSON"
    has_comments = has_trailing_commas = False

    def _parse(self, text: str) -> dict[str, Any]:
        self._code = plain = _blanked(_COMMENT, text) if self.has_comments else text
        if self.has_trailing_commas:
            plain = _blanked(_TRAILING_COMMA, plain)
        self._plain = plain
        if not isinstance(data := json.loads(plain, parse_constant=_refuse) if plain.strip() else {}, dict):
            raise ValueError("it does not hold an object")
        return data

    def _with(self, keys: Keys, value: object) -> str:
        if not self._code.strip():
            gap = self._newline * bool(self.text and not self.text.endswith("\n"))
            return self.text + gap + self._rendered(nested(keys, value), "") + self._newline
        opener = self._skip(0)
        for depth, key in enumerate(keys, 1):
            if not (item := self._find(opener, key)):
                return self._appended(opener, key, nested(keys[depth:], value))
            if depth == len(keys) or self.get(*keys[:depth]) is None:
                break
            opener = item.value
        assert item
        return self.text[: item.value] + self._rendered(nested(keys[depth:], value), None) + self.text[item.end :]

    def _appended(self, opener: int, key: str | int, value: object) -> str:
        text, (items, closer) = self.text, self._items(opener)
        outer = self._margin(opener)
        margin: str | None = outer + self._indent()
        if items and "\n" in text[opener : items[0].start]:
            margin = self._margin(items[0].start)
        elif "\n" not in (text[opener:closer] if items else text.strip()) and (items or self._data):
            margin = None
        lead = " " * bool(items) if margin is None else self._newline + margin
        new = lead + (f"{json.dumps(key)}: " if isinstance(key, str) else "") + self._rendered(value, margin)
        at = self._space_before(closer)
        if not items:
            new += (self._newline + outer) * (margin is not None and "\n" not in text[at:closer])
            return text[:at] + new + text[at:]
        if items[-1].comma is not None:
            return f"{text[:at]}{new},{text[at:]}"
        return f"{text[: items[-1].end]},{text[items[-1].end : at]}{new}{text[at:]}"

    def _without(self, keys: Keys) -> str:
        text, opener = self.text, self._skip(0)
        for key in keys:
            item = self._find(parent := opener, key)
            assert item
            opener = item.value
        assert item
        items, closer = self._items(parent)
        start, end = self._space_before(item.start), item.end
        comma = item.comma if item.comma is not None or len(items) == 1 else items[-2].comma
        if comma == end:
            comma, end = None, end + 1
        # What follows on its line stays on that line, and above all out of a comment on the line before.
        in_comment = any(found.end() == start and found[0].startswith("//") for found in _COMMENT.finditer(text))
        ends_container = not text[end:closer].strip() and not in_comment
        if "\n" in text[start : item.start] and not _LINE_END.match(text, end) and not ends_container:
            start = item.start
        if len(items) == 1 and not (text[parent + 1 : start] + text[end:closer]).strip():
            start, end = parent + 1, closer
        for cut in sorted([(start, end), *([(comma, comma + 1)] if comma else [])], reverse=True):
            text = text[: cut[0]] + text[cut[1] :]
        return text

    def _find(self, opener: int, key: str | int) -> _Item | None:
        """Of two equal keys the last one counts."""
        return {item.key: item for item in self._items(opener)[0]}.get(key)

    def _items(self, opener: int) -> tuple[list[_Item], int]:
        """What an object or a list holds, and where it closes."""
        items: list[_Item] = []
        at = self._skip(opener + 1)
        while self._code[at] not in "]}":
            start, key = at, len(items)
            if self._code[opener] == "{":
                key, at = _DECODER.raw_decode(self._plain, at)
                at = self._skip(self._skip(at) + 1)
            end = _DECODER.raw_decode(self._plain, at)[1]
            comma = after if self._code[after := self._skip(end)] == "," else None
            items.append(_Item(key, start, at, end, comma))
            at = self._skip(after + 1) if comma else after
        return items, at

    def _skip(self, at: int) -> int:
        return _end(_SPACE, self._code, at)

    def _space_before(self, at: int) -> int:
        """Where the white space begins. That at the end of a line stays with its line, which may be a comment."""
        start = len(self.text[:at].rstrip(" \t\r\n"))
        return _end(_MARGIN, self.text, start) if "\n" in self.text[start:at] else start

    def _margin(self, at: int) -> str:
        start = self.text.rfind("\n", 0, at) + 1
        return self.text[start : _end(_MARGIN, self.text, start)]

    def _indent(self) -> str:
        first = re.search(r'\n[ \t]+"', self._code)
        return (first and self._margin(first.end() - 1)) or "  "

    def _rendered(self, value: object, margin: str | None) -> str:
        """On one line if there is no margin."""
        text = json.dumps(value, indent=None if margin is None else self._indent(), ensure_ascii=False)
        return text.replace("\n", self._newline + (margin or ""))


class JsonWithComments(Json):
    has_comments = True


class Jsonc(JsonWithComments):
    has_trailing_commas = True


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a JSON value")


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0], text)


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    return match.end() if (match := pattern.match(text, at)) else at
