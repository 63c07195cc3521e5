"""How an operation is declared."""

from typing import Any, ClassVar, Generic, TypeVar, cast, get_args

from msgspec import Meta, Struct

Reply = TypeVar("Reply")


class Request(Struct, Generic[Reply], forbid_unknown_fields=True):
    """An operation: its fields are the arguments, its type parameter the reply, its docstring the description."""

    operation: ClassVar[str]
    tool: ClassVar[str | None] = None
    """Its name as an MCP tool, if agents may call it."""
    holds_paths: ClassVar[bool] = False
    """Its strings name files, so they are not redacted."""

    @classmethod
    def reply_type(cls) -> type[Reply]:
        return cast("type[Reply]", get_args(cast(Any, cls).__orig_bases__[0])[0])


def about(description: str) -> Meta:
    return Meta(description=description)
