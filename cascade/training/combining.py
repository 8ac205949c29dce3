"""Fitting how a model's experts are combined: by a ranker, or by a blend and a temperature.

Each way switches its parts on in the scorer, writes their files, and returns the answers that it
gave for notes that the experts had not learned from.
"""

import dataclasses
import logging

import numpy as np

from cascade.inference.held_out import HeldOut
from cascade.inference.scorer import Scorer
from cascade.models.calibration import Blend, fit_blend, fit_temperature
from cascade.models.folder import LEXICAL_WEIGHTS
from cascade.models.manifest import RankingComponent
from cascade.models.ranking.encoder_evidence import cascade_evidence
from cascade.models.ranking.fusion import Fusion
from cascade.training.corpus import Corpus
from cascade.training.jobs import AnyJob, WordsJob
from cascade.training.ranking import OutOfFold, RankingFit
from cascade.training.splits import TRAIN, VALIDATION

logger = logging.getLogger(__name__)

# More would not change two or three numbers.
_VALIDATION_NOTES = 4_000
# As many as MAP counts.
_KEPT_SUGGESTIONS = 100


def fit_ranked(scorer: Scorer, job: AnyJob) -> HeldOut:
    corpus, manifest = job.corpus, scorer.manifest
    fit = RankingFit(corpus, job.config.seed, job.folder / "ranking")
    scorer.coder, answers = fit.fit()
    scorer.coder.save(scorer.folder)
    fusion = words_only = None
    if scorer.cascade:
        words_only = _held_out(fit, answers)
        fusion, answers = _fuse(scorer, corpus, answers)
    manifest.components.ranking = RankingComponent(candidates=fit.shortlist, fusion=fusion)
    log_probs = corpus.split.task.candidate_log_probs(answers.logits)
    wanted = fit.examples.targets[answers.rows].nnz
    manifest.task = corpus.split.task.tuned(np.exp(log_probs), answers.truth, wanted)
    return dataclasses.replace(_held_out(fit, answers), words_only=words_only)


def _held_out(fit: RankingFit, answers: OutOfFold) -> HeldOut:
    log_probs = fit.corpus.split.task.candidate_log_probs(answers.logits)
    best = np.argsort(-log_probs, axis=1, kind="stable")[:, :_KEPT_SUGGESTIONS]
    codes, log_probs = (np.take_along_axis(each, best, 1) for each in (answers.codes, log_probs))
    return HeldOut([fit.notes[row] for row in answers.rows], codes, np.exp(log_probs))


def fit_blended(scorer: Scorer, job: AnyJob) -> HeldOut | None:
    assert not isinstance(job, WordsJob)
    corpus, config, components = job.corpus, job.config, scorer.manifest.components
    rows = np.random.default_rng(0).permutation(len(corpus.kept(VALIDATION)))[:_VALIDATION_NOTES]
    notes, texts, targets = (
        [values[row] for row in np.sort(rows)]
        for values in (
            corpus.kept(VALIDATION),
            corpus.texts(VALIDATION),
            corpus.targets(VALIDATION),
        )
    )
    blend, held_out = Blend(), None
    if notes:
        log_probs = scorer.score([note.text for note in notes]).log_probs
        if config.lexical:
            margins = job.train_expert.margins(texts)
            blend = fit_blend(log_probs, margins, targets)
            log_probs = blend.mix(log_probs, blend.lexical_log_probs(margins))
        if config.temperature:
            components.temperature = fit_temperature(log_probs, targets)
            log_probs = components.temperature.apply(log_probs)
        held_out = HeldOut.of(notes, log_probs)
    elif config.lexical or config.temperature:
        logger.warning("With no validation notes, the probabilities are left uncalibrated.")
    if config.lexical:
        # Its weight is settled, so the expert may now learn from the validation notes too.
        scorer.lexical, components.lexical = corpus.fit_lexical(TRAIN, VALIDATION), blend
        scorer.lexical.save(scorer.folder / LEXICAL_WEIGHTS)
    return held_out


def _fuse(scorer: Scorer, corpus: Corpus, answers: OutOfFold) -> tuple[Fusion, OutOfFold]:
    """The encoder's weight, from the notes that neither it nor the other experts learned from."""
    assert scorer.cascade and scorer.coder
    texts = corpus.texts(VALIDATION)
    unseen = answers.select(answers.rows < len(texts))
    if not len(unseen.rows):
        logger.warning("With no validation notes to weigh it on, the encoder counts for nothing.")
        return Fusion(weights={}), answers
    log_probs = scorer.cascade.score([texts[row] for row in unseen.rows]).log_probs
    evidence = cascade_evidence(log_probs, scorer.coder.panel.kinship, unseen.codes)
    fusion = Fusion.fit(unseen.logits, evidence, unseen.truth, corpus.split.task)
    return fusion, dataclasses.replace(unseen, logits=fusion.apply(unseen.logits, evidence))
