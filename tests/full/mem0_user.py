"""A program of someone who runs Mem0: the real library, in the sandbox and with its telemetry off."""

import json
import sys

_START = """
import json, os, sys
os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=os.path.expanduser("~/their-mem0"))
from mem0 import Memory
unused = {"provider": "openai", "config": {"api_key": "none", "openai_base_url": "http://127.0.0.1:1/v1"}}
memory = Memory.from_config({"llm": unused, "embedder": unused} | json.loads(sys.argv[1]))
"""


def command(config, code):
    return [sys.executable, "-c", _START + code, json.dumps(config)]


def evaluate(box, config, expression):
    return json.loads(box.run(*command(config, f"print(json.dumps({expression}))")).stdout)


def config_for(box, server, **vector_store):
    """Its embedder is a server on loopback, with vectors of another size than Cortex's."""
    server.dimensions = 400
    embedder = {"api_key": "hunter2-plain", "openai_base_url": f"{server.url}/v1"}
    store = {"path": str(box.home / "their-qdrant"), "embedding_model_dims": 400} | vector_store
    return {
        "vector_store": {"provider": "qdrant", "config": store},
        "embedder": {"provider": "openai", "config": embedder},
    }
