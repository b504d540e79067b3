import pytest


@pytest.fixture(scope="session")
def model(released):
    """The directory of a saved pipeline that has memorized CORPUS, so no test here trains."""
    return released("quick")
