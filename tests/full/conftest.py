import pytest

from tests.full import agents
from tests.sandbox import Sandbox

_FILES = {
    ".gitignore": "__pycache__/\n",
    "src/ledger/__init__.py": "def total(*amounts):\n    return sum(amounts)\n",
    "tests/test_total.py": "from ledger import total\n\n\ndef test_total():\n    assert total(1, 2) == 3\n",
}


@pytest.fixture
def box():
    """Nothing is forked here: these tests are about the programs as they are installed."""
    sandbox = Sandbox()
    yield sandbox
    sandbox.close()


@pytest.fixture
def machine(box):
    """Has the clients, not yet connected, and a repository whose tests pass only with `PYTHONPATH=src`."""
    agents.install(box)
    box.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for name, text in _FILES.items():
        (box.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (box.folder / name).write_text(text)
    box.git(box.folder, "add", ".")
    box.git(box.folder, "commit", "-m", "Add up amounts")
    return box
