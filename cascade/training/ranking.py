"""Fitting the sources, and then the ranker on notes that the sources did not learn from."""

import json
import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cascade.console import progress
from cascade.files import atomic_file, atomic_folder
from cascade.models.folder import GROUPS, WEIGHTS
from cascade.models.groups import CodeGroups
from cascade.models.patients import patient_numbers
from cascade.models.ranking.ranker import Logits, Ranker, RankerSettings, Weights
from cascade.models.ranking.shortlist import Candidates, Shortlister
from cascade.models.sources.arrays import largest
from cascade.models.sources.base import Source
from cascade.models.sources.linear import Linear
from cascade.models.sources.listed import SOURCES
from cascade.models.sources.notes import AnalysedNotes, Codes, Examples
from cascade.models.sources.vectors import Vectors
from cascade.models.task import OneDiagnosis, Task
from cascade.training.corpus import Corpus
from cascade.training.ranker_weights import fit_network, fit_principal, prior_for, usual_principal
from cascade.training.splits import TRAIN, VALIDATION
from ontology.codes import DIAGNOSIS

logger = logging.getLogger(__name__)

_FOLDS = 5
# The ranker needs no more than these, so a large corpus holds out one fold alone.
_MOST_NOTES, _MOST_CANDIDATES = 4_000, 400_000
_CANDIDATES, _MORE_PER_CODE = (48, 250), 12
# The sources put forward twice the candidates, but on a line they mostly agree.
_SPARE_FOR_A_LINE = 8
# What a record holds, where there are no notes to tell.
_USUAL_CODES = 8
# With a catalogue, at least this share of the held-out diagnoses is new to the sources.
_UNSEEN_SHARE = 0.05
# Where many labelled notes show no principal diagnosis, the guidelines choose it only among the
# codes that the model is surest of.
_FEW, _UNORDERED = 30, 0.03
_NAMED_SHARE, _FEWEST_NAMED, _NAMES_TRIED = 0.1, 30, 24


@dataclass(frozen=True)
class OutOfFold:
    """Shortlists for some of the learned notes, by sources and a ranker that never saw them."""

    rows: np.ndarray
    ranked: Logits

    def select(self, chosen: np.ndarray) -> "OutOfFold":
        return OutOfFold(self.rows[chosen], Logits(*(table[chosen] for table in self.ranked)))


class RankingFit:
    """One corpus's fit. Each fold is kept under `folder`, so that a killed run resumes."""

    def __init__(self, corpus: Corpus, seed: int, folder: Path, *, titles: bool = True) -> None:
        """Without `titles`, a classifier of the words is the only source."""
        self.corpus, self.seed, self.folder = corpus, seed, folder
        self.notes = corpus.kept(VALIDATION) + corpus.kept(TRAIN)
        diseases, task = corpus.diseases + corpus.untrained, corpus.split.task
        analysed = AnalysedNotes.of(self.notes, assertions=corpus.assertions)
        own = list(map(corpus.record_of, self.notes))
        self.examples = Examples.of(analysed, own, len(diseases), patient_numbers(self.notes))
        self.kinds = np.array([disease.kind for disease in diseases])

        usual = self.examples.targets.nnz / len(own) if own else _USUAL_CODES
        more = 0 if task.is_exclusive else round(_MORE_PER_CODE * (usual - 1))
        self.candidates = min(_CANDIDATES[0] + more, _CANDIDATES[1], len(diseases))
        self.task: Task = task
        if task.is_exclusive:
            self.task = OneDiagnosis(
                exhaustive=not corpus.untrained and self.candidates == len(diseases)
            )
        system = corpus.split.code_system
        groups = CodeGroups.of(diseases, system)
        known = (diseases, corpus.names, corpus.catalogue, system, groups)
        spare = _SPARE_FOR_A_LINE if self.examples.are_many_lines else self.candidates
        self.codes = Codes(*known, self.candidates + spare, task.is_exclusive)
        suited = [source for source in SOURCES.values() if source.suits(self.examples)]
        self.source_types = suited if titles else [Vectors if Vectors in suited else Linear]

    def fit(self) -> tuple[Ranker, OutOfFold | None]:
        """With too few notes to hold any out, the ranker is its prior alone."""
        logger.info("Indexing the catalogue%s.", ", and fitting the sources" * bool(self.notes))
        shortlister = self.shortlister(self._final_sources())
        named, codes = self._names_as_notes(shortlister.sources)
        lessons = self._candidates(shortlister, named)
        settings = RankerSettings(
            candidates=self.candidates,
            pool=self.codes.proposals,
            groups=GROUPS,
            prior=prior_for(self.task, lessons.names),
            principal=usual_principal(self.task, lessons.names),
            exhaustive=getattr(self.task, "exhaustive", False),
        )
        if not (folds := list(self.folds())):
            return Ranker(settings, shortlister, None), None
        parts = []
        for number, (learned, held) in enumerate(folds, 1):
            logger.info(
                "Sources, fold %d of %d: %s notes.", number, len(folds), f"{len(learned):,}"
            )
            parts.append(
                self._fold(shortlister.sources, learned, held, self.folder / f"fold-{number}")
            )
        rows = np.concatenate([held for _, held in folds])
        return self.fit_ranker(
            settings, shortlister, rows, Candidates.joined([*parts, lessons]), codes
        )

    def fit_ranker(
        self,
        settings: RankerSettings,
        shortlister: Shortlister,
        rows: np.ndarray,
        candidates: Candidates,
        named: np.ndarray,
    ) -> tuple[Ranker, OutOfFold]:
        """`candidates` are those of the notes in `rows`, and then of the `named` codes' names."""
        own, of_names = np.split(candidates.codes, [len(rows)])
        truth = self.examples.has(rows[:, None], own)
        learned = np.unique(self.kinds[self.examples.targets.indices]).tolist()
        fold = np.unique(self.examples.patients[rows], return_inverse=True)[1] % _FOLDS
        network, slope, logits = fit_network(
            candidates,
            settings.prior.of(candidates),
            np.concatenate([truth, of_names == named[:, None]]),
            np.isin(self.kinds[candidates.codes], learned),
            fold,
            self.task,
            self.seed,
        )
        principal = self._principal(rows, candidates.select(np.arange(len(rows))), logits, truth)
        changes = {"learned": learned, "learned_prior": slope, "principal": principal}
        ranker = Ranker(settings.model_copy(update=changes), shortlister, network)
        return ranker, OutOfFold(rows, Logits(own, logits, logits))

    def shortlister(self, sources: Sequence[Source]) -> Shortlister:
        return Shortlister(
            sources, self.codes.groups, self.kinds, self.candidates, self.codes.proposals
        )

    def folds(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The rows to learn from and those to hold out, with each patient on one side."""
        patients, random = self.examples.patients, np.random.default_rng(self.seed)
        if len(set(patients.tolist())) < _FOLDS:
            return
        # Validation notes come first, as the encoder's weight is fitted on them.
        draw = random.random(patients.max() + 1)
        draw[patients[: len(self.corpus.kept(VALIDATION))]] -= 1
        turn = np.argsort(np.argsort(draw))[patients]
        is_used = turn <= np.sort(turn)[self._notes_wanted - 1]
        count, owed = math.ceil(_FOLDS * is_used.mean()), 0.0
        for fold in range(count):
            held = is_used & (turn % count == fold)
            if held.any() and not held.all():
                learned = ~held
                if self.corpus.untrained:
                    learned, owed = self._hide_codes(learned, held, owed, random)
                yield np.flatnonzero(learned), np.flatnonzero(held)

    @property
    def _notes_wanted(self) -> int:
        return min(len(self.notes), _MOST_NOTES, _MOST_CANDIDATES // self.candidates)

    def _principal(
        self, rows: np.ndarray, held: Candidates, logits: np.ndarray, truth: np.ndarray
    ) -> Weights | None:
        usual = usual_principal(self.task, held.names)
        if usual is None or self.kinds[0] != DIAGNOSIS:
            return None
        own = truth & (self.kinds[held.codes] == DIAGNOSIS)
        first = held.codes == self.examples.first[rows, None]
        learned = fit_principal(usual, held, self.task.log_probs(logits), own, first)
        if learned and not self._are_sorted():
            return learned
        logger.info("The labels' order shows no principal diagnosis, so the guidelines choose it.")
        return usual_principal(self.task, held.names, _UNORDERED if len(rows) > _FEW else 1.0)

    def _are_sorted(self) -> bool:
        """Whether the notes list their diagnoses by code, which says nothing of the principal."""
        lists = [[d.code or d.label or "" for d in n.diagnoses] for n in self.notes if n.secondary]
        return sum(own == sorted(own) for own in lists) >= 0.9 * len(lists)

    def _names_as_notes(self, sources: Sequence[Source]) -> tuple[AnalysedNotes, np.ndarray]:
        """Synthetic notes that say one code's name, and their codes.

        They teach the ranker to trust a plain statement, which few real notes may be. Half are the
        names that most mislead the linear model, as "cáncer de testículo" does if the only
        testicles that it knows are undescended.
        """
        names, random = self.corpus.names, np.random.default_rng(self.seed)
        half = max(_FEWEST_NAMED, int(_NAMED_SHARE * self._notes_wanted)) // 2
        named = [at for at, own in enumerate(names) if own and self.kinds[at] == self.kinds[0]]
        codes = random.choice(named, _NAMES_TRIED * half)
        texts = [names[code][random.integers(len(names[code]))] for code in codes]
        misled, trained = np.zeros(len(codes)), len(self.corpus.diseases)
        for source in sources:
            if isinstance(source, Linear):
                misled = source.best_other(texts, codes, trained)
        rows = np.r_[:half, half + largest(misled[half:], half)]
        return AnalysedNotes.of([texts[r] for r in rows], assertions=self.corpus.assertions), codes[
            rows
        ]

    def _hide_codes(
        self, learned: np.ndarray, held: np.ndarray, owed: float, random: np.random.Generator
    ) -> tuple[np.ndarray, float]:
        """Keep some rare codes from the sources, or the ranker would never meet a new one."""
        targets = self.examples.targets
        asked, taught = (targets[rows].getnnz(axis=0) for rows in (held, learned))
        owed += _UNSEEN_SHARE * asked.sum() - asked[taught == 0].sum()
        codes = np.flatnonzero(asked * taught)
        fewest, by_code = 2 * learned.sum() / 3, targets.tocsc()
        for code in codes[np.argsort(taught[codes] * random.uniform(1, 3, len(codes)))]:
            left = learned.copy()
            left[by_code.indices[by_code.indptr[code] : by_code.indptr[code + 1]]] = False
            if owed <= 0 or left.sum() < fewest:
                break
            learned, owed = left, owed - asked[code]
        return learned, owed

    def _fold(
        self, sources: Sequence[Source], learned: np.ndarray, held: np.ndarray, path: Path
    ) -> Candidates:
        if not path.is_file():
            examples = self.examples.select(learned)
            shortlister = self.shortlister([each.refit(examples, self.codes) for each in sources])
            candidates = self._candidates(shortlister, self.examples.notes.select(held))
            with atomic_file(path) as draft:
                candidates.save(draft)
        return Candidates.load(path)

    @staticmethod
    def _candidates(shortlister: Shortlister, notes: AnalysedNotes) -> Candidates:
        return Candidates.joined(list(progress(shortlister.shortlists(notes), "Proposing codes")))

    def _final_sources(self) -> list[Source]:
        folder, groups = self.folder / "sources", self.codes.groups
        if folder.is_dir():
            settings = json.loads((folder / "settings.json").read_bytes())
            return [SOURCES[name].load(folder, own, groups) for name, own in settings.items()]
        sources = [kind.fit(self.examples, self.codes) for kind in self.source_types]
        with atomic_folder(folder) as draft:
            (draft / WEIGHTS).mkdir()
            for source in sources:
                source.save(draft)
            settings = {source.name: source.settings for source in sources}
            (draft / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
        return sources
