"""Measuring notes for the tests of whether they are outside what a model can suggest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import logit

from anonymize.spans import MASK
from cascade.analysis import affirmed, says_nothing
from cascade.inference.prediction import Rival
from cascade.models.experts.words import Words, fold
from cascade.models.folder import RIVAL_TITLES, VOCABULARY, required_file
from cascade.models.manifest import Manifest
from cascade.models.outside import Measures
from cascade.models.rivals import RivalTitles, is_cancer_code
from cascade.models.vocabulary import Vocabulary

# Two letters in a row that are not part of a mask such as [Entidad].
_SOMETHING_TO_READ = re.compile(r"(?<![\[\w])\w*?[^\W\d_]{2}")
_CANCER = re.compile(
    r"\b(?:cancer(?:es)?|\w*(?:carcinom|sarcom|blastom|melanom|linfom|mielom|seminom|mesoteliom)a\w*"
    r"|leucemias?|malign(?:[ao]s?|idad)|metasta[st]\w+|(?:ca|neo)\.? de)\b"
)
# A cancer that the patient once had is not what the note is about.
_HISTORY = re.compile(
    r"\b(?:ante?c\w*|ant|a[mp]|morbidos|operad[ao]|tratad[ao])\b(?:(?!consult|sospech|\bobs)[^.\n])*\Z"
)


def has_something_to_read(text: str) -> bool:
    return bool(_SOMETHING_TO_READ.search(text))


@dataclass(frozen=True)
class OutsideDetector:
    manifest: Manifest
    vocabulary: Vocabulary
    rivals: RivalTitles | None

    @classmethod
    def load(cls, folder: Path, manifest: Manifest) -> "OutsideDetector | None":
        if (settings := manifest.components.outside) is None:
            return None
        rivals = RivalTitles.load(required_file(folder, RIVAL_TITLES)) if settings.rivals else None
        return cls(manifest, Vocabulary.load(required_file(folder, VOCABULARY)), rivals)

    def save(self, folder: Path) -> None:
        (folder / VOCABULARY).parent.mkdir(exist_ok=True)
        self.vocabulary.save(folder / VOCABULARY)
        if self.rivals:
            self.rivals.save(folder / RIVAL_TITLES)

    def measure(self, texts: Sequence[str], first: np.ndarray, confidence: np.ndarray) -> Measures:
        """From anonymized notes, and the column and probability of each one's first suggestion.

        Besides what the tests weigh, "rival" is the column of the title to name, or -1.
        """
        if self.manifest.components.assertions:
            texts = [affirmed(text) for text in texts]
        words, trained = (
            Words.of(text.replace(MASK, " ") for text in texts),
            self.manifest.trained_diseases,
        )
        counted = self.vocabulary.measure(words)
        sizes = np.array([self.manifest.diseases[column].notes for column in first])
        usual_size = np.mean([disease.notes for disease in trained])
        nothing = np.zeros(len(texts))
        cancer = np.array([_names_a_cancer(text) for text in texts], bool)
        cancer &= np.array([not self._is_cancer(column) for column in first], bool)
        measures = {
            "bias": nothing + 1,
            "confidence": logit(np.clip(confidence, 0.01, 0.999)),
            # Notes from outside tend to land in the small classes.
            "class_size": np.log(np.maximum(sizes, 1) / usual_size),
            "says_nothing": np.array([says_nothing(text) for text in texts], bool),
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
        contest = self.rivals.contest(words)
        cancer &= ~contest.own_cancer
        return measures | {
            "own_title": contest.own,
            "no_own_title": np.maximum(0, 1 - 5 * contest.own),
            "rival_title": contest.rival,
            "unknown_cancer": cancer,
            "rival": np.where(cancer, contest.cancer, contest.winner),
        }

    def rival(self, column: int) -> Rival | None:
        if self.rivals is None or column < 0:
            return None
        return Rival(self.rivals.titles[column], self.rivals.codes[column])

    def _is_cancer(self, column: int) -> bool:
        disease = self.manifest.diseases[column]
        return is_cancer_code(disease.code or "") or bool(_CANCER.search(fold(disease.label)))


def _names_a_cancer(text: str) -> bool:
    text = fold(text)
    return any(
        not _HISTORY.search(text, max(0, word.start() - 80), word.start())
        for word in _CANCER.finditer(text)
    )
