"""Models in Hugging Face's cache. A process of its own downloads them, since the library would keep 15 MB for good."""

import os
import sys
from pathlib import Path

import anyio

from cortex_client.errors import CortexError
from cortexd.core.settings import DEFAULT_MODEL
from cortexd.search.embedders import files

# The thresholds of search were chosen with these weights.
_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"


async def folder(name: str) -> Path:
    """The network is asked only if the cache lacks the model."""
    if (cached := _snapshot(name)) and _is_whole(name, cached):
        return cached
    quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    command = [sys.executable, "-E", "-P", "-m", __name__, name]
    done = await anyio.run_process(command, env={**os.environ, **quiet}, check=False)
    said = os.fsdecode(done.stdout).strip()
    if done.returncode:
        raise CortexError(f"{name} cannot be downloaded: {said or os.fsdecode(done.stderr)[-200:]}")
    return Path(said)


def _snapshot(name: str) -> Path | None:
    caches = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    hub = os.environ.get("HUGGINGFACE_HUB_CACHE", f"{os.environ.get('HF_HOME', f'{caches}/huggingface')}/hub")
    cache = Path(os.path.expandvars(os.path.expanduser(os.environ.get("HF_HUB_CACHE", hub))))
    model = cache / f"models--{name.replace('/', '--')}"
    if name == DEFAULT_MODEL:
        return model / "snapshots" / _DEFAULT_REVISION
    return model / "snapshots" / main.read_text().strip() if (main := model / "refs/main").is_file() else None


def _is_whole(name: str, snapshot: Path) -> bool:
    has_weights = (snapshot / files.WEIGHTS[0]).is_file() if name == DEFAULT_MODEL else files.weights(snapshot)
    return bool(has_weights) and (snapshot / files.VOCABULARY).is_file()


def _download(name: str) -> Path:
    """The weights come last, so a model that has them is whole."""
    from huggingface_hub import hf_hub_download, list_repo_files

    revision, wanted = _DEFAULT_REVISION, [files.VOCABULARY, files.WEIGHTS[0]]
    if name != DEFAULT_MODEL:
        listed = list_repo_files(name, token=False)
        if not (weights := next((one for one in files.WEIGHTS if one in listed), None)):
            raise CortexError("it has no ONNX weights (onnx/model.onnx)")
        beside = [one for one in listed if one in files.DESCRIPTIONS or one.startswith((f"{weights}_", f"{weights}."))]
        revision, wanted = "main", [files.VOCABULARY, *beside, weights]
    paths = [hf_hub_download(name, file, revision=revision, token=False) for file in wanted]
    return Path(paths[0]).parent


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(os.fsencode(_download(sys.argv[1])))
    except Exception as error:
        print(error)
        sys.exit(1)
