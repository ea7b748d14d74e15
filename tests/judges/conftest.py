import pytest

from hf_poet.corpus import read_corpus


@pytest.fixture(scope="session")
def kurals():
    return read_corpus("thirukkural").poems
