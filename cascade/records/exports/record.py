"""A coded record, as it goes back to the record system. It holds no text of its note."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from ontology.codes import ICD10, ICDO, PCS
from ontology.editions import CM, edition_of

logger = logging.getLogger(__name__)

ICD10CM = "icd10cm"


class Coded(NamedTuple):
    label: str
    code: str | None
    # Whether a diagnosis was present on admission: S, N, D, I or E.
    poa: str | None = None


@dataclass(frozen=True, kw_only=True)
class Record:
    id: str
    # A withdrawn record had been decided, and its decision was undone.
    status: Literal["suggested", "coded", "rejected", "withdrawn"] = "suggested"
    episode: str | None = field(default=None, repr=False)
    kept: Mapping[str, str] = field(default_factory=dict, repr=False)
    # The principal one comes first.
    diagnoses: Sequence[Coded] = ()
    procedures: Sequence[Coded] = ()
    morphologies: Sequence[Coded] = ()
    # Of the diagnoses, as `system_of` gives it.
    system: str | None = None
    model: str = ""
    coder: str | None = None
    decided: str | None = None
    # Stays the same when the record is corrected, and is no other record's. Ids may repeat.
    key: str | None = None
    # Never written. It only keeps apart two patients' episodes that have the same number.
    patient: str | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """A row of the table. `labels` and `poa` go with `codes`, by position."""
        own = {
            "id": self.id,
            "episode": self.episode,
            "status": self.status,
            "principal": self.diagnoses[0].code if self.diagnoses else None,
            "codes": [each.code for each in self.diagnoses],
            "labels": [each.label for each in self.diagnoses],
            "poa": [each.poa for each in self.diagnoses],
            "procedures": [each.code for each in self.procedures],
            "morphologies": [each.code for each in self.morphologies],
            "coder": self.coder,
            "decided": self.decided,
            "model": self.model,
            "key": self.key,
        }
        return self.with_kept(own)

    def with_kept(self, row: dict[str, Any]) -> dict[str, Any]:
        """The kept columns go after the first, and never take the place of one of ours."""
        kept = {f"{name}_kept" if name in row else name: cell for name, cell in self.kept.items()}
        first, *rest = row.items()
        return dict([first, *kept.items(), *rest])


def system_of(code_system: str | None, codes: Iterable[str | None]) -> str:
    """A model's code system, with ICD-10-CM told from WHO's edition by the model's codes."""
    system = code_system or ICD10
    return ICD10CM if system == ICD10 and edition_of(filter(None, codes)) == CM else system


def by_episode(records: Iterable[Record]) -> list[Record]:
    """One record for each episode. A note with no episode is one by itself.

    The last note to come in, which is usually the discharge report, names the principal diagnosis.
    """
    records = list(map(_by_kind, records))
    patients = defaultdict(set)
    for record in records:
        if record.patient:
            patients[record.episode].add(record.patient)
    episodes = defaultdict(list)
    for place, record in enumerate(records):
        patient = record.patient if len(patients[record.episode]) > 1 else None
        episodes[(record.episode, patient) if record.episode else place].append(record)
    principals = ({r.diagnoses[0][:2] for r in notes if r.diagnoses} for notes in episodes.values())
    if disputed := sum(len(named) > 1 for named in principals):
        logger.warning(
            "Episodes whose notes name different principal diagnoses: %d. The last note's is used.",
            disputed,
        )
    return [_joined(notes) for notes in episodes.values()]


def _by_kind(record: Record) -> Record:
    """A model of morphologies alone, or of procedures, gives them in the diagnoses' place."""
    if record.system == ICDO:
        return replace(record, diagnoses=(), morphologies=[*record.diagnoses, *record.morphologies])
    if record.system == PCS:
        return replace(record, diagnoses=(), procedures=[*record.diagnoses, *record.procedures])
    return record


def _joined(notes: list[Record]) -> Record:
    latest = notes[::-1]
    standing = [note for note in latest if note.status != "withdrawn"] or latest
    return replace(
        next((note for note in standing if note.diagnoses), standing[0]),
        kept={name: cell for note in notes for name, cell in note.kept.items() if cell},
        diagnoses=_distinct(note.diagnoses for note in latest),
        procedures=_distinct(note.procedures for note in latest),
        morphologies=_distinct(note.morphologies for note in latest),
    )


def _distinct(lists: Iterable[Sequence[Coded]]) -> list[Coded]:
    first: dict[str, Coded] = {}
    for each in (each for listed in lists for each in listed):
        first.setdefault(each.code or each.label, each)
    return list(first.values())
