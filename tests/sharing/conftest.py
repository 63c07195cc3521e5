import pytest

from tests.sharing.members import Members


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
