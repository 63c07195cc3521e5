"""The in-process embedder: all-MiniLM-L6-v2 in int8, on onnxruntime. Its libraries are imported when it is made."""

import os

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]

NAME = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
# Pinned, so that stored vectors and new ones always come from the same weights.
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_MAX_TOKENS = 256
_MAX_CHARACTERS = 16 * _MAX_TOKENS


def model_file(name: str) -> str:
    """A file of the model, from the Hugging Face cache. The network is asked only if the cache lacks it."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    return str(hf_hub_download(NAME, name, revision=_REVISION, token=False))


class Embedder:
    def __init__(self) -> None:
        weights, vocabulary = model_file("onnx/model_quantized.onnx"), model_file("tokenizer.json")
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

    def embed(self, text: str) -> Vector:
        """A unit vector. Texts go one at a time: with int8 weights a batch is slower and changes the vectors."""
        ids = np.array([self._tokenizer.encode(text[:_MAX_CHARACTERS]).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean: Vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)
