"""From anonymized notes to ranked codes: sources propose, the ranker orders, the rules correct."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors import SafetensorError

from cascade.errors import CascadeError
from cascade.inference.early_exit import score_with_exit
from cascade.inference.outside import OutsideDetector
from cascade.inference.rules import Rules
from cascade.models.calibration import conformal_threshold
from cascade.models.folder import verify
from cascade.models.groups import CodeGroups
from cascade.models.loading import load_cascade
from cascade.models.manifest import Manifest
from cascade.models.neural import CascadeSource
from cascade.models.ranking.ranker import Logits, Ranker
from cascade.models.runtime import Placement
from cascade.models.scores import DISEASE, UNPROPOSED, Ranked
from cascade.models.sources.evidence import Measures
from cascade.models.sources.names import Names
from cascade.models.sources.notes import AnalysedNotes
from cascade.note import Note

_CHUNK_NOTES = 1024


@dataclass
class Scorer:
    """A model has a ranker over its sources on words, a cascade, or both."""

    folder: Path
    manifest: Manifest
    cascade: CascadeSource | None = None
    ranker: Ranker | None = None
    outside: OutsideDetector = field(init=False)

    @classmethod
    def load(cls, folder: Path, manifest: Manifest, placement: Placement) -> "Scorer":
        verify(folder, manifest)
        parts = manifest.components
        try:
            scorer = cls(folder, manifest, load_cascade(folder, manifest, placement))
            if parts.ranker and parts.sources:
                scorer.ranker = Ranker.load(folder, parts.ranker, parts.sources, scorer.kinds)
            scorer.outside = OutsideDetector.load(folder, manifest)
        except CascadeError:
            raise
        except (SafetensorError, RuntimeError, ValueError, OSError) as error:
            raise CascadeError(
                f"{folder}: can't load the model's weights or tokenizer. "
                "If a file is damaged, copy the folder again."
            ) from error
        return scorer

    @property
    def chunk_notes(self) -> int:
        """How many notes are best scored together."""
        return self.cascade.chunk_notes if self.cascade else _CHUNK_NOTES

    @property
    def on_accelerator(self) -> bool:
        return bool(self.cascade and self.cascade.on_accelerator)

    @cached_property
    def kinds(self) -> np.ndarray:
        """Whether each code is a diagnosis, a procedure or a morphology."""
        return np.array([disease.kind for disease in self.manifest.diseases])

    @cached_property
    def kinds_held(self) -> list[str]:
        return list(dict.fromkeys(disease.kind for disease in self.manifest.diseases))

    @cached_property
    def is_judged(self) -> np.ndarray:
        """Which codes are of the labels' own kind: the diagnoses, where there are other kinds."""
        return self.kinds == self.manifest.kind

    @cached_property
    def rules(self) -> Rules:
        sources = self.ranker.sources if self.ranker else ()
        return Rules(self.manifest, next((s for s in sources if isinstance(s, Names)), None))

    def analyse(self, notes: Sequence[Note | str]) -> AnalysedNotes:
        return AnalysedNotes.of(notes, assertions=bool(self.manifest.components.assertions))

    def score(
        self,
        notes: Sequence[Note | str],
        whole: str | None = None,
        originals: AnalysedNotes | None = None,
    ) -> Ranked:
        """Rank the codes of one note or more.

        With `whole`, they are copies of it that each lack a stretch, and are affirmed already.
        With `originals`, each is an altered copy of the note in the same place there.
        """
        analysed = self.analyse(notes)
        if rule := self.manifest.components.early_exit:
            ranked = score_with_exit(self, rule, analysed, whole, originals)
        else:
            ranked = self.rank(analysed, whole)
        if not (ranked.log_probs < np.inf).all():
            raise CascadeError(f"{self.folder}: its weights are damaged. Copy the folder again.")
        ranked = self.rules.applied(ranked)
        if ranked.stages:
            return ranked
        # A procedure may be likelier than any diagnosis.
        codes = ranked.codes[np.arange(len(notes)), self.is_judged[ranked.codes].argmax(axis=1)]
        first = [self.manifest.diseases[code].label for code in codes.tolist()]
        return dataclasses.replace(ranked, stages={DISEASE: first})

    def score_words(self, notes: Sequence[Note | str]) -> Ranked:
        """As `score`, without the encoder."""
        return self.rules.applied(self.rank(self.analyse(notes), encoder=False))

    def rank(
        self, notes: AnalysedNotes, whole: str | None = None, *, encoder: bool = True
    ) -> Ranked:
        """Before the rules."""
        nothing = np.empty((len(notes), 0))
        words = (
            self.ranker.rank(notes)
            if self.ranker
            else Logits(nothing.astype(int), nothing, nothing)
        )
        weights = self.manifest.components.encoder_weights
        if not (weights and self.cascade and encoder):
            # As wide as the whole model's answer, so that an early exit can stand beside one.
            words = weights.widened(words, nothing, len(self.kinds)) if weights else words
            return self._ranked(notes, words, words.logits)
        scores = self.cascade.score(notes.texts, whole)
        words, evidence = self.with_cascade(words, scores.log_probs)
        parts = {"words": words.logits, "cascade": evidence["cascade"]} if self.ranker else {}
        logits = weights.apply(words.logits, evidence)
        # The encoder knows nothing of procedures and morphologies beside its diagnoses.
        logits = np.where(self.is_judged[words.codes], logits, words.logits)
        return self._ranked(notes, words, logits, stages=scores.stages, parts=parts, cut=scores.cut)

    def with_cascade(self, words: Logits, log_probs: np.ndarray) -> tuple[Logits, Measures]:
        """The shortlists with the cascade's best codes added, and its evidence for each."""
        weights, codes = self.manifest.components.encoder_weights, len(self.kinds)
        assert weights
        groups = self.ranker.shortlister.groups if self.ranker else CodeGroups.none(codes)
        words = weights.widened(words, log_probs, codes)
        return words, weights.evidence(log_probs, groups, words.codes)

    def log_probs(self, logits: np.ndarray) -> np.ndarray:
        log_probs = self.manifest.task.log_probs(logits)
        if temperature := self.manifest.components.temperature:
            log_probs = temperature.apply(log_probs)
        return np.maximum(log_probs, 2 * UNPROPOSED)

    def score_oracle(self, notes: Sequence[Note | str], labels: Sequence[str]) -> np.ndarray:
        """The cascade alone, when it is told the relations of each note's true label."""
        assert self.cascade
        tree = self.cascade.architecture.tree
        paths = {path[-1]: path[:-1] for path in tree.paths}
        return self.cascade.score_given(
            self.analyse(notes).texts, [paths[label] for label in labels]
        )

    def set_threshold(self, coverage: float) -> float | None:
        """The probability that puts a disease in a conformal set, if the model has such sets."""
        calibration = self.manifest.components.conformal
        return conformal_threshold(calibration, coverage) if calibration else None

    def _ranked(
        self, notes: AnalysedNotes, words: Logits, logits: np.ndarray, **more: object
    ) -> Ranked:
        log_probs = self.log_probs(logits)
        principal = words.principal + log_probs
        return Ranked(notes, words.codes, log_probs, principal, **more).likeliest_first()  # type: ignore[arg-type]
