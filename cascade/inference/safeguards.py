"""Fitting what tells when not to trust a finished model: outside, acceptance and drift."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from cascade.inference.held_out import HeldOut
from cascade.inference.outside import OutsideDetector, has_something_to_read
from cascade.inference.pieces import collector_paused
from cascade.inference.scorer import Scorer
from cascade.inference.trials import chunks, gather_trials, is_own, sample
from cascade.models.acceptance import MOST_PER_NOTE, Acceptance, fit_acceptance
from cascade.models.drift import NotesSummary
from cascade.models.manifest import Components
from cascade.models.outside import Measures, Outside, fit_outside
from cascade.models.patients import patient_numbers
from cascade.models.rivals import find_rivals, medical_terms
from cascade.models.sources.notes import AnalysedNotes
from cascade.models.sources.words import Words
from cascade.models.style import Style, style_of
from cascade.models.vocabulary import Vocabulary
from cascade.note import Note

_FOLDS = 5
# With fewer notes held out from the encoder, the words' many more prove more.
_ENOUGH_FOR_ACCEPTANCE = 2_000


@collector_paused()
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
    taught = list(itertools.compress(learned, is_own(learned, manifest)))
    words, patients = Words.of(note.text for note in taught), patient_numbers(taught)
    vocabulary = Vocabulary.of(words, patients, medical_terms())
    detector = OutsideDetector(
        manifest, vocabulary, find_rivals(manifest.diseases) if rivals else None
    )
    detector.save(scorer.folder)
    scorer.outside = detector

    fitter = _Fitter(
        detector, {id(note) for note in taught}, vocabulary.leaving_one_out(words, patients)
    )
    trials = gather_trials(manifest, scorer.score, unseen, learned, held_out)
    fitter.fit(trials, sample([*learned, *unseen]))
    if held_out and held_out.words_only and len(trials.notes) < _ENOUGH_FOR_ACCEPTANCE:
        trials = gather_trials(manifest, scorer.score_words, unseen, learned, held_out.words_only)
        acceptance = fitter.acceptance(trials, *fitter.outside(trials)[1:])
        manifest.components.acceptance = acceptance.model_copy(update={"words_only": True})


def refit_safeguards(scorer: Scorer, unseen: Sequence[Note]) -> None:
    """Set the thresholds and the summary anew, on labelled notes that the model never saw."""
    if (detector := scorer.outside).vocabulary:
        trials = gather_trials(scorer.manifest, scorer.score, unseen)
        detector = dataclasses.replace(detector, manifest=scorer.manifest)
        assert detector.vocabulary
        _Fitter(detector, set(), detector.vocabulary).fit(trials, trials.notes)


def carry_over(components: Components, mapping: Callable[[np.ndarray], np.ndarray]) -> None:
    """Move the stored probabilities to a changed model's scale. It proves no guarantee anew."""
    if (acceptance := components.acceptance) and not acceptance.words_only:
        moved = acceptance.reliability.after(mapping)
        components.acceptance = acceptance.model_copy(update={"reliability": moved})
    if drift := components.drift:
        quantiles = np.sort(mapping(np.array(drift.confidence.quantiles))).tolist()
        confidence = drift.confidence.model_copy(update={"quantiles": quantiles})
        components.drift = drift.model_copy(update={"confidence": confidence})


@dataclasses.dataclass(frozen=True)
class _Fitter:
    detector: OutsideDetector
    # The notes that the vocabulary came from, by identity, and the one to measure those with.
    taught: set[int]
    fair_vocabulary: Vocabulary

    def fit(self, trials: HeldOut, everyone: Sequence[Note]) -> None:
        """`everyone` are the notes whose length and wording the summary describes."""
        manifest = self.detector.manifest
        manifest.components.outside, outside, styles = self.outside(trials)
        if not trials.notes:
            return
        manifest.components.acceptance = self.acceptance(trials, outside, styles)

        def count(detector: OutsideDetector, rows: np.ndarray) -> Measures:
            assert detector.vocabulary
            notes = AnalysedNotes.of([everyone[row] for row in rows], assertions=False)
            return vars(detector.vocabulary.measure(notes.affirmed))

        words = self._measured(everyone, count)
        manifest.components.drift = NotesSummary.of(
            [manifest.diseases[column].label for column in trials.diseases[:, 0]],
            trials.probabilities[:, 0],
            int(outside.sum()),
            words["length"],
            words["unfamiliar"],
        )

    def outside(self, trials: HeldOut) -> tuple[Outside, np.ndarray, np.ndarray]:
        """The tests, each note's verdict from tests set without it, and each note's style."""
        manifest, rivals = self.detector.manifest, self.detector.rivals is not None
        listed = rivals or all(disease.notes for disease in manifest.diseases)
        exclusive = manifest.task.is_exclusive

        def measure(detector: OutsideDetector, rows: np.ndarray) -> Measures:
            chosen = [trials.notes[row] for row in rows]
            notes = AnalysedNotes.of(chosen, assertions=bool(manifest.components.assertions))
            found = detector.measure(notes, trials.diseases[rows, 0], trials.probabilities[rows, 0])
            return {**found, "style": style_of(notes, found["unfamiliar"])}

        measures, own = self._measured(trials.notes, measure), is_own(trials.notes, manifest)

        def fit(rows: np.ndarray) -> Outside:
            chosen = {name: values[rows] for name, values in measures.items()}
            return fit_outside(chosen, own[rows], rivals=rivals, listed=listed, exclusive=exclusive)

        flags = np.array([not has_something_to_read(note.text) for note in trials.notes], bool)
        folds = np.arange(len(own)) % _FOLDS
        for fold in range(_FOLDS):
            flags |= fit(folds != fold).flags(measures) & (folds == fold)
        return fit(np.arange(len(own))), flags, measures["style"]

    def acceptance(self, trials: HeldOut, outside: np.ndarray, styles: np.ndarray) -> Acceptance:
        manifest = self.detector.manifest
        width = 1 if manifest.task.is_exclusive else MOST_PER_NOTE
        style = Style.fit(styles)
        refused = outside | style.flags(styles) if style else outside
        chances = np.where(refused[:, None], 0, trials.probabilities[:, :width])
        chances = chances * manifest.task.selected(chances)
        # One patient's notes are alike, so only one of them counts as a trial.
        _, apart = np.unique(patient_numbers(trials.notes), return_index=True)
        right, learned = trials.right(manifest, width), self._training_notes(trials, width)
        fitted = fit_acceptance(chances[apart], right[apart], training_notes=learned[apart])
        return fitted.model_copy(update={"style": style})

    def _training_notes(self, trials: HeldOut, width: int) -> np.ndarray:
        """Those of each suggested diagnosis, less the patient's own, which would give it away."""
        manifest, patients = self.detector.manifest, patient_numbers(trials.notes).tolist()
        own = Counter(
            (patient, diagnosis.label)
            for patient, note in zip(patients, trials.notes, strict=True)
            if id(note) in self.taught and manifest.components.ranker
            for diagnosis in manifest.task.targets(note)
        )
        suggested = [[manifest.diseases[c] for c in row] for row in trials.diseases[:, :width]]
        return np.array(
            [
                [max(0, disease.notes - own[patient, disease.label]) for disease in diseases]
                for patient, diseases in zip(patients, suggested, strict=True)
            ]
        )

    def _measured(
        self, notes: Sequence[Note], measure: Callable[[OutsideDetector, np.ndarray], Measures]
    ) -> Measures:
        """Call `measure` on a few rows at a time, and put its results in the notes' order."""
        taught = np.array([id(note) in self.taught for note in notes], bool)
        fair = dataclasses.replace(self.detector, vocabulary=self.fair_vocabulary)
        batches = [(fair, rows) for rows in chunks(np.flatnonzero(taught))]
        batches += [(self.detector, rows) for rows in chunks(np.flatnonzero(~taught))]
        batches = batches or [(self.detector, np.empty(0, int))]
        parts = [measure(*batch) for batch in batches]
        order = np.argsort(np.concatenate([rows for _, rows in batches]))
        return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}
