"""The procedures of CIE-10-ES, which are ICD-10-PCS."""

from ontology.codes import PCS, is_code

LENGTH = 7


def is_possible(code: str) -> bool:
    return is_code(code, PCS)
