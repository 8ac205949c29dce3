"""pyproject.toml declares what the source imports."""

import sys
import tomllib
from importlib.metadata import packages_distributions

from packaging.utils import canonicalize_name

from scripts import requirements
from tests.test_layout import imported_packages

OWN = {"anonymize", "cascade", "ontology"}


def test_every_imported_library_is_declared():
    extras = tomllib.loads(requirements.PROJECT.read_text())["project"]["optional-dependencies"]
    listed = requirements.declared() + extras["medcat"] + extras["translate"]
    declared = {canonicalize_name(requirements.name_of(each)) for each in listed}
    imported = {name for folder in OWN for name in imported_packages(folder)}
    homes = packages_distributions()
    undeclared = [
        name
        for name in imported - OWN - sys.stdlib_module_names
        if declared.isdisjoint(map(canonicalize_name, homes.get(name, [name])))
    ]
    assert undeclared == []


def test_every_library_has_a_lower_bound_to_check():
    assert [each for each in requirements.lowest() if "==" not in each.partition(";")[0]] == []
