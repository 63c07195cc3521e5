"""Where copies may be, whether or not the backend is on: in Cortex's own folder, and in each Mem0 that was named."""

import shutil
from pathlib import Path

from cortex_client.errors import CortexError


class Traces:
    def __init__(self, home: Path) -> None:
        self.folder, self.register = home / "mem0", home / "mem0-configs"
        self._vectors = self.folder / "qdrant"

    def own_store(self, name: str) -> Path:
        """Those that were made with another model, or for a store that has been replaced, go."""
        for other in self._vectors.glob("*"):
            if other.name != name:
                _remove(other)
        return self._vectors / name

    def remove_own_store(self) -> None:
        """It has nothing that the rows lack."""
        _remove(self._vectors)

    def configs(self) -> list[str]:
        return self.register.read_text().splitlines() if self.register.exists() else []

    def note(self, config: Path) -> None:
        if str(config) not in self.configs():
            with self.register.open("a") as file:
                print(config, file=file)


def _remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except FileNotFoundError:
        return
    except OSError as error:
        raise CortexError(f"cannot remove {folder}, which holds copies of memories: {error}") from None
