"""Whether new notes, with no labels, are still like those that a model was trained on."""

import functools
import itertools
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from cascade.console import progress
from cascade.errors import CascadeError
from cascade.evaluation.drift_tests import FALSE_ALARMS, Signal, compare_summaries
from cascade.evaluation.inputs import as_model, name_of
from cascade.files import atomic_folder, check_replaceable, user_path, write_json
from cascade.inference.cascade import Cascade
from cascade.inference.prediction import Prediction
from cascade.inference.scorer import Scorer
from cascade.models.drift import NotesSummary
from cascade.models.sources.words import Words
from cascade.note import ReadOptions
from cascade.records.notes import NoteSource
from cascade.reports.drift import drift_page, drift_sentences
from cascade.reports.language import in_language
from ontology import cie10es
from ontology.codes import ICD10, chapter

FORMAT_VERSION = 1
RESULT, PAGE = "drift.json", "drift.html"
FEWEST_NOTES = 20
_NOTES_AT_A_TIME = 512


@dataclass(frozen=True)
class Drift:
    """How a batch of notes differs from a model's training notes.

    Attributes:
        model: The model's id.
        notes: How many notes were compared.
        empty: How many more had no text, and were left out.
        signals: The test of "confidence", "outside", "suggestions", "length" and "unfamiliar".
        model_name: That of the model's folder.
        source: That of the notes' file, if they came from one.
    """

    model: str
    notes: int
    empty: int
    signals: dict[str, Signal]
    model_name: str | None = None
    source: str | None = None

    @property
    def drifted(self) -> bool:
        """Whether anything moved by more than chance, and by enough to matter."""
        return any(signal.moved for signal in self.signals.values())

    def to_dict(self) -> dict[str, Any]:
        """What drift.json holds. Its `verdict` is in the current language."""
        figures = {"format_version": FORMAT_VERSION, "drifted": self.drifted, **asdict(self)}
        figures["false_alarms"] = FALSE_ALARMS
        return {**figures, "verdict": drift_sentences(figures)}


def drift(
    model: Cascade | str | Path,
    notes: NoteSource,
    *,
    out: str | Path | None = None,
    read: ReadOptions | None = None,
    language: str = "en",
) -> Drift:
    """Compare unlabelled notes with the summary that a model stored at training.

    Args:
        model: A model, or its folder.
        notes: Texts, mappings, a data frame, or the path of a file or folder.
        out: A folder for drift.json and drift.html. Neither holds any note's text.
        read: How to find the notes in a table.
        language: That of the page and of the verdict in drift.json, "en" or "es".

    Returns:
        Whether the notes drifted, and what moved.

    Raises:
        CascadeError: The model stored no summary, there are under 20 notes, the notes can't be
            read, or `out` holds other files.
    """
    with in_language(language):
        model = as_model(model, None)
        if out is not None:
            _check_out(user_path(out), model)
        result = measure_drift(model.scorer, progress(model.stream(notes, 1, read=read), "Reading"))
        result = replace(result, model_name=name_of(model.folder), source=name_of(notes))
        if out is not None:
            figures = result.to_dict()
            with atomic_folder(user_path(out)) as draft:
                write_json(figures, draft / RESULT)
                (draft / PAGE).write_text(drift_page(figures), encoding="utf-8")
        return result


def measure_drift(scorer: Scorer, predictions: Iterable[Prediction]) -> Drift:
    """From predictions, of which it reads the text, the first suggestion and `outside`."""
    reference = scorer.manifest.components.drift
    if reference is None or (vocabulary := scorer.outside.vocabulary) is None:
        raise CascadeError(
            f"{scorer.folder} holds no summary of its training notes to compare with. "
            "Train it on your own notes, with some of them for calibration."
        )
    labels, confidences, lengths, unfamiliar = [], [], [], []
    outside = empty = 0
    predictions = iter(predictions)
    while chunk := list(itertools.islice(predictions, _NOTES_AT_A_TIME)):
        answered = [prediction for prediction in chunk if prediction.suggestions]
        empty += len(chunk) - len(answered)
        outside += sum(prediction.outside for prediction in answered)
        labels += [prediction.suggestions[0].label for prediction in answered]
        confidences += [prediction.suggestions[0].probability for prediction in answered]
        words = vocabulary.measure(Words.of(each.text for each in answered))
        lengths += words.length.tolist()
        unfamiliar += words.unfamiliar.tolist()
    if len(labels) < FEWEST_NOTES:
        raise CascadeError(
            f"There are {len(labels)} notes with text, too few to tell drift from chance. "
            f"Give at least {FEWEST_NOTES}, and if you can 150 or more."
        )
    summary = NotesSummary.of(labels, confidences, outside, lengths, unfamiliar)
    code_of = {disease.label: disease.code for disease in reversed(scorer.manifest.diseases)}
    system = scorer.manifest.code_system
    signals = compare_summaries(reference, summary, lambda n: chapter_name(code_of.get(n), system))
    return Drift(scorer.manifest.id, len(labels), empty, signals)


@functools.lru_cache(maxsize=10_000)
def chapter_name(code: str | None, system: str = ICD10) -> str | None:
    """The title of the code's chapter, or else its range."""
    span = chapter(code, system)
    # Editions of ICD-10 differ in a chapter's first or last code, and seldom in both.
    ends = span.split("-") if span and system == ICD10 else ()
    return next((cie10es.title(b[-1]) for b in map(cie10es.blocks, ends) if b), span)


def _check_out(out: Path, model: Cascade) -> None:
    if model.folder.resolve() in out.resolve().parents:
        raise CascadeError(f"{out} is inside the model's folder. Give a folder outside it.")
    check_replaceable(out, {RESULT, PAGE})
