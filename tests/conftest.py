import os

import pytest
from hypothesis import settings

from tests.sandbox import Sandbox
from tests.transcripts import Transcript

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture
def box(monkeypatch):
    sandbox = Sandbox()
    monkeypatch.setattr(os, "environ", sandbox.env)  # For a daemon that a client in this process starts.
    yield sandbox
    sandbox.close()


@pytest.fixture
def cortex(box):
    return box.client()


@pytest.fixture
def session(box):
    """Starts a transcript, by default in the sandbox's repository."""
    return lambda cwd=None: Transcript(box.home / "history", cwd or box.folder)
