"""The right answers for some notes, and how a system's ranking of the diseases meets them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cascade.errors import CascadeError, option
from cascade.evaluation.classes import Classes
from cascade.labels.spelling import shown_label
from cascade.models.patients import patient_numbers
from cascade.models.task import OneDiagnosis, Task
from cascade.note import Diagnosis, Note

# In place of a disease's column: a diagnosis that the model lacks, or no suggestion at all.
NONE = -1
# The position of a diagnosis that a ranking does not hold.
UNRANKED = np.iinfo(np.int32).max
# Reports plot accuracy against k up to here.
PLOTTED_K = 10


@dataclass(frozen=True)
class Ranking:
    """A system's best diseases, a row for each note. The others' scores are not kept."""

    columns: np.ndarray
    scores: np.ndarray
    # How many of each note's first suggestions the system assigns.
    assigned: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, depth: int) -> "Ranking":
        """The `depth` best of each row. Ties go to the earlier column, as in `predict`."""
        depth = min(depth, scores.shape[1])
        last = -np.partition(-scores, depth - 1, axis=1)[:, depth - 1 : depth]
        kept, tied = scores > last, scores == last
        kept |= tied & (tied.cumsum(axis=1, dtype=np.int32) <= depth - kept.sum(axis=1)[:, None])
        columns = np.nonzero(kept)[1].reshape(len(scores), depth).astype(np.int32)
        best = np.take_along_axis(scores, columns, axis=1)
        order = np.argsort(-best, axis=1, kind="stable")
        columns, best = (np.take_along_axis(values, order, axis=1) for values in (columns, best))
        return cls(columns, best, np.ones(len(scores), int))

    @classmethod
    def joined(cls, chunks: Iterable["Ranking"], has_text: np.ndarray) -> "Ranking":
        """A row for every note, from the rows of those that have text."""
        columns, scores = map(
            np.concatenate, zip(*((c.columns, c.scores) for c in chunks), strict=True)
        )
        shape = (len(has_text), columns.shape[1])
        whole = cls(
            np.full(shape, NONE, np.int32),
            np.full(shape, -np.inf, np.result_type(scores, np.float32)),
            # An empty note's lack of a suggestion counts as one that is wrong.
            np.ones(len(has_text), int),
        )
        whole.columns[has_text], whole.scores[has_text] = columns, scores
        return whole

    @property
    def is_assigned(self) -> np.ndarray:
        return np.arange(self.columns.shape[1]) < self.assigned[:, None]


@dataclass(frozen=True)
class AnswerKey:
    """Labelled notes as a model meets them.

    `rows` and `columns` have an entry for each true diagnosis, in the notes' order, and every
    note has one at least. The diagnoses that the model lacks get the columns after its own.
    """

    classes: Classes
    task: Task
    rows: np.ndarray
    columns: np.ndarray
    lacking: list[Diagnosis]
    patients: np.ndarray
    has_text: np.ndarray

    @classmethod
    def of(
        cls, notes: Sequence[Note], classes: Classes | Sequence[str], task: Task | None = None
    ) -> "AnswerKey":
        """`classes` may be bare labels."""
        classes = classes if isinstance(classes, Classes) else Classes.labelled(classes)
        task = task or OneDiagnosis()
        columns_of: dict[Diagnosis, int] = {}
        lacking: dict[str, tuple[int, Diagnosis]] = {}

        def column(diagnosis: Diagnosis) -> int:
            if diagnosis not in columns_of:
                found = classes.find(diagnosis)
                if found is None:
                    name = classes.identity(diagnosis)
                    found, _ = lacking.setdefault(name, (len(classes) + len(lacking), diagnosis))
                columns_of[diagnosis] = found
            return columns_of[diagnosis]

        nothing = (Diagnosis(None, None),)
        own = [dict.fromkeys(map(column, task.targets(note) or nothing)) for note in notes]
        return cls(
            classes,
            task,
            rows=np.repeat(np.arange(len(notes)), [len(columns) for columns in own]),
            columns=np.array([column for columns in own for column in columns], dtype=int),
            lacking=[diagnosis for _, diagnosis in lacking.values()],
            patients=patient_numbers(notes),
            has_text=np.array([bool(note.text.strip()) for note in notes], dtype=bool),
        )

    def __len__(self) -> int:
        return len(self.patients)

    @cached_property
    def names(self) -> list[str]:
        """The name of each column, those of the diagnoses that the model lacks included."""
        labels = [shown_label(label or code or "") for label, code in self.lacking]
        uses = Counter(self.classes.names + labels)
        return self.classes.names + [
            f"{label} ({code})" if code and uses[label] > 1 else label
            for label, (_, code) in zip(labels, self.lacking, strict=True)
        ]

    @cached_property
    def codes(self) -> list[str | None]:
        return self.classes.codes + [self.classes.standard(code) for _, code in self.lacking]

    @cached_property
    def known(self) -> np.ndarray:
        """Which true diagnoses the model can suggest."""
        return self.columns < len(self.classes)

    @cached_property
    def covered(self) -> np.ndarray:
        """Which notes have a diagnosis that the model can suggest."""
        return self.by_note(self.known) > 0

    @cached_property
    def truth(self) -> np.ndarray:
        """The column of each note's first diagnosis, or NONE if the model lacks it."""
        first = np.searchsorted(self.rows, np.arange(len(self)))
        return np.where(self.known[first], self.columns[first], NONE)

    @property
    def unknown(self) -> dict[str, int]:
        """Notes by name, for the diagnoses that the model lacks, the commonest first."""
        return dict(Counter(self.names[c] for c in self.columns[~self.known]).most_common())

    def by_note(self, values: np.ndarray) -> np.ndarray:
        """Each note's sum of `values`, which has an entry for each true diagnosis."""
        return np.bincount(self.rows, weights=values, minlength=len(self))

    def require_answerable(self, model: str) -> None:
        if not (self.covered & self.has_text).any():
            raise CascadeError(
                f"None of the {len(self)} notes has both a text and a diagnosis that {model} "
                f"knows, so there is nothing to evaluate. Check {option('text_columns')}, "
                f"{option('label_column')} and {option('code_column')}."
            )

    def rank(self, scores: np.ndarray, k: int) -> Ranking:
        """Each note's best diseases, from `scores` with a row for each note that has text."""
        return Ranking.joined([Ranking.of(scores, max(k, PLOTTED_K))], self.has_text)

    def positions(self, ranking: Ranking) -> np.ndarray:
        """Where each true diagnosis stands in its note's ranking, from 0, or else UNRANKED."""
        found = ranking.columns[self.rows] == self.columns[:, None]
        return np.where(found.any(axis=1), found.argmax(axis=1), UNRANKED)

    def hits(self, ranking: Ranking, k: int = 1) -> np.ndarray:
        """Whether each note has a true diagnosis among its first `k` suggestions."""
        return self.by_note(self.positions(ranking) < k) > 0


def texts_of(notes: Sequence[Note]) -> list[str]:
    """The texts to score: those of the notes that have one."""
    return [note.text for note in notes if note.text.strip()]
