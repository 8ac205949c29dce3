"""The right answers for some notes, and how a system's suggestions meet them."""

from collections import Counter
from collections.abc import Callable, Sequence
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
# Mean average precision is over this many suggestions, as in the CodiEsp shared task.
_MAP_DEPTH = 100
# The most scores that are held at once.
_MOST_SCORES = 4_000_000


@dataclass(frozen=True)
class TopCodes:
    """A system's best diseases, a row for each note. The others' scores are not kept."""

    columns: np.ndarray
    scores: np.ndarray
    # How many of each note's first suggestions the system assigns.
    assigned: np.ndarray

    def put(self, rows: np.ndarray, columns: np.ndarray, scores: np.ndarray) -> None:
        """Fill some rows from their candidates, which are in order."""
        columns, scores = (table[:, : self.columns.shape[1]] for table in (columns, scores))
        self.columns[rows, : scores.shape[1]] = np.where(scores > -np.inf, columns, NONE)
        self.scores[rows, : scores.shape[1]] = scores

    def put_best(self, rows: np.ndarray, columns: np.ndarray, scores: np.ndarray) -> None:
        """As `put`, from candidates in any order. Ties go to the earlier one."""
        depth = min(self.columns.shape[1], scores.shape[1])
        last = np.partition(scores, -depth, axis=1)[:, -depth, None]
        # All but the best get the same key, which makes the stable sort quick.
        order = np.argsort(np.where(scores >= last, -scores, np.inf), axis=1, kind="stable")
        tables = (np.broadcast_to(columns, scores.shape), scores)
        self.put(rows, *(np.take_along_axis(table, order[:, :depth], axis=1) for table in tables))

    @property
    def is_assigned(self) -> np.ndarray:
        return np.arange(self.columns.shape[1]) < self.assigned[:, None]


@dataclass(frozen=True)
class AnswerKey:
    """The notes' true diagnoses, as columns of a model's scores.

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
    def of(cls, notes: Sequence[Note], classes: Classes, task: Task | None = None) -> "AnswerKey":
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
    def counted(self) -> np.ndarray:
        """The notes of the figures whose names don't end in `_all_notes`."""
        return self.covered if self.task.is_exclusive else np.ones(len(self), bool)

    @cached_property
    def firsts(self) -> np.ndarray:
        """Which of the true diagnoses is each note's first, its principal one."""
        return np.searchsorted(self.rows, np.arange(len(self)))

    @cached_property
    def truth(self) -> np.ndarray:
        """The column of each note's first diagnosis, or NONE if the model lacks it."""
        return np.where(self.known, self.columns, NONE)[self.firsts]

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
                f"{option('label_column')} and {option('code_column')}, and that the notes are "
                "coded as deeply as the model's own: K02 is not K02.1."
            )

    def no_answers(self, k: int) -> TopCodes:
        """A table to fill. With one diagnosis a note, the lack of an answer is a wrong one."""
        is_one = self.task.is_exclusive
        shape = (len(self), min(max(k, PLOTTED_K if is_one else _MAP_DEPTH), len(self.classes)))
        scores, assigned = np.full(shape, -np.inf), np.full(len(self), int(is_one))
        return TopCodes(np.full(shape, NONE, np.int32), scores, assigned)

    def rank(self, score: Callable[[slice], np.ndarray], columns: np.ndarray, k: int) -> TopCodes:
        """`score` takes a slice of the notes that have text, and scores `columns` for them."""
        top, rows = self.no_answers(k), np.flatnonzero(self.has_text)
        size = max(1, _MOST_SCORES // len(columns))
        for start in range(0, len(rows), size):
            chunk = slice(start, min(start + size, len(rows)))
            top.put_best(rows[chunk], columns, score(chunk))
        return top


def texts_of(notes: Sequence[Note]) -> list[str]:
    """The texts to score: those of the notes that have one."""
    return [note.text for note in notes if note.text.strip()]
