"""What each package may import, and what the command loads before it answers."""

import ast
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import cascade

ROOT = Path(__file__).parents[1]


def imported_packages(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield node.module.split(".")[0]


@pytest.mark.parametrize(
    ("package", "other"), [("anonymize", "ontology"), ("ontology", "anonymize")]
)
def test_the_two_libraries_stand_alone(package, other):
    imported = set(imported_packages(package))
    assert package in imported
    assert not imported & {other, "cascade", "torch", "transformers"}


def test_help_loads_no_heavy_library():
    program = (
        "import sys, cascade; from cascade.cli.main import build_app; build_app();"
        "print(*{'torch', 'numpy', 'pandas', 'sklearn', 'pydantic'} & set(sys.modules))"
    )
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert loaded.stdout.split() == []


def test_every_public_name_resolves():
    assert [getattr(cascade, name).__name__ for name in cascade.__all__] == cascade.__all__


def test_no_module_imports_anothers_underscored_name():
    found = [
        f"{path.relative_to(ROOT)}: {alias.name}"
        for folder in ("anonymize", "cascade", "ontology", "scripts")
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        # A lone underscore is gettext's.
        if alias.name.startswith("_") and alias.name != "_"
    ]
    assert found == []


def test_it_tells_its_version(cli):
    assert cli("--version").out == f"clinical-cascade {version('clinical-cascade')}\n"
