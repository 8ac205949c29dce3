"""Holding each note's selection to the rules of the classification."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from cascade.analysis import Analysis
from cascade.models.manifest import Manifest
from cascade.models.scores import Ranked
from cascade.models.sources.names import Names
from cascade.models.task import SeveralDiagnoses
from ontology import cie10es
from ontology.catalogue import Catalogue
from ontology.checks import Violation, can_be_principal, check_record, is_poa_exempt
from ontology.codes import DIAGNOSIS, ICD10

# Those that a lone diagnosis is held to, and those of a whole record.
_OF_THE_PATIENT = ("sex", "age")
_OF_THE_RECORD = ("excludes1", "not_final", "missing_code")
# A rule that more of the hospital's records than this break is not its rule.
_HABIT = 0.1
# What is left of the probability of a code that the rules forbid.
_FORBIDDEN = math.log(0.05)
_MOST_CORRECTIONS, _MOST_TRIED = 30, 40


class Rules:
    def __init__(self, manifest: Manifest, names: Names | None) -> None:
        self.manifest = manifest
        self.names = names

    def violations(self, columns: Iterable[int], note: Analysis) -> list[Violation]:
        """Of a record with these codes, the principal first."""
        diseases = self.manifest.diseases
        return self._violations([c for at in columns if (c := diseases[at].code)], note)

    def kept_by(self, records: Sequence[tuple[Sequence[int], Analysis]]) -> list[str]:
        """The rules that these records, a hospital's own, don't break as a habit."""
        broken = Counter(r for each in records for r in {v.rule for v in self.violations(*each)})
        rules = _OF_THE_PATIENT + (() if self.manifest.task.is_exclusive else _OF_THE_RECORD)
        return [rule for rule in rules if broken[rule] <= _HABIT * len(records)]

    def is_poa_exempt(self, code: str | None) -> bool:
        return bool(
            code and self.manifest.code_system == ICD10 and is_poa_exempt(code, self._flags)
        )

    def applied(self, ranked: Ranked) -> Ranked:
        """With forbidden codes made unlikely, needed ones selected, and the principal first."""
        if rules := self.manifest.components.rules:
            log_probs = self._never_empty(ranked)
            selected = self.manifest.task.selected(np.exp(log_probs))
            for codes, row, own, note in zip(
                ranked.codes, log_probs, selected, ranked.notes.analyses, strict=True
            ):
                if any(
                    v.rule in rules.enforced for v in self.violations(codes[own].tolist(), note)
                ):
                    self._correct(codes, row, note, rules.enforced)
            ranked = dataclasses.replace(ranked, log_probs=log_probs).likeliest_first()
        return ranked if self.manifest.task.is_exclusive else self._principal_first(ranked)

    def _never_empty(self, ranked: Ranked) -> np.ndarray:
        """Where what was learned would select no diagnosis, the guidelines' own are selected.

        A model of long reports is unsure of a short note, and may share a name among three depths.
        """
        log_probs, task = ranked.log_probs.copy(), self.manifest.task
        if self.names is None or not isinstance(task, SeveralDiagnoses):
            return log_probs
        is_diagnosis = self._is_diagnosis[ranked.codes]
        empty = np.flatnonzero(~(task.selected(np.exp(log_probs)) & is_diagnosis).any(axis=1))
        for row, reading in zip(empty, self.names.read(ranked.notes.select(empty)), strict=True):
            recorded = np.isin(ranked.codes[row], list(reading.record)) & is_diagnosis[row]
            log_probs[row, recorded] = math.log(task.threshold) + 1e-6
        return log_probs

    def _correct(
        self, codes: np.ndarray, log_probs: np.ndarray, note: Analysis, enforced: Sequence[str]
    ) -> None:
        """Change one note's `log_probs` in place, a violation at a time."""
        names = [self.manifest.diseases[column].code or "" for column in codes.tolist()]
        forbidden: set[int] = set()

        def broken(places: Iterable[int]) -> list[Violation]:
            found = self._violations([names[at] for at in places if names[at]], note)
            return [violation for violation in found if violation.rule in enforced]

        for _ in range(_MOST_CORRECTIONS):
            chosen = np.flatnonzero(self.manifest.task.selected(np.exp(log_probs)[None])).tolist()
            if not (found := broken(chosen)):
                return
            fault = found[0]
            weakest = min(
                (at for at in chosen if names[at] in fault.codes), key=log_probs.__getitem__
            )
            others = [at for at in range(len(names)) if at not in chosen and at not in forbidden]
            mends: Iterable[int] = ()
            if fault.rule == "not_final":
                below = (at for at in others if names[at].startswith(names[weakest]))
                mends = (at for at in below if not any(v.rule == fault.rule for v in broken([at])))
            elif fault.rule == "missing_code":
                mends = (
                    at for at in others[:_MOST_TRIED] if len(broken([*chosen, at])) < len(found)
                )
            if (mend := next(iter(mends), None)) is not None:
                log_probs[mend] = log_probs[weakest]
            if mend is None or fault.rule == "not_final":
                log_probs[weakest] += _FORBIDDEN
                forbidden.add(weakest)

    def _principal_first(self, ranked: Ranked) -> Ranked:
        merit = np.full(ranked.codes.shape, -np.inf)
        cells = np.nonzero(self.manifest.task.selected(np.exp(ranked.log_probs)))
        barred = np.array([self._bar(column) for column in ranked.codes[cells].tolist()])
        has_order = self.manifest.components.ranker and self.manifest.components.ranker.principal
        merit[cells] = (ranked.principal if has_order else ranked.log_probs)[cells] - barred
        places = np.arange(ranked.codes.shape[1])
        return ranked.in_order(np.argsort(places != merit.argmax(axis=1)[:, None], kind="stable"))

    def _bar(self, column: int) -> float:
        """What keeps a code from being the principal one, unless the note has no better."""
        disease = self.manifest.diseases[column]
        if disease.kind != self.manifest.kind:
            return np.inf
        is_ruled = disease.code and disease.kind == DIAGNOSIS and self.manifest.final_codes
        return 1e3 * bool(is_ruled and not can_be_principal(disease.code or "", self._flags))

    def _violations(self, codes: list[str], note: Analysis) -> list[Violation]:
        return check_record(codes, note.sex, note.age, self._flags, catalogue=self._catalogue)

    @cached_property
    def _is_diagnosis(self) -> np.ndarray:
        return np.array([disease.kind == DIAGNOSIS for disease in self.manifest.diseases])

    @cached_property
    def _flags(self) -> dict[str, frozenset[str]]:
        return {d.code: frozenset(d.flags) for d in self.manifest.diseases if d.flags and d.code}

    @cached_property
    def _catalogue(self) -> Catalogue | None:
        """None for CIE-10-ES. Any other model is held to its own codes."""
        manifest = self.manifest
        edition = manifest.edition if manifest.final_codes else None
        if edition == cie10es.EDITION:
            return None
        codes = dict.fromkeys(filter(None, (disease.code for disease in manifest.diseases)), ())
        return Catalogue(manifest.code_system, codes, edition)
