"""Calls mem0 as a library and prints the times. It runs where mem0 is installed and Cortex is not."""

import json
import os
import shutil
import socket
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from mem0 import Memory
from mem0.embeddings.base import EmbeddingBase

from bench import processes
from bench.speed import notes
from bench.speed.timing import saves, searches


class SameModel(EmbeddingBase):
    """Cortex's default model, run as Cortex runs it."""

    def __init__(self):
        super().__init__()
        os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer

        weights, vocabulary = (
            hf_hub_download("Xenova/all-MiniLM-L6-v2", name, token=False)
            for name in ("onnx/model_quantized.onnx", "tokenizer.json")
        )
        tokenizer, options = Tokenizer.from_file(vocabulary), onnxruntime.SessionOptions()
        tokenizer.padding, tokenizer.truncation, options.intra_op_num_threads = None, None, 1
        self._tokenizer, self._session = tokenizer.compile(), onnxruntime.InferenceSession(weights, options)

    def embed(self, text, memory_action=None):
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return (mean / np.linalg.norm(mean)).tolist()


def opened(folder, port):
    """mem0 builds its OpenAI clients even if it never calls them. They get a port at which nothing listens."""
    unused = {"provider": "openai", "config": {"api_key": "none", "openai_base_url": f"http://127.0.0.1:{port}/v1"}}
    qdrant = {"path": str(folder / "qdrant"), "embedding_model_dims": 384, "on_disk": True}
    folder.mkdir(parents=True, exist_ok=True)
    memory = Memory.from_config(
        {
            "llm": unused,
            "embedder": unused,
            "vector_store": {"provider": "qdrant", "config": qdrant},
            "history_db_path": str(folder / "history.db"),
        }
    )
    memory.embedding_model = SameModel()
    return memory


def measure(kept, size, calls, port):
    def save(note):
        assert memory.add(f"{note['title']}\n{note['content']}", user_id=note["project"], infer=False)["results"]

    def search(query):
        found = memory.search(query, filters={"user_id": notes.PROJECT}, top_k=10)
        return "\n".join(hit["memory"] for hit in found["results"])

    folder = Path.home() / "store"
    if kept.exists():
        shutil.copytree(kept, folder)
    memory = opened(folder, port)
    if not kept.exists():
        for number in range(size):
            save(notes.note(number))
        shutil.copytree(folder, kept)
    figures = searches(search, notes.questions(size, calls)) | saves(save, notes.unsaved(size, calls // 2))
    memory.vector_store.client.close()
    return {"vectors": "real"} | figures | {"memory_mb": round(processes.megabytes(os.getpid()))}


if __name__ == "__main__":
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        print(json.dumps(measure(Path(sys.argv[1]), *map(int, sys.argv[2:]), reserved.getsockname()[1])))
