import pytest

from cascade.errors import naming_flags


@pytest.fixture(autouse=True)
def as_on_the_command_line():
    """Messages name flags here. test_uploads.py checks how they read in Python."""
    with naming_flags():
        yield
