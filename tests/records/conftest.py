import contextlib

import pytest

from cascade.errors import naming_flags


@pytest.fixture(autouse=True)
def as_on_the_command_line(request):
    """Messages name flags here, except in a test with "in_python" in its name."""
    with contextlib.nullcontext() if "in_python" in request.node.name else naming_flags():
        yield
