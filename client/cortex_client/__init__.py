"""The Python client of Cortex. Requests and replies are in `cortex_client.protocol`."""

from cortex_client.errors import CortexError

__version__ = "0.1.0"
__all__ = ["Client", "CortexError"]

# Every hook imports this file, so it loads neither `typing` nor the client until asked.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from cortex_client.connection import Client
else:

    def __getattr__(name: str) -> object:
        if name != "Client":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from cortex_client.connection import Client

        return Client
