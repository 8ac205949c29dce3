"""Fitting how a model's experts are combined: by a ranker, or by a blend and a temperature.

Each way switches its parts on in the scorer, writes their files, and returns the answers that it
gave for notes that the experts had not learned from.
"""

import dataclasses
import logging

import numpy as np

from cascade.inference.held_out import HeldOut
from cascade.inference.scorer import Scorer
from cascade.models.calibration import USUAL_GROWTH, Blend, fit_blend, fit_temperature
from cascade.models.folder import LEXICAL_WEIGHTS
from cascade.models.manifest import RankingComponent
from cascade.models.ranking.coder import every_logit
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
    corpus, config, components = job.corpus, job.config, scorer.manifest.components
    rows = np.random.default_rng(0).permutation(len(corpus.kept(VALIDATION)))[:_VALIDATION_NOTES]
    rows, margins = np.sort(rows), None
    if config.lexical and config.titles and corpus.has_titles and corpus.has_two_patients:
        rows, margins = _fit_lexical_ranker(scorer, job)
    elif config.lexical:
        margins = _fit_linear(scorer, job, rows)
    if not len(rows):
        if config.lexical or config.temperature:
            logger.warning("With no validation notes, the probabilities are left uncalibrated.")
        return None

    validation = corpus.kept(VALIDATION)
    targets = np.take(corpus.targets(VALIDATION), rows).tolist()
    notes = [validation[row] for row in rows]
    log_probs = scorer.score_cascade([note.text for note in notes]).log_probs
    # A ranker's logits are calibrated already, and their lead tells a note that is outside.
    growth = 0.0 if components.lexical_ranking else USUAL_GROWTH
    if components.lexical and margins is not None:
        blend = fit_blend(log_probs, margins, targets, components.lexical, growth)
        components.lexical = blend
        log_probs = blend.mix(log_probs, blend.lexical_log_probs(margins))
    if config.temperature:
        components.temperature = fit_temperature(log_probs, targets, growth)
        log_probs = components.temperature.apply(log_probs)
    return HeldOut.of(notes, log_probs)


def _fit_linear(scorer: Scorer, job: AnyJob, rows: np.ndarray) -> np.ndarray | None:
    """Returns the margins of those validation notes, from before the expert learned from them."""
    assert not isinstance(job, WordsJob)
    scorer.lexical = job.corpus.fit_lexical(TRAIN, VALIDATION)
    scorer.lexical.save(scorer.folder / LEXICAL_WEIGHTS)
    scorer.manifest.components.lexical = Blend()
    texts = job.corpus.texts(VALIDATION)
    return job.train_expert.margins([texts[row] for row in rows]) if len(rows) else None


def _fit_lexical_ranker(scorer: Scorer, job: AnyJob) -> tuple[np.ndarray, np.ndarray]:
    """Returns the rows of the validation notes that its folds held out, and their logits."""
    corpus, components = job.corpus, scorer.manifest.components
    fit = RankingFit(corpus, job.config.seed, job.folder / "ranking")
    scorer.lexical, answers = fit.fit()
    scorer.lexical.save(scorer.folder)
    components.lexical = Blend(margin_scale=1)
    components.lexical_ranking = RankingComponent(candidates=fit.shortlist)
    unseen = answers.select(answers.rows < len(corpus.kept(VALIDATION)))
    return unseen.rows, every_logit(unseen.codes, unseen.logits, len(corpus.diseases))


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
