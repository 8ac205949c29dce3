"""Fitting the experts, and then the ranker on notes that the experts did not learn from."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from cascade.console import progress
from cascade.files import atomic_file, atomic_folder
from cascade.models.experts.arrays import largest
from cascade.models.experts.base import Examples, target_table
from cascade.models.experts.findings import FindingExpert
from cascade.models.experts.privacy import without_private_words
from cascade.models.experts.profiles import ProfileExpert
from cascade.models.experts.titles import TitleExpert
from cascade.models.experts.words import Words
from cascade.models.folder import WEIGHTS
from cascade.models.patients import patient_numbers
from cascade.models.ranking.candidates import Candidates, batches, propose
from cascade.models.ranking.coder import Coder
from cascade.models.ranking.kinship import Kinship
from cascade.models.ranking.panel import Panel, Statements
from cascade.models.ranking.ranker import Ranker
from cascade.training.corpus import Corpus
from cascade.training.splits import TRAIN, VALIDATION
from ontology.codes import category
from ontology.findings import findings_of, referrals_of

logger = logging.getLogger(__name__)

_FOLDS = 5
# The ranker needs no more than these, so a large corpus holds out one fold alone.
_MOST_NOTES, _MOST_CANDIDATES = 4_000, 400_000
_CANDIDATES, _MORE_PER_DIAGNOSIS = (48, 250), 12
# With a catalogue, at least this share of the held-out diagnoses is new to the experts.
_UNSEEN_SHARE = 0.05
_NAMED_SHARE, _FEWEST_NAMED, _NAMES_TRIED = 0.1, 30, 24
_NAMES_TO_LEARN = 30


@dataclass(frozen=True)
class OutOfFold:
    """Shortlists for some of the learned notes, by experts and a ranker that never saw them."""

    rows: np.ndarray
    codes: np.ndarray
    logits: np.ndarray
    truth: np.ndarray

    def select(self, chosen: np.ndarray) -> "OutOfFold":
        return OutOfFold(*(values[chosen] for values in vars(self).values()))


class RankingFit:
    """One corpus's fit. Each fold is kept under `folder`, so that a killed run resumes."""

    def __init__(self, corpus: Corpus, seed: int, folder: Path) -> None:
        self.corpus, self.seed, self.folder = corpus, seed, folder
        self.notes = corpus.kept(VALIDATION) + corpus.kept(TRAIN)
        # A blend hands its experts just what a note affirms.
        self.assertions = corpus.assertions and corpus.ranks
        whole = (note.text for note in self.notes)
        texts = list(whole) if corpus.ranks else corpus.texts(VALIDATION) + corpus.texts(TRAIN)
        self.statements = Statements.of(progress(texts, "Reading"), assertions=self.assertions)
        own = corpus.all_targets(VALIDATION) + corpus.all_targets(TRAIN)
        targets = target_table(own, len(corpus.names))
        self.examples = Examples(self.statements.affirmed, targets, patient_numbers(self.notes))
        more = round(_MORE_PER_DIAGNOSIS * (targets.nnz / len(own) - 1))
        self.shortlist = min(_CANDIDATES[0] + more, _CANDIDATES[1], len(corpus.names))

    def fit(self) -> tuple[Coder, OutOfFold]:
        folds = list(self.folds())
        parts = []
        for number, (learned, held) in enumerate(folds, 1):
            logger.info(
                "Experts, fold %d of %d: %s notes.", number, len(folds), f"{len(learned):,}"
            )
            parts.append(self._fold_candidates(learned, held, self.folder / f"fold-{number}"))
        logger.info("Experts, on all %s notes.", f"{len(self.notes):,}")
        panel, rows = self._final_panel(), np.concatenate([held for _, held in folds])
        notes, codes = self.names_as_notes(panel, len(rows))
        parts.append(self._candidates(panel, notes))
        ranker, out_of_fold = self.fit_ranker(rows, codes, Candidates.joined(parts))
        return Coder(panel, ranker, self.shortlist, self.assertions), out_of_fold

    def folds(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The rows to learn from and those to hold out, with each patient on one side."""
        patients, random = self.examples.patients, np.random.default_rng(self.seed)
        # Validation notes come first, as the encoder's weight is fitted on them.
        draw = random.random(patients.max() + 1)
        draw[patients[: len(self.corpus.kept(VALIDATION))]] -= 1
        turn = np.argsort(np.argsort(draw))[patients]
        wanted = min(len(turn), _MOST_NOTES, _MOST_CANDIDATES // self.shortlist)
        is_used = turn <= np.sort(turn)[wanted - 1]
        count = math.ceil(_FOLDS * is_used.mean())
        owed = 0.0
        for fold in range(count):
            held = is_used & (turn % count == fold)
            if held.any() and not held.all():
                learned = ~held
                if self.corpus.untrained:
                    learned, owed = self._hide_codes(learned, held, owed, random)
                yield np.flatnonzero(learned), np.flatnonzero(held)

    def fit_panel(self, rows: np.ndarray) -> Panel:
        denied = self.statements.denied.select(rows)
        return Panel.fit(self.examples.select(rows), denied, *self._catalogue)

    def names_as_notes(self, panel: Panel, real_notes: int) -> tuple[Statements, np.ndarray]:
        """Synthetic notes that say one code's name, and their codes.

        They teach the ranker to trust a plain statement, which few real notes may be. Half are the
        names that most mislead the lexical expert, as "cáncer de testículo" does if the only
        testicles that it knows are undescended.
        """
        names, random = self.corpus.names, np.random.default_rng(self.seed)
        half = max(_FEWEST_NAMED, int(_NAMED_SHARE * real_notes)) // 2
        codes = random.integers(len(names), size=_NAMES_TRIED * half)
        texts = [names[code][random.integers(len(names[code]))] for code in codes]
        notes = Statements.of(texts, assertions=self.assertions)
        margins = panel.lexical.margins(notes.affirmed)[:, : len(names)]
        margins[np.arange(len(codes)), codes] = -1
        rows = np.sort(np.r_[:half, half + largest(margins[half:].max(axis=1), half)])
        return notes.select(rows), codes[rows]

    def fit_ranker(
        self, rows: np.ndarray, named_codes: np.ndarray, candidates: Candidates
    ) -> tuple[Ranker, OutOfFold]:
        """The mean of several rankers, each of which leaves out the notes that it then scores.

        `candidates` are those of the notes in `rows`, and then of `names_as_notes`.
        """
        codes, named = np.split(candidates.codes, [len(rows)])
        truth = self.examples.targets[rows[:, None], codes].toarray() > 0
        all_truth = np.concatenate([truth, named == named_codes[:, None]])
        fold = np.unique(self.examples.patients[rows], return_inverse=True)[1] % _FOLDS
        task, rankers, logits = self.corpus.split.task, [], np.zeros(truth.shape)
        for number in progress(np.unique(fold).tolist(), "Fitting the ranker"):
            own = np.flatnonzero(fold == number)
            others = np.delete(np.arange(len(all_truth)), own)
            ranker = Ranker.fit(
                candidates.select(others), all_truth[others], task, self.seed + number
            )
            logits[own] = ranker.logits(candidates.select(own))
            rankers.append(ranker)
        return Ranker.mean_of(rankers), OutOfFold(rows, codes, logits, truth)

    @cached_property
    def _catalogue(self) -> tuple[TitleExpert, FindingExpert, ProfileExpert, Kinship, Words]:
        """What the experts know with no labels, and so share across the folds."""
        corpus = self.corpus
        diseases, system = corpus.diseases + corpus.untrained, corpus.split.code_system
        kinship = Kinship.of(diseases, system)
        firsts = np.unique(kinship.families, return_index=True)[1]
        categories = [category(diseases[at].code, system) or "" for at in firsts]
        findings = [findings_of(system).get(each, ()) for each in categories]
        taught = (
            " ".join([*corpus.names[at][:_NAMES_TO_LEARN], *findings[kinship.families[at]]])
            for at in range(len(corpus.diseases))
        )
        known = [
            [*own, *referrals_of(system).get(each, ())]
            for each, own in zip(categories, findings, strict=True)
        ]
        for family, names in zip(kinship.families, corpus.names, strict=True):
            known[family] += names[:_NAMES_TO_LEARN]
        titles = TitleExpert.fit(corpus.names, self.examples.words)
        sample = self.examples.select(
            np.arange(0, len(self.notes), 1 + len(self.notes) // _MOST_NOTES)
        )
        public = without_private_words(sample, titles.knows).words
        return (
            titles,
            FindingExpert.fit(findings, self.examples.words),
            ProfileExpert.of([". ".join(texts) for texts in known], public),
            kinship,
            Words.of(taught),
        )

    def _hide_codes(
        self, learned: np.ndarray, held: np.ndarray, owed: float, random: np.random.Generator
    ) -> tuple[np.ndarray, float]:
        """Keep some rare codes from the experts, or the ranker would never meet a new one."""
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

    def _fold_candidates(self, learned: np.ndarray, held: np.ndarray, path: Path) -> Candidates:
        if not path.is_file():
            candidates = self._candidates(self.fit_panel(learned), self.statements.select(held))
            with atomic_file(path) as draft:
                candidates.save(draft)
        return Candidates.load(path)

    def _candidates(self, panel: Panel, notes: Statements) -> Candidates:
        parts = progress(list(batches(notes, len(self.corpus.names))), "Proposing codes")
        return Candidates.joined(
            [propose(panel, p, panel.evidence(p), self.shortlist) for p in parts]
        )

    def _final_panel(self) -> Panel:
        folder = self.folder / "experts"
        if not folder.is_dir():
            panel = Panel.fit(self.examples, self.statements.denied, *self._catalogue)
            with atomic_folder(folder) as draft:
                (draft / WEIGHTS).mkdir()
                panel.save(draft)
        return Panel.load(folder)
