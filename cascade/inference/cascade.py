"""A trained model: load it, and ask it about notes."""

import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path

from cascade.config import Precision
from cascade.errors import CascadeError
from cascade.files import atomic_folder, user_path
from cascade.inference.answering import Answerer, warn_of_unread
from cascade.inference.prediction import Prediction, Request
from cascade.inference.preparing import Preparer
from cascade.inference.scorer import Scorer
from cascade.models.folder import SEEN_NOTES, check_destination, required_file
from cascade.models.manifest import Manifest
from cascade.models.runtime import Placement
from cascade.models.seen import SeenNotes
from cascade.note import Note, ReadOptions
from cascade.records.notes import NoteSource


class Cascade:
    """Made by `train` or `Cascade.load`.

    Its public members are `folder`, `labels`, `load`, `predict`, `stream` and `save`. The others
    serve this package.
    """

    def __init__(self, folder: Path, placement: Placement, lists: Path | None = None) -> None:
        self.folder = folder.absolute()
        self.manifest = Manifest.load(folder)
        self.labels = [disease.label for disease in self.manifest.diseases]
        self.preparer = Preparer(self.manifest, lists)
        self.scorer = Scorer.load(folder, self.manifest, placement)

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
        read: ReadOptions | None = None,
    ) -> list[Prediction]:
        """The top k diagnoses of each note, or with `coverage` its conformal set, in order."""
        request = Request(k, coverage, min_confidence, explain)
        return list(self._stream(notes, request, read))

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
        return self._stream(notes, Request(k, coverage, min_confidence, explain), read)

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Copy the model to a folder of its own."""
        source, destination = self._unchanged_folder(), user_path(folder)
        if source.resolve() in destination.resolve().parents:
            raise CascadeError(f"{destination} is inside the model's own folder. Give another.")
        check_destination(destination, overwrite)
        with atomic_folder(destination) as draft:
            shutil.copytree(source, draft, dirs_exist_ok=True)

    def keep_folder(self, temporary: tempfile.TemporaryDirectory) -> None:
        """Keep the folder that holds this model for as long as the model lives."""
        weakref.finalize(self, temporary.cleanup)

    def has_seen(self, notes: Iterable[Note]) -> list[bool]:
        """Whether the model was built with each of these notes, given as they were read."""
        seen = SeenNotes.load(required_file(self._unchanged_folder(), SEEN_NOTES))
        return seen.contains(note.text for note in notes)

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
            yield from answerer.stream(self.preparer.anonymize(reader))
            warn_of_unread(answerer.unread)

        return predictions()
