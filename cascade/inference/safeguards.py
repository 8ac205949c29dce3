"""Fitting what tells when not to trust a finished model: outside, acceptance and drift."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from cascade.inference.held_out import HeldOut
from cascade.inference.outside import OutsideDetector, has_something_to_read
from cascade.inference.scorer import Scorer
from cascade.models.acceptance import MOST_PER_NOTE, fit_acceptance
from cascade.models.drift import NotesSummary
from cascade.models.experts.words import Words
from cascade.models.manifest import Components, Manifest
from cascade.models.outside import Measures, Outside, fit_outside
from cascade.models.rivals import find_rivals, medical_terms
from cascade.models.vocabulary import Vocabulary
from cascade.note import Note

Item = TypeVar("Item")

# More held-out notes than this would add time, and next to no precision.
_MOST_NOTES = 20_000
_NOTES_AT_A_TIME = 512
_FOLDS = 5


def fit_safeguards(
    scorer: Scorer,
    learned: Sequence[Note],
    unseen: Sequence[Note],
    held_out: HeldOut | None = None,
    *,
    rivals: bool = True,
) -> None:
    """Switch on the three components, and write their files into the scorer's folder.

    Args:
        scorer: The finished model's.
        learned: The anonymized notes that training drew on, with those of the classes it dropped.
        unseen: The calibration notes, also with those of dropped classes.
        held_out: Answers for some of `learned`, from fits that did not learn from them.
        rivals: Whether the model's codes are ICD-10's, so that its titles can be rivals.
    """
    manifest = scorer.manifest
    is_own = _own(learned, manifest)
    taught = list(itertools.compress(learned, is_own))
    words, patients = Words.of(note.text for note in taught), _patient_numbers(taught)
    vocabulary = Vocabulary.of(words, patients, medical_terms())
    scorer.outside = OutsideDetector(
        manifest, vocabulary, find_rivals(manifest.diseases) if rivals else None
    )
    scorer.outside.save(scorer.folder)

    answered = list(held_out.notes) if held_out else []
    dropped = _share_of_dropped(
        list(itertools.compress(learned, ~is_own)), taught, unseen, answered, manifest
    )
    scored = _answers(scorer, _sample([*unseen, *dropped]))
    pool = HeldOut.joined([held_out, scored]) if held_out else scored
    _fit(
        scorer,
        pool.select(_sample(range(len(pool.notes)))),
        _sample([*learned, *unseen]),
        _Taught({id(note) for note in taught}, vocabulary.leaving_one_out(words, patients)),
    )


def refit_safeguards(scorer: Scorer, unseen: Sequence[Note]) -> None:
    """Set the thresholds and the summary anew, on labelled notes that the model never saw."""
    if scorer.outside:
        notes = _sample(unseen)
        _fit(scorer, _answers(scorer, notes), notes, _Taught(set(), scorer.outside.vocabulary))


def carry_over(components: Components, mapping: Callable[[np.ndarray], np.ndarray]) -> None:
    """Move the stored probabilities to a changed model's scale. It proves no guarantee anew."""
    if acceptance := components.acceptance:
        moved = mapping(np.array([level.threshold for level in acceptance.levels])).tolist()
        levels = [
            level.model_copy(update={"threshold": threshold})
            for level, threshold in zip(acceptance.levels, moved, strict=True)
        ]
        components.acceptance = acceptance.model_copy(update={"levels": levels})
    if drift := components.drift:
        quantiles = np.sort(mapping(np.array(drift.confidence.quantiles))).tolist()
        confidence = drift.confidence.model_copy(update={"quantiles": quantiles})
        components.drift = drift.model_copy(update={"confidence": confidence})


@dataclasses.dataclass(frozen=True)
class _Taught:
    """The notes that the vocabulary came from, by identity, and the one to measure them with."""

    notes: set[int]
    vocabulary: Vocabulary

    def measure(
        self,
        detector: OutsideDetector,
        notes: Sequence[Note],
        measure: Callable[[OutsideDetector, np.ndarray], Measures],
    ) -> Measures:
        """Call `measure` on a few rows at a time, and put its results in the notes' order."""
        taught = np.array([id(note) in self.notes for note in notes], bool)
        fair = dataclasses.replace(detector, vocabulary=self.vocabulary)
        rows, parts = [], []
        for chosen, own in ((taught, fair), (~taught, detector)):
            for chunk in _chunks(np.flatnonzero(chosen)):
                rows.append(chunk)
                parts.append(measure(own, chunk))
        order = np.argsort(np.concatenate(rows))
        return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}


def _fit(scorer: Scorer, pool: HeldOut, everyone: Sequence[Note], taught: _Taught) -> None:
    manifest, detector = scorer.manifest, scorer.outside
    components, task = manifest.components, manifest.task
    assert detector
    closed = not components.selection and (
        detector.rivals is not None or all(disease.notes for disease in manifest.diseases)
    )

    def fit(measures: Measures, own: np.ndarray) -> Outside:
        return fit_outside(measures, own, rivals=detector.rivals is not None, closed=closed)

    def for_tests(detector: OutsideDetector, rows: np.ndarray) -> Measures:
        texts = [pool.notes[row].text for row in rows]
        return detector.measure(texts, pool.diseases[rows, 0], pool.probabilities[rows, 0])

    def for_summary(detector: OutsideDetector, rows: np.ndarray) -> Measures:
        return vars(detector.vocabulary.measure(Words.of(everyone[row].text for row in rows)))

    if not pool.notes:
        components.outside = fit(
            detector.measure([], np.empty(0, int), np.empty(0)), np.empty(0, bool)
        )
        return
    measures, own = taught.measure(detector, pool.notes, for_tests), _own(pool.notes, manifest)
    components.outside = fit(measures, own)
    outside = _out_of_fold(fit, measures, own)
    outside |= np.array([not has_something_to_read(note.text) for note in pool.notes])

    width = min(MOST_PER_NOTE if components.selection else 1, pool.diseases.shape[1])
    chances = np.where(outside[:, None], 0, pool.probabilities[:, :width])
    if (selected := task.selected(chances)) is not None:
        chances = chances * selected
    # One patient's notes are alike, so only one of them counts as a trial.
    _, apart = np.unique(_patient_numbers(pool.notes), return_index=True)
    components.acceptance = fit_acceptance(chances[apart], pool.right(manifest)[apart, :width])

    words = taught.measure(detector, everyone, for_summary)
    labels = [manifest.diseases[column].label for column in pool.diseases[:, 0]]
    components.drift = NotesSummary.of(
        labels, pool.probabilities[:, 0], int(outside.sum()), words["length"], words["unfamiliar"]
    )


def _out_of_fold(
    fit: Callable[[Measures, np.ndarray], Outside], measures: Measures, own: np.ndarray
) -> np.ndarray:
    """Each note's verdict from tests that were set without it, as a new note's will be."""
    flags = np.zeros(len(own), bool)
    for fold in range(_FOLDS):
        inside = np.arange(len(own)) % _FOLDS == fold
        tests = fit({name: values[~inside] for name, values in measures.items()}, own[~inside])
        flags[inside] = tests.flags(measures)[inside]
    return flags


def _share_of_dropped(
    dropped: list[Note],
    taught: Sequence[Note],
    unseen: Sequence[Note],
    answered: Sequence[Note],
    manifest: Manifest,
) -> list[Note]:
    """Enough notes of dropped classes to give them their true share of the held-out notes.

    The split keeps the rarest classes out of the calibration notes, but they do come in.
    """
    present = _own([*unseen, *answered], manifest)
    among_unseen = _own(unseen, manifest)
    odds = (len(dropped) + (~among_unseen).sum()) / max(1, len(taught) + among_unseen.sum())
    missing = round(odds * present.sum()) - (~present).sum()
    taken = {id(note) for note in answered}
    return _sample([note for note in dropped if id(note) not in taken], max(0, missing))


def _own(notes: Iterable[Note], manifest: Manifest) -> np.ndarray:
    """Which notes have a diagnosis that the model can suggest."""
    labels, task = {disease.label for disease in manifest.diseases}, manifest.task
    return np.array([any(d.label in labels for d in task.targets(note)) for note in notes], bool)


def _answers(scorer: Scorer, notes: Sequence[Note]) -> HeldOut:
    parts = [HeldOut.of([], np.empty((0, len(scorer.manifest.diseases))))]
    for rows in _chunks(np.arange(len(notes))):
        chunk = [notes[row] for row in rows]
        parts.append(HeldOut.of(chunk, scorer.score([note.text for note in chunk]).log_probs))
    return HeldOut.joined(parts)


def _patient_numbers(notes: Sequence[Note]) -> np.ndarray:
    """The same number for one patient's notes and, where there is no patient, for one text."""
    numbers: dict[tuple[bool, str], int] = {}
    keys = ((bool(note.patient), note.patient or note.text) for note in notes)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], int)


def _sample(items: Sequence[Item], count: int = _MOST_NOTES) -> list[Item]:
    """At most `count` of them, shuffled in the same way every time."""
    return [items[i] for i in np.random.default_rng(0).permutation(len(items))[:count]]


def _chunks(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[i : i + _NOTES_AT_A_TIME] for i in range(0, len(rows), _NOTES_AT_A_TIME)]
