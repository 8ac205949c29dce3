"""A model as the review app uses it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from cascade.deidentify.running import anonymize_notes, build_anonymizer
from cascade.inference.answering import Answerer
from cascade.inference.cascade import Cascade
from cascade.inference.prediction import Evidence, Prediction, Request
from cascade.models.folder import SEEN_NOTES, required_file
from cascade.models.masked_text import plain_masks
from cascade.models.seen import SeenNotes
from cascade.note import Note
from cascade.serving.review.answers import Answer
from cascade.serving.review.catalogue import CodeSearch
from cascade.serving.review.marks import Support, supports_in

_SUGGESTIONS = {"one": 5, "several": 9}
_SHORT_CHARACTERS = 600


@dataclass(frozen=True)
class Masked:
    """A note on its way into the store, beside its text as that will keep it."""

    note: Note
    text: str = field(repr=False)


class Advisor:
    """What calls the model must run on the thread that owns it."""

    def __init__(self, model: Cascade) -> None:
        self.model = model
        self.id = model.manifest.id
        self.several = model.manifest.task.name == "several"
        # Read now, as a later model may take the folder's place while this one still answers.
        self.seen = SeenNotes.load(required_file(model.folder, SEEN_NOTES))
        # Whatever the model's own profile is, and even with none: coders need the clinical
        # numbers, and the store must never hold the names.
        self._anonymizer = build_anonymizer("clinical", lists=model.preparer.lists, show_kinds=True)
        self._k = _SUGGESTIONS[model.manifest.task.name]

    @cached_property
    def catalogue(self) -> CodeSearch:
        return CodeSearch(self.model.manifest.diseases)

    def mask(self, notes: Sequence[Note]) -> list[Masked]:
        masked = anonymize_notes(notes, self._anonymizer)
        return [Masked(note, hidden.text) for note, hidden in zip(notes, masked, strict=True)]

    def answers(self, notes: Sequence[Note]) -> list[Answer]:
        return [Answer.of(prediction, self.several) for prediction in self._predict(notes)]

    def answer_stored(self, text: str) -> Answer:
        return self.answers([Note("", plain_masks(text))])[0]

    def predict_stored(self, texts: Sequence[str]) -> list[Prediction]:
        return self._predict([Note("", plain_masks(text)) for text in texts])

    def supports(self, text: str) -> list[Support]:
        """Sought only when a note is opened, as it costs many passes of the model."""
        # In a long note those would keep every other caller waiting, and its sentences will do.
        by_sentence = len(text) > _SHORT_CHARACTERS and self.model.scorer.coder is not None
        [prediction] = self._predict([Note("", plain_masks(text))], explain=not by_sentence)
        return supports_in(text, self._with_sentences(prediction) if by_sentence else prediction)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {disease.label: at for at, disease in enumerate(self.model.manifest.diseases)}

    def _with_sentences(self, prediction: Prediction) -> Prediction:
        text, columns = prediction.text, [self._columns[s.label] for s in prediction.suggestions]
        spans = self.model.scorer.supporting_sentences(text, columns)
        suggestions = [
            replace(suggestion, evidence=Evidence.at(text, *spans[at]))
            if at in spans
            else suggestion
            for suggestion, at in zip(prediction.suggestions, columns, strict=True)
        ]
        return replace(prediction, suggestions=suggestions)

    def _predict(self, notes: Sequence[Note], explain: bool = False) -> list[Prediction]:
        answerer = Answerer(self.model.scorer, Request(self._k, explain=explain))
        return list(answerer.stream(self.model.preparer.anonymize(notes)))


def chunks(items: Sequence, size: int) -> Iterator[Sequence]:
    return (items[start : start + size] for start in range(0, len(items), size))
