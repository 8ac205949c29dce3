"""What notes say of each category without naming it. data/findings/README.md explains the files."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence

from ontology.resources import list_files, read_names


@functools.cache
def findings_of(system: str) -> Mapping[str, Sequence[str]]:
    """Each category's typical symptoms, signs, tests and treatments. Only ICD-10 has any."""
    findings = defaultdict(list)
    for file in list_files("findings", f"{system}_"):
        for category, finding in read_names(file):
            findings[category].append(finding)
    return dict(findings)
