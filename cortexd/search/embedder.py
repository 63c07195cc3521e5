"""The in-process embedder: all-MiniLM-L6-v2 in int8, on onnxruntime. Its libraries are imported when it is made."""

import hashlib
import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cortex_client.errors import CortexError

Vector = NDArray[np.float32]

NAME = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
# Pinned, so that stored vectors and new ones always come from the same weights.
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_WEIGHTS, _VOCABULARY = "onnx/model_quantized.onnx", "tokenizer.json"
_WEIGHTS_SHA256 = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
_MAX_TOKENS = 256
_MAX_CHARACTERS = 16 * _MAX_TOKENS


def model_file(name: str) -> str:
    """A file of the model, from the Hugging Face cache. The network is asked only if the cache lacks it."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    return str(hf_hub_download(NAME, name, revision=_REVISION, token=False))


def _file_in(folder: Path, name: str) -> str:
    if not (file := next((one for one in (folder / name, folder / Path(name).name) if one.is_file()), None)):
        raise CortexError(f"search.model_folder is {folder}, which has no {name}")
    if name == _WEIGHTS and hashlib.sha256(file.read_bytes()).hexdigest() != _WEIGHTS_SHA256:
        raise CortexError(f"{file} is not the {name} of {NAME}; copy it again")
    return str(file)


class Embedder:
    def __init__(self, folder: Path | None = None) -> None:
        weights, vocabulary = (
            _file_in(folder, name) if folder else model_file(name) for name in (_WEIGHTS, _VOCABULARY)
        )
        # Unless this is set before the import, onnxruntime stores a device id and reports to its makers.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(vocabulary)
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])

    def fits(self, text: str) -> bool:
        return len(text) <= _MAX_CHARACTERS and len(self._tokenizer.encode(text, truncation=None)) <= _MAX_TOKENS

    def embed(self, text: str) -> Vector:
        """A unit vector. Texts go one at a time: with int8 weights a batch is slower and changes the vectors."""
        ids = np.array([self._tokenizer.encode(text[:_MAX_CHARACTERS]).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean: Vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)
