"""Whether a note is outside what a model can suggest, or unlike the notes that it learned from."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress, count
from pathlib import Path

import numpy as np
from scipy.special import logit

from anonymize.spans import MASK
from cascade.analysis import Analysis
from cascade.checking import Check
from cascade.inference.prediction import Rival
from cascade.models.folder import RIVAL_TITLES, VOCABULARY, required_file
from cascade.models.manifest import Manifest
from cascade.models.outside import Measures
from cascade.models.rivals import RivalTitles
from cascade.models.scores import Ranked
from cascade.models.sources.notes import AnalysedNotes
from cascade.models.style import style_of
from cascade.models.vocabulary import Vocabulary
from cascade.reports.language import _
from ontology.codes import is_cancer
from ontology.text import unaccented

# Two letters in a row that are not part of a mask such as [Entidad].
_SOMETHING_TO_READ = re.compile(r"(?<![\[\w])\w*?[^\W\d_]{2}")
_CANCER = re.compile(
    r"\b(?:cancer(?:es)?|\w*(?:carcinom|sarcom|blastom|melanom|linfom|mielom|seminom|mesoteliom)a\w*"
    r"|leucemias?|malign(?:[ao]s?|idad)|metasta[st]\w+|(?:ca|neo)\.? de)\b"
)


def has_something_to_read(text: str) -> bool:
    return bool(_SOMETHING_TO_READ.search(text))


@dataclass(frozen=True)
class OutsideDetector:
    manifest: Manifest
    # Without it, only a note with no word is outside.
    vocabulary: Vocabulary | None = None
    rivals: RivalTitles | None = None

    @classmethod
    def load(cls, folder: Path, manifest: Manifest) -> "OutsideDetector":
        if (settings := manifest.components.outside) is None:
            return cls(manifest)
        rivals = RivalTitles.load(required_file(folder, RIVAL_TITLES)) if settings.rivals else None
        return cls(manifest, Vocabulary.load(required_file(folder, VOCABULARY)), rivals)

    def save(self, folder: Path) -> None:
        for file, part in ((VOCABULARY, self.vocabulary), (RIVAL_TITLES, self.rivals)):
            if part:
                part.save(folder / file)

    def verdicts(
        self, ranked: Ranked, *, of_style: bool
    ) -> tuple[np.ndarray, list[Rival | None], np.ndarray]:
        """Which notes are outside, their rivals, and on request which are in an unusual style."""
        components, notes = self.manifest.components, ranked.notes
        outside = np.array([not has_something_to_read(each.text) for each in notes.analyses], bool)
        unusual = np.zeros(len(notes), bool)
        if not (components.outside and self.vocabulary):
            return outside, [None] * len(notes), unusual
        measures = self.measure(notes, ranked.codes[:, 0], np.exp(ranked.log_probs[:, 0]))
        outside |= components.outside.flags(measures)
        if of_style and components.acceptance and (usual := components.acceptance.style):
            unusual = usual.flags(style_of(notes, measures["unfamiliar"]))
        return (
            outside,
            list(map(self.rival, np.where(outside, measures["rival"], -1).tolist())),
            unusual,
        )

    def measure(self, notes: AnalysedNotes, first: np.ndarray, confidence: np.ndarray) -> Measures:
        """From anonymized notes, and the column and probability of each one's first suggestion.

        Besides what the tests weigh, "rival" is the column of the title to name, or -1.
        """
        assert self.vocabulary
        words, texts = notes.affirmed, notes.texts
        if (mask := unaccented(MASK).strip("[]")) in words.vocabulary:
            words = words.where(words.ids != words.vocabulary.index(mask))
        counted = self.vocabulary.measure(words)
        sizes = np.array([self.manifest.diseases[column].notes for column in first])
        nothing = np.zeros(len(texts))
        cancer = np.array(list(map(_names_a_cancer, notes.analyses)), bool)
        cancer[cancer] = [not self.is_cancer(column) for column in first[cancer]]
        measures = {
            "bias": nothing + 1,
            "confidence": logit(np.clip(confidence, 0.01, 0.999)),
            # Notes from outside tend to land in the small classes.
            "class_size": np.log(np.maximum(sizes, 1) / self._usual_size),
            "says_nothing": np.fromiter(map(Analysis.says_nothing, notes.analyses, texts), bool),
            "unfamiliar": counted.unfamiliar,
            "foreign": counted.foreign,
            "new_terms": counted.new_terms,
            "terms": counted.terms,
            # Without titles, the values of a typical note.
            "own_title": nothing + 0.5,
            "no_own_title": nothing,
            "rival_title": nothing + 0.5,
            "unknown_cancer": cancer,
            "rival": nothing - 1,
        }
        if self.rivals is None:
            return measures
        matches = self.rivals.compare(words)
        cancer &= ~matches.own_cancer
        return measures | {
            "own_title": matches.own,
            "no_own_title": np.maximum(0, 1 - 5 * matches.own),
            "rival_title": matches.rival,
            "unknown_cancer": cancer,
            "rival": np.where(cancer, matches.cancer, matches.winner),
        }

    def passed_over_cancer(self, note: Analysis, first: int) -> list[Check]:
        """Why a note is outside, if it names a cancer and its first suggestion is none."""
        if self.is_cancer(first) or not _names_a_cancer(note):
            return []
        text = _(
            "The note names a cancer, and the first suggestion is not one. Read the note, and the "
            "other suggestions too."
        )
        return [Check("suspected_cancer", (), text)]

    def rival(self, column: int) -> Rival | None:
        if self.rivals is None or column < 0:
            return None
        return Rival(self.rivals.titles[column], self.rivals.codes[column])

    def is_cancer(self, column: int) -> bool:
        disease = self.manifest.diseases[column]
        by_code = is_cancer(disease.code or "", disease.system(self.manifest.code_system))
        return by_code or (not disease.code and bool(_CANCER.search(unaccented(disease.label))))

    @cached_property
    def _usual_size(self) -> float:
        return float(np.mean([disease.notes for disease in self.manifest.trained_diseases] or 1))


def _names_a_cancer(note: Analysis) -> bool:
    """One that the patient once had, or a relative has, is not what the note is about."""
    words = note.words
    return any(
        _CANCER.match(" ".join(words[at : at + 2]))
        and note.status_of(note.starts[at], note.ends[at]) in ("present", "uncertain")
        and note.section_at(note.starts[at]) not in ("history", "family")
        for at in compress(count(), map(_may_open_a_cancer, words))
    )


@lru_cache(maxsize=1 << 16)
def _may_open_a_cancer(word: str) -> bool:
    return bool(_CANCER.match(f"{word} de"))
