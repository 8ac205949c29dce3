"""What notes say of each category without naming it. A README in each folder explains its files."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence

from ontology.resources import list_files, read_names


def findings_of(system: str) -> Mapping[str, Sequence[str]]:
    """Each category's typical symptoms, signs, tests and treatments. Only ICD-10 has any."""
    return _by_category("findings", system)


def referrals_of(system: str) -> Mapping[str, Sequence[str]]:
    """A few synthetic referrals for each category. Only ICD-10 has any."""
    return _by_category("referrals", system)


@functools.cache
def _by_category(folder: str, system: str) -> Mapping[str, Sequence[str]]:
    texts = defaultdict(list)
    for file in list_files(folder, f"{system}_"):
        for category, text in read_names(file):
            texts[category].append(text)
    return dict(texts)
