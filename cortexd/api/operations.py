"""The one path from a door to a handler: redact the request, run it, and turn whatever goes wrong into one line."""

import asyncio
import logging
from collections.abc import Iterable
from typing import cast

import msgspec

from cortex_client.errors import CortexError
from cortex_client.protocol.request import Reply, Request
from cortexd.core.feature import Caller, Feature
from cortexd.core.log import describe
from cortexd.core.redaction import redact_fields
from cortexd.core.settings import MAX_TEXT_BYTES

_log = logging.getLogger(__name__)

# Longer text is redacted in a thread, so that other callers are not kept waiting.
_REDACTED_IN_PLACE = 8_000


class Operations:
    def __init__(self, features: Iterable[Feature]) -> None:
        self._handlers = {kind: handler for feature in features for kind, handler in feature.operations.items()}
        self.by_name = {kind.operation: kind for kind in self._handlers}
        self.by_tool = {kind.tool: kind for kind in self._handlers if kind.tool}

    async def run(self, request: Request[Reply], caller: Caller) -> tuple[Request[Reply], Reply]:
        """The request as it may be echoed, and its reply."""
        try:
            request = await _redacted(request)
            return request, cast(Reply, await self._handlers[type(request)](request, caller))
        except (CortexError, ConnectionError):
            raise
        except Exception as error:
            _log.exception("%s failed", request.operation)
            raise CortexError(
                f"{request.operation} failed ({describe(error)}); see cortexd.log in CORTEX_HOME"
            ) from error


async def _redacted(request: Request[Reply]) -> Request[Reply]:
    if request.holds_paths:
        return request
    sizes = {name: len(value) for name, value in msgspec.structs.asdict(request).items() if isinstance(value, str)}
    for name, size in sizes.items():
        if size > MAX_TEXT_BYTES:  # Past every limit, so not worth the time to redact.
            raise CortexError(
                f"{name} has {size:,} characters, far over the limit (memory.max_observation_length)", "too_large"
            )
    if sum(sizes.values()) > _REDACTED_IN_PLACE:
        return await asyncio.to_thread(redact_fields, request)
    return redact_fields(request)
