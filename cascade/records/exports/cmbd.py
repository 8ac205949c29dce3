"""The clinical columns of the RAE-CMBD, Spain's discharge register (Real Decreto 69/2015)."""

import logging
from collections.abc import Iterable, Iterator, Sequence

from cascade.records.exports.record import ICD10CM, Coded, Record, by_episode
from ontology.codes import ICD10

logger = logging.getLogger(__name__)

_DIAGNOSES, _PROCEDURES, _OUTSIDE_PROCEDURES, _MORPHOLOGIES = 20, 20, 6, 6
# Not the register's. It appears only when an episode has something that fits no column.
_LEFT_OVER = "NO_CABEN"


def cmbd_rows(records: Iterable[Record]) -> Iterator[dict[str, str]]:
    """A row for each episode, with the columns in the order of the decree's Anexo II.a."""
    overfull = 0
    for episode in by_episode(records):
        diagnoses, procedures, morphologies = (
            # CIAP-2's K86 is hypertension, and the register would read it as a pancreas's disease.
            episode.diagnoses[:_DIAGNOSES] if episode.system in (None, ICD10, ICD10CM) else [],
            episode.procedures[:_PROCEDURES],
            episode.morphologies[:_MORPHOLOGIES],
        )
        principal, *secondary = _numbered("D", _codes(diagnoses), _DIAGNOSES)
        principal_poa, *secondary_poa = _numbered("POAD", [d.poa for d in diagnoses], _DIAGNOSES)
        row = dict(
            [
                ("EPISODIO", episode.episode or episode.id),
                *(principal, principal_poa, *secondary, *secondary_poa),
                *_numbered("PROC", _codes(procedures), _PROCEDURES),
                # A note doesn't say reliably which procedures another hospital did.
                *_numbered("PROCEXT", [], _OUTSIDE_PROCEDURES),
                *_numbered("M", _codes(morphologies), _MORPHOLOGIES),
            ]
        )
        placed = {each for each in (*diagnoses, *procedures, *morphologies) if each.code}
        everything = (*episode.diagnoses, *episode.procedures, *episode.morphologies)
        if left := [each.code or each.label for each in everything if each not in placed]:
            row[_LEFT_OVER] = " | ".join(left)
            overfull += 1
        yield episode.with_kept(row)
    if overfull:
        logger.warning(
            "Episodes with more codes than the register has columns, or a diagnosis with no "
            "ICD-10 code: %d. Those are in the column %s.",
            overfull,
            _LEFT_OVER,
        )


def _codes(listed: Sequence[Coded]) -> list[str | None]:
    return [each.code for each in listed]


def _numbered(name: str, values: list[str | None], count: int) -> list[tuple[str, str]]:
    padded = values + [None] * (count - len(values))
    return [(f"{name}{number}", value or "") for number, value in enumerate(padded, 1)]
