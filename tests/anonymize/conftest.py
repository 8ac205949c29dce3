import pytest

from anonymize import Anonymizer


@pytest.fixture(scope="session")
def anonymizer():
    return Anonymizer("strict")


@pytest.fixture(scope="session")
def clinical():
    return Anonymizer("clinical")
