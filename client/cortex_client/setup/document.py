"""Settings as text, in which one value can be changed while every other byte stays."""

from abc import ABC, abstractmethod
from typing import Any

Keys = tuple[str | int, ...]


class Document(ABC):
    """Text that does not parse, and an edit that cannot be made, raise `ValueError`."""

    language: str

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._load(text)

    def get(self, *keys: str | int) -> Any:
        """The value, or None if there is none."""
        value: Any = self._data
        for key in keys:
            if isinstance(key, int):
                value = value[key] if isinstance(value, list) and key < len(value) else None
            else:
                value = value.get(key) if isinstance(value, dict) else None
        return value

    def put(self, keys: Keys, value: object) -> None:
        """Set a value, and make the containers that it needs. The index after a list's last adds to the list."""
        for depth in range(1, len(keys)):
            shape, noun = (list, "a list") if isinstance(keys[depth], int) else (dict, "an object")
            if not isinstance(self.get(*keys[:depth]), shape | None):
                raise ValueError(f"{'.'.join(map(str, keys[:depth]))} is not {noun}")
        if self.get(*keys) != value:
            self._load(self._with(keys, value))
        if self.get(*keys) != value:
            raise ValueError("Cortex cannot edit a file that is laid out as this one is")

    def drop(self, keys: Keys) -> None:
        if self.get(*keys) is not None:
            self._load(self._without(keys))

    def _load(self, text: str) -> None:
        self.text, self._data = text, self._parse(text)

    @abstractmethod
    def _parse(self, text: str) -> dict[str, Any]: ...

    @abstractmethod
    def _with(self, keys: Keys, value: object) -> str: ...

    @abstractmethod
    def _without(self, keys: Keys) -> str: ...


def nested(keys: Keys, value: object) -> object:
    """The value inside the containers that lead to it."""
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value
