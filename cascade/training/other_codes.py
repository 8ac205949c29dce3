"""Procedures and morphologies, which a model of several diagnoses may hold beside them."""

from collections import Counter
from collections.abc import Collection, Iterator

from cascade.models.tree import Disease
from cascade.training.catalogued import built_in, names_at_depth
from cascade.training.corpus import Split
from cascade.training.splits import TRAIN, VALIDATION
from ontology.catalogue import Catalogue
from ontology.codes import ICD10, ICDO, MORPHOLOGY, PCS, PROCEDURE, is_code
from ontology.results import UNKNOWN


def other_codes(
    split: Split, relations: Collection[str], *, unlabelled_too: bool
) -> Iterator[tuple[Catalogue, list[Disease], list[tuple[str, ...]]]]:
    """For each kind that the notes have: its catalogue, its codes, and their names."""
    if split.task.is_exclusive or split.code_system in (PCS, ICDO):
        return
    notes, unknown = split.parts[TRAIN] + split.parts[VALIDATION], dict.fromkeys(relations, UNKNOWN)
    kinds = ((PROCEDURE, PCS, "procedures"), (MORPHOLOGY, ICDO, "morphologies"))
    for kind, system, field in kinds:
        counts = Counter(code for n in notes for code in getattr(n, field) if is_code(code, system))
        if counts or (unlabelled_too and split.code_system == ICD10):
            catalogue = built_in(system, counts)
            names = names_at_depth(catalogue, counts)
            codes = sorted({*names, *counts}, key=lambda code: (-counts[code], code))
            own = [Disease(catalogue.title(c) or c, c, unknown, counts[c], kind) for c in codes]
            yield catalogue, own, [names.get(code, ()) for code in codes]
