import asyncio

import pytest

from tests.sharing.members import Members
from tests.sharing.rig import Store


@pytest.fixture
def member(box):
    yield (members := Members(box))
    members.close()


@pytest.fixture
def ana(member):
    return member("Ana")


@pytest.fixture
def ben(member):
    """His clone has another name, and so has his project."""
    return member("Ben", "books")


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    async def opened():
        return [Store(home, name) for name in ("ana", "ben", "cy")]

    home = tmp_path_factory.mktemp("stores")
    with asyncio.Runner() as runner:
        stores = runner.run(opened())
        yield runner, stores
        for store in stores:
            store.db.close()
