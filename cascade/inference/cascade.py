"""A trained model: load it, and ask it about notes."""

import dataclasses
import itertools
import logging
import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from anonymize import Anonymizer
from cascade.config import Precision
from cascade.deidentify.running import anonymize_notes, build_anonymizer, lists_fingerprint
from cascade.errors import CascadeError
from cascade.files import atomic_folder, user_path
from cascade.inference.explain import find_reasons
from cascade.inference.prediction import Prediction, Request, Suggestion
from cascade.inference.scorer import Scorer
from cascade.labels.spelling import relabel
from cascade.models.calibration import conformal_threshold
from cascade.models.folder import SEEN_NOTES, check_destination, required_file
from cascade.models.hardware import Hardware
from cascade.models.manifest import Manifest
from cascade.models.scores import Scores
from cascade.models.seen import SeenNotes
from cascade.note import Note, ReadOptions
from cascade.records.notes import NoteReader, NoteSource, read_notes

logger = logging.getLogger(__name__)


class Cascade:
    """Made by `train` or `Cascade.load`. Underscored methods serve this package alone."""

    def __init__(self, folder: Path, hardware: Hardware, lists: Path | None = None) -> None:
        self.folder = folder.absolute()
        self.manifest = Manifest.load(folder)
        self.labels = [disease.label for disease in self.manifest.diseases]
        self._scorer = Scorer.load(folder, self.manifest, hardware)
        self._hardware = hardware
        self._lists = lists

    @classmethod
    def load(
        cls,
        folder: str | Path,
        *,
        lists: str | Path | None = None,
        device: str | None = None,
        precision: Precision = "auto",
        batch_tokens: int | None = None,
    ) -> "Cascade":
        """Open a model folder. `lists` are the anonymizer's word lists, if it was given any."""
        hardware = Hardware.choose(device, precision, batch_tokens)
        return cls(user_path(folder), hardware, user_path(lists) if lists else None)

    def predict(
        self,
        notes: NoteSource,
        k: int = 2,
        *,
        coverage: float | None = None,
        min_confidence: float | None = None,
        explain: bool = False,
        read: ReadOptions | None = None,
    ) -> list[Prediction]:
        """The top k diagnoses of each note, or with `coverage` its conformal set, in order."""
        request = Request(k, coverage, min_confidence, explain)
        return list(self._stream(self._read(notes, read), request))

    def stream(
        self,
        notes: NoteSource,
        k: int = 2,
        *,
        coverage: float | None = None,
        min_confidence: float | None = None,
        explain: bool = False,
        read: ReadOptions | None = None,
    ) -> Iterator[Prediction]:
        """As `predict`, holding only a few notes in memory at a time."""
        return self._stream(self._read(notes, read), Request(k, coverage, min_confidence, explain))

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Copy the model to a folder of its own."""
        source, destination = self._unchanged_folder(), user_path(folder)
        if source.resolve() in destination.resolve().parents:
            raise CascadeError(f"{destination} is inside the model's own folder. Give another.")
        check_destination(destination, overwrite)
        with atomic_folder(destination) as draft:
            shutil.copytree(source, draft, dirs_exist_ok=True)

    def _unchanged_folder(self) -> Path:
        """For the files that are read long after loading, when a new training may be there."""
        stored, loaded = Manifest.load(self.folder), self.manifest
        fields = ("data_fingerprint", "settings", "diseases")
        if any(getattr(stored, name) != getattr(loaded, name) for name in fields):
            raise CascadeError(f"{self.folder} holds another model by now. Load it again.")
        return self.folder

    def _own(self, temporary: tempfile.TemporaryDirectory) -> None:
        """Keep the folder that holds this model for as long as the model lives."""
        weakref.finalize(self, temporary.cleanup)

    @cached_property
    def _anonymizer(self) -> Anonymizer | None:
        settings = self.manifest.components.anonymizer
        if settings is None:
            if self._lists:
                logger.warning("This model does not anonymize, so --lists has no effect.")
            return None
        given = lists_fingerprint(self._lists) if self._lists else None
        if given != settings.lists_fingerprint:
            logger.warning(
                "These are not the word lists that the model was trained with, so notes are "
                "masked differently."
                if given
                else "The model was trained with word lists that are missing now, so names may "
                "go unmasked. Give their folder with --lists."
            )
        return build_anonymizer(
            settings.profile, lists=self._lists, keep_measurements=settings.keep_measurements
        )

    def _read(self, source: NoteSource, options: ReadOptions | None = None) -> NoteReader:
        options = options or ReadOptions()
        columns = options.text_columns or tuple(self.manifest.text_columns)
        return read_notes(source, dataclasses.replace(options, text_columns=columns))

    def _relabel(self, notes: Iterable[Note]) -> list[Note]:
        manifest = self.manifest
        return relabel(notes, label_from=manifest.label_from, label_map=manifest.label_map)

    def _anonymize(self, notes: Iterable[Note]) -> Iterator[Note]:
        return anonymize_notes(notes, self._anonymizer) if self._anonymizer else iter(notes)

    def _score(self, texts: Sequence[str]) -> Scores:
        return self._scorer.score(texts)

    def _score_oracle(self, texts: Sequence[str], labels: Sequence[str]) -> np.ndarray:
        prefixes = {path[-1]: path[:-1] for path in self._scorer.architecture.tree.paths}
        return self._scorer.score_given(texts, [prefixes[label] for label in labels])

    def _threshold(self, coverage: float) -> float | None:
        calibration = self.manifest.components.conformal
        return conformal_threshold(calibration, coverage) if calibration else None

    def _has_seen(self, notes: Iterable[Note]) -> list[bool]:
        seen = SeenNotes.load(required_file(self._unchanged_folder(), SEEN_NOTES))
        return seen.contains(note.text for note in notes)

    def _stream(
        self, notes: Iterable[Note], request: Request, tally: Counter[str] | None = None
    ) -> Iterator[Prediction]:
        """Notes that were not read whole get a warning, or are counted in the caller's `tally`."""
        # Not a generator itself, so that a bad request fails before any output starts.
        threshold = self._checked_threshold(request.coverage) if request.coverage else None
        return self._predictions(self._anonymize(notes), request, threshold, tally)

    def _checked_threshold(self, coverage: float) -> float:
        count = len(self.manifest.components.conformal or ())
        threshold = self._threshold(coverage)
        if threshold is None:
            raise CascadeError(
                f"{self.folder} was trained with no calibration notes, which --coverage needs. "
                "Train with calibration_size=0.1, or use -k."
            )
        if coverage > count / (count + 1):
            raise CascadeError(
                f"{self.folder} has {count} calibration notes, too few to vouch for a coverage "
                f"of {coverage}. Ask for {int(1000 * count / (count + 1)) / 1000} at most, or "
                "train with a larger calibration_size."
            )
        return threshold

    def _predictions(
        self,
        notes: Iterator[Note],
        request: Request,
        threshold: float | None,
        tally: Counter[str] | None,
    ) -> Iterator[Prediction]:
        unread = Counter[str]() if tally is None else tally
        while chunk := list(itertools.islice(notes, self._hardware.chunk_notes)):
            texts = [note.text for note in chunk if note.text.strip()]
            scores = self._score(texts) if texts else Scores(np.empty((0, 0)), {})
            unread.update(empty=len(chunk) - len(texts), cut=len(scores.cut))
            rows = iter(range(len(texts)))
            for note in chunk:
                prediction = request.unanswered(note)
                if note.text.strip():
                    prediction = self._answer(prediction, scores, next(rows), request, threshold)
                yield prediction
        if tally is None:
            warn_of_unread(unread)

    def _answer(
        self, blank: Prediction, scores: Scores, row: int, request: Request, threshold: float | None
    ) -> Prediction:
        probabilities = np.exp(scores.log_probs[row])
        count = request.k if threshold is None else max(1, (probabilities >= threshold).sum())
        ranked = np.argsort(-scores.log_probs[row], kind="stable")[:count]
        diseases = self.manifest.diseases
        confidence = float(probabilities[ranked[0]])
        reasons = None
        if request.explain:
            score = partial(self._scorer.score_shortened, blank.text)
            reasons = find_reasons(blank.text, ranked[0], confidence, score)
        return dataclasses.replace(
            blank,
            suggestions=[
                Suggestion(diseases[i].label, diseases[i].code, float(probabilities[i]))
                for i in ranked
            ],
            relations=dict(diseases[ranked[0]].relations),
            stages={stage: guesses[row] for stage, guesses in scores.stages.items()},
            review=None if request.min_confidence is None else confidence < request.min_confidence,
            reasons=reasons,
        )


def warn_of_unread(tally: Counter[str]) -> None:
    if tally["empty"]:
        logger.warning("Empty notes, which get no suggestion: %d.", tally["empty"])
    if tally["cut"]:
        logger.warning("Notes longer than the encoder reads (see max_windows): %d.", tally["cut"])
