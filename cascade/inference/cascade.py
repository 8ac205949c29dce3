"""A trained model: load it, and ask it about notes."""

import logging
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cascade.config import Precision
from cascade.errors import CascadeError
from cascade.files import atomic_folder, user_path
from cascade.inference.answering import Answerer, warn_of_unread
from cascade.inference.frames import prediction_frame
from cascade.inference.overlap import stream_predictions
from cascade.inference.prediction import Prediction, Request
from cascade.inference.preparing import Preparer
from cascade.inference.scorer import Scorer
from cascade.inference.table import PredictionTable
from cascade.models.folder import SEEN_NOTES, check_destination, required_file
from cascade.models.manifest import Manifest
from cascade.models.masked_text import masked_key
from cascade.models.runtime import Placement
from cascade.models.seen import SeenNotes
from cascade.note import Note, ReadOptions
from cascade.records.notes import NoteSource

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


class Cascade:
    """Made by `train` or `Cascade.load`.

    Its public members are `folder`, `labels`, `load`, `predict`, `predict_frame`, `stream` and
    `save`. The others serve this package. A pickle of it names its folder, and holds no weights.
    """

    def __init__(self, folder: Path, placement: Placement, lists: Path | None = None) -> None:
        self.folder = folder.absolute()
        self._placement, self._lists = placement, lists and lists.absolute()
        self._is_temporary = False
        self.manifest = Manifest.load(folder)
        self.labels = [disease.label for disease in self.manifest.diseases]
        self.preparer = Preparer(self.manifest, lists)
        self.scorer = Scorer.load(folder, self.manifest, placement)
        # A draft, which training is still filling, has no digests.
        if self.manifest.digests and not self.manifest.is_calibrated:
            logger.warning(
                "This model had too few notes to learn from: "
                "its probabilities are not calibrated on yours."
            )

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
        """Open a model folder.

        Args:
            folder: What `train`, `save` or `optimize` wrote.
            lists: The anonymizer's word lists, if the training was given any.
            device: Such as "cpu" or "cuda:1". By default, a GPU if there is one.
            precision: The encoder's number format. "auto" takes the fastest native one.
            batch_tokens: Tokens in one pass. Lower it to save memory.

        Returns:
            The model, ready to predict.

        Raises:
            CascadeError: The folder is not a whole model, or comes from a newer release.
        """
        placement = Placement(device, precision, batch_tokens)
        return cls(user_path(folder), placement, user_path(lists) if lists else None)

    def predict(
        self,
        notes: NoteSource,
        k: int = 2,
        *,
        coverage: float | None = None,
        min_confidence: float | None = None,
        explain: bool = False,
        accept: float | None = None,
        read: ReadOptions | None = None,
    ) -> list[Prediction]:
        """Suggest diagnoses for each note.

        Args:
            notes: Texts, mappings, a data frame, or the path of a file or folder.
            k: Suggestions for each note. With several diagnoses, all the selected ones come too.
            coverage: In place of `k`, a set that holds the diagnosis this often, such as 0.9.
            min_confidence: Set `review` below this probability, and for notes that are outside.
            explain: Add `reasons`, `scopes` and each suggestion's `evidence`, which quote the note.
            accept: Set `accepted`, so that at least this share of those accepted are right.
            read: How to find the notes in a table.

        Returns:
            A prediction for each note, in their order.

        Raises:
            CascadeError: The notes can't be read, or the model can't guarantee `coverage` or
                `accept`.
        """
        request = Request(k, coverage, min_confidence, explain, accept)
        return list(self._stream(notes, request, read))

    def predict_frame(
        self, notes: "pd.DataFrame", k: int = 2, *, read: ReadOptions | None = None, **options: Any
    ) -> "pd.DataFrame":
        """As `predict`, with its arguments and errors, from a DataFrame to a DataFrame.

        The result has the index of `notes`, and the columns that `cascade predict` writes to CSV.
        """
        if not hasattr(notes, "iloc") or notes.ndim != 2:
            raise CascadeError("predict_frame takes a pandas DataFrame. For others, use predict.")
        request, found = Request(k, **options), list(self.preparer.read(notes, read))
        predictions = self._stream(found, request, read)
        return prediction_frame(
            notes.index, found, predictions, PredictionTable(self.manifest, request)
        )

    def stream(
        self,
        notes: NoteSource,
        k: int = 2,
        *,
        coverage: float | None = None,
        min_confidence: float | None = None,
        explain: bool = False,
        accept: float | None = None,
        read: ReadOptions | None = None,
    ) -> Iterator[Prediction]:
        """As `predict`, with its arguments and errors, but holding only a few notes at a time."""
        return self._stream(notes, Request(k, coverage, min_confidence, explain, accept), read)

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Copy the model to a folder of its own.

        Args:
            folder: A new or empty folder.
            overwrite: Replace a model that is there already.

        Raises:
            CascadeError: The folder holds other files, or a model and `overwrite` is not set.
        """
        source, destination = self._unchanged_folder(), user_path(folder)
        if source.resolve() in destination.resolve().parents:
            raise CascadeError(f"{destination} is inside the model's own folder. Give another.")
        check_destination(destination, overwrite)
        with atomic_folder(destination) as draft:
            shutil.copytree(source, draft, dirs_exist_ok=True)

    def keep_folder(self, temporary: tempfile.TemporaryDirectory) -> None:
        """Keep the folder that holds this model for as long as the model lives."""
        self._is_temporary = True
        weakref.finalize(self, temporary.cleanup)

    def __copy__(self) -> "Cascade":
        """It shares the weights. A copy by way of the pickle's state would load them again."""
        twin = object.__new__(Cascade)
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> tuple[Path, Placement, Path | None, str]:
        if self._is_temporary:
            raise CascadeError(
                "A pickle names the model's folder, and this one's is temporary. "
                "Train with `out`, or `save` the model and load it from there."
            )
        return self.folder, self._placement, self._lists, self.manifest.id

    def __setstate__(self, state: tuple[Path, Placement, Path | None, str]) -> None:
        folder, placement, lists, model_id = state
        Cascade.__init__(self, folder, placement, lists)
        if self.manifest.id != model_id:
            raise CascadeError(f"{folder} holds another model than the one that was pickled.")

    def has_seen(self, notes: Iterable[Note], masked: Iterable[Note] | None = None) -> list[bool]:
        """Whether the model was built with each of these notes, given as they were read.

        `masked` are the same notes as this model anonymizes them, if the caller has those.
        """
        seen = SeenNotes.load(required_file(self._unchanged_folder(), SEEN_NOTES))
        notes = list(notes)
        as_given = seen.contains(note.text for note in notes)
        masked = self.preparer.anonymize(notes) if masked is None else masked
        as_masked = seen.contains(masked_key(note.text) for note in masked)
        return [any(ways) for ways in zip(as_given, as_masked, strict=True)]

    def _unchanged_folder(self) -> Path:
        """For the files that are read long after loading, when a new training may be there."""
        if Manifest.load(self.folder).id != self.manifest.id:
            raise CascadeError(f"{self.folder} holds another model by now. Load it again.")
        return self.folder

    def _stream(
        self, notes: NoteSource, request: Request, read: ReadOptions | None
    ) -> Iterator[Prediction]:
        # Not a generator itself, so that a bad request fails before any output starts.
        answerer, reader = Answerer(self.scorer, request), self.preparer.read(notes, read)

        def predictions() -> Iterator[Prediction]:
            yield from stream_predictions(self.preparer, answerer, reader)
            warn_of_unread(answerer.unread)

        return predictions()
