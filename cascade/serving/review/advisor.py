"""A model as the review app uses it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from cascade.deidentify.running import anonymize_notes, build_anonymizer
from cascade.inference.answering import Answerer
from cascade.inference.cascade import Cascade
from cascade.inference.prediction import Prediction, Request, Span
from cascade.models.folder import SEEN_NOTES, required_file
from cascade.models.masked_text import plain_masks
from cascade.models.seen import SeenNotes
from cascade.note import Note
from cascade.records.exports import system_of
from cascade.serving.review.answers import Answer, Suggested
from cascade.serving.review.codebook import Codebook
from cascade.serving.review.marks import SpanMover

_SUGGESTIONS = {"one": 5, "several": 30}
# A phrase is marked if it weighs this share of the weightiest.
_WEIGHTY = 0.25


@dataclass(frozen=True)
class Masked:
    """A note as the model is to read it, beside its text as the store keeps it."""

    note: Note
    text: str = field(repr=False)

    @classmethod
    def stored(
        cls, text: str, sex: Literal["F", "M"] | None = None, age: float | None = None
    ) -> "Masked":
        """From the stored text alone, as the store keeps no original."""
        return cls(Note("", plain_masks(text), sex=sex, age=age), text)


class Advisor:
    """What calls the model must run on the thread that owns it."""

    def __init__(self, model: Cascade) -> None:
        manifest = model.manifest
        self.model = model
        self.id = manifest.id
        self.several = manifest.task.name == "several"
        self.system = system_of(manifest.code_system, (d.code for d in manifest.diseases))
        # Read now, as a later model may take the folder's place while this one still answers.
        self.seen = SeenNotes.load(required_file(model.folder, SEEN_NOTES))
        # Whatever the model's own profile is, and even with none: coders need the clinical
        # numbers, and the store must never hold the names.
        self._anonymizer = build_anonymizer("clinical", lists=model.preparer.lists, show_kinds=True)

    @cached_property
    def codebook(self) -> Codebook:
        return Codebook(self.model.manifest.diseases, self.system)

    def mask(self, notes: Sequence[Note]) -> list[Masked]:
        masked = anonymize_notes(notes, self._anonymizer)
        return [Masked(note, hidden.text) for note, hidden in zip(notes, masked, strict=True)]

    def answers(self, notes: Sequence[Masked]) -> list[Answer]:
        return [
            Answer.of(prediction, self.several, SpanMover(each.note.text, each.text))
            for each, prediction in zip(notes, self.predict([n.note for n in notes]), strict=True)
        ]

    def predict(self, notes: Sequence[Note]) -> list[Prediction]:
        return _predict(self.model, notes, explain=False)


def explained(model: Cascade, note: Masked) -> list[Suggested]:
    """Where the note doesn't name the first suggestion, the phrases behind it stand in."""
    [prediction] = _predict(model, [note.note], explain=True)
    several = model.manifest.task.name == "several"
    answer = Answer.of(prediction, several, SpanMover(note.note.text, note.text))
    reasons = prediction.reasons or []
    weighty = [Span(r.start, r.end) for r in reasons if r.weight >= _WEIGHTY * reasons[0].weight]
    phrases = SpanMover(prediction.text, note.text)(weighty)
    return [
        found if rank or found.mentions else found._replace(mentions=phrases)
        for rank, found in enumerate(answer.suggestions)
    ]


def _predict(model: Cascade, notes: Sequence[Note], explain: bool) -> list[Prediction]:
    answerer = Answerer(
        model.scorer, Request(_SUGGESTIONS[model.manifest.task.name], explain=explain)
    )
    # Mentions are to point into the text as it is now, and not as it was before it was mended.
    as_given = (replace(note, edits=()) for note in notes)
    return list(answerer.stream(model.preparer.anonymize(as_given)))
