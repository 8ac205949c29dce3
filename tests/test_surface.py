"""A program written against a release keeps working. Take nothing out of the stored lists."""

import importlib
import inspect
import json
from pathlib import Path

import pytest

from tests.support.surface import PACKAGES, command_surface, python_surface

RELEASED = json.loads((Path(__file__).parent / "data" / "surface-0.1.json").read_bytes())


def test_every_released_call_takes_what_it_took():
    today = python_surface()
    for name, then in RELEASED["python"].items():
        now = today[name]
        positional = [p.rstrip("=") for p in then if not p.startswith("*")]
        assert [p.rstrip("=") for p in now[: len(positional)]] == positional, name
        assert {p.strip("*=") for p in then} <= {p.strip("*=") for p in now}, name
        required = [{p.strip("*") for p in side if not p.endswith("=")} for side in (now, then)]
        assert required[0] <= required[1], name


def test_every_released_command_takes_what_it_took():
    today = command_surface()
    for name, then in RELEASED["commands"].items():
        now = today[name]
        assert {flag.rstrip("!") for flag in then} <= {flag.rstrip("!") for flag in now}, name
        assert sum(f.endswith("!") for f in now) <= sum(f.endswith("!") for f in then), name


@pytest.mark.parametrize("package", PACKAGES)
def test_every_public_function_documents_its_parameters_and_result(package):
    module = importlib.import_module(package)
    for name in module.__all__:
        function = getattr(module, name)
        assert inspect.getdoc(function), name
        if inspect.isfunction(function):
            wanted = [f"{parameter}:" for parameter in inspect.signature(function).parameters]
            assert [part for part in [*wanted, "Returns:"] if part not in function.__doc__] == [], (
                name
            )
