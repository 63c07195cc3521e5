"""A model's folder, laid out as sentence-transformers and Transformers.js do it."""

from pathlib import Path
from typing import Any

import msgspec

from cortex_client.errors import CortexError
from cortexd.search.embedder import Prefixes

VOCABULARY = "tokenizer.json"
# The first that is there is used.
WEIGHTS = ["onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx"]
_POOLING, _PROMPTS, _MODULES = "1_Pooling/config.json", "config_sentence_transformers.json", "modules.json"
_LIMITS = {
    "sentence_bert_config.json": "max_seq_length",
    "tokenizer_config.json": "model_max_length",
    "config.json": "max_position_embeddings",
}
DESCRIPTIONS = [_POOLING, _PROMPTS, _MODULES, *_LIMITS]
# The memory that attention takes grows with the square of a text's length.
_MOST_TOKENS = 512
_POOLINGS = {"mean_tokens": "mean", "mean_sqrt_len_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}


def weights(folder: Path) -> Path | None:
    return next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)


def token_limit(folder: Path) -> int:
    stated = [_read(folder / name, dict).get(key) for name, key in _LIMITS.items()]
    return min([_MOST_TOKENS, *(limit for limit in stated if isinstance(limit, int) and limit > 0)])


def pooling(folder: Path) -> str:
    stated = _read(folder / _POOLING, dict)
    modes = [key.removeprefix("pooling_mode_") for key, on in stated.items() if key.startswith("pooling_mode_") and on]
    return "+".join(_POOLINGS.get(mode, mode) for mode in modes) or str(stated.get("pooling_mode", "mean"))


def prefixes(folder: Path) -> Prefixes:
    prompts = _read(folder / _PROMPTS, _Prompts).prompts
    return Prefixes(prompts.get("query", ""), prompts.get("document") or prompts.get("passage", ""))


def has_layers_after_pooling(folder: Path) -> bool:
    return any(str(module.get("type")).endswith(".Dense") for module in _read(folder / _MODULES, list[dict[str, Any]]))


class _Prompts(msgspec.Struct):
    prompts: dict[str, str] = {}


def _read(file: Path, shape: Any) -> Any:
    try:
        return msgspec.json.decode(file.read_text("utf-8-sig"), type=shape) if file.is_file() else shape()
    except (ValueError, msgspec.DecodeError) as error:
        raise CortexError(f"{file} cannot be read: {error}") from None
