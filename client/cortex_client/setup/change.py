"""What `setup` is a list of."""

from typing import Protocol


class Change(Protocol):
    @property
    def title(self) -> str:
        """What is changed, such as a file's path."""

    @property
    def preview(self) -> list[str]: ...

    def is_needed(self) -> bool:
        """Changes nothing. Raises `CortexError` if it can already tell that `apply` would fail."""

    def apply(self) -> None: ...
