"""A model behind `POST /embeddings`, as OpenAI defined it and many servers have it."""

from collections.abc import Sequence
from pathlib import Path

import aiohttp
import msgspec

from cortex_client.errors import CortexError
from cortexd.core import settings
from cortexd.search.embedder import Embedder
from cortexd.search.embedders.server import Server


class _Item(msgspec.Struct):
    embedding: list[float]
    index: int = 0
    """Some servers leave out a zero."""


class _Reply(msgspec.Struct):
    data: list[_Item]


async def start(options: settings.Embedding, home: Path) -> Embedder:
    return await OpenAi(options).started()


class OpenAi(Server):
    def __init__(self, options: settings.Embedding) -> None:
        super().__init__(options, options.url.removesuffix("/embeddings") + "/embeddings")
        self._session = aiohttp.ClientSession(headers=self._headers)

    async def close(self) -> None:
        await self._session.close()

    async def _request(self, texts: list[str]) -> Sequence[Sequence[float]]:
        asked = {"model": self._model, "input": texts, "encoding_format": "float"}
        async with self._session.post(self._url, json=asked, allow_redirects=False) as response:
            body = await response.read()
        if response.status != 200:
            raise self._refusal(response.status, body.decode(errors="replace"))
        items = sorted(msgspec.json.decode(body, type=_Reply).data, key=lambda item: item.index)
        if [item.index for item in items] != list(range(len(items))):
            raise CortexError(f"{self._url} did not say which vector is for which text")
        return [item.embedding for item in items]
