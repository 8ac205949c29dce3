"""Procedures and morphologies, which a model of several diagnoses may hold beside them."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from cascade.models.tree import Disease
from cascade.training.catalogued import built_in, names_at_depth
from cascade.training.corpus import Split
from cascade.training.splits import TRAIN, VALIDATION
from ontology.catalogue import Catalogue
from ontology.codes import ICD10, ICDO, MORPHOLOGY, PCS, PROCEDURE, is_code, kind_of
from ontology.results import UNKNOWN

logger = logging.getLogger(__name__)


def without_procedures(catalogue: Catalogue | None) -> tuple[Catalogue | None, dict[str, str]]:
    """The Ministry's two tables come as one: its diagnoses, and its procedures' titles."""
    if catalogue is None or not catalogue.flags or catalogue.system != ICD10:
        return catalogue, {}
    procedures = {c: names[0] for c, names in catalogue.titles.items() if kind_of(c) == PROCEDURE}
    diagnoses = {c: names for c, names in catalogue.titles.items() if c not in procedures}
    return dataclasses.replace(catalogue, titles=diagnoses), procedures


def other_codes(
    split: Split, relations: Collection[str], official: Mapping[str, str], *, unlabelled_too: bool
) -> Iterator[tuple[Catalogue, list[Disease], list[tuple[str, ...]]]]:
    """For each kind that the notes have: its catalogue, its codes, and their names.

    `official` has the Ministry's titles of procedures, which take the place of ours.
    """
    if split.task.is_exclusive or split.code_system in (PCS, ICDO):
        return
    notes, unknown = split.parts[TRAIN] + split.parts[VALIDATION], dict.fromkeys(relations, UNKNOWN)
    kinds = ((PROCEDURE, PCS, "procedures"), (MORPHOLOGY, ICDO, "morphologies"))
    for kind, system, field in kinds:
        counts = Counter(code for n in notes for code in getattr(n, field) if is_code(code, system))
        if others := sum(len(getattr(note, field)) for note in notes) - counts.total():
            logger.warning("The %s that are no %s code are not learned: %d.", field, system, others)
        if counts or (unlabelled_too and split.code_system == ICD10):
            catalogue = built_in(system, counts)
            names = names_at_depth(catalogue, counts)
            codes = sorted({*names, *counts}, key=lambda code: (-counts[code], code))
            own = [
                Disease(official.get(c) or catalogue.title(c) or c, c, unknown, counts[c], kind)
                for c in codes
            ]
            yield catalogue, own, [names.get(code, ()) for code in codes]
