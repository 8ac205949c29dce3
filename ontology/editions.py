"""Which codes ICD-10 has: in WHO's edition, and in ICD-10-CM, which Spain uses as CIE-10-ES."""

import functools
from collections.abc import Iterable

from ontology.tabular import bare_codes

WHO, CM = "who", "cm"
# WHO has moved haemorrhoids to K64, but the Spanish edition that many hospitals use has not.
_WITHDRAWN = ("I84", *(f"I84{digit}" for digit in range(10)))


def exists(code: str, edition: str | None = None) -> bool:
    """Whether this edition, or else either one, has the code. Its dot is optional."""
    bare = code.replace(".", "")
    return (edition != WHO and bare in bare_codes()) or (edition != CM and bare in _who_codes())


def edition_of(codes: Iterable[str]) -> str | None:
    """The edition that has more of these codes, or None if they fit both alike."""
    lead = sum(exists(code, CM) - exists(code, WHO) for code in set(codes))
    return None if lead == 0 else CM if lead > 0 else WHO


@functools.cache
def _who_codes() -> frozenset[str]:
    import simple_icd_10

    return frozenset((*simple_icd_10.get_all_codes(with_dots=False), *_WITHDRAWN))
