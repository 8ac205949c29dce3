"""Fitting all that stands between a model's sources and its decision, on held-out notes."""

import dataclasses
import logging

import numpy as np

from cascade.inference.held_out import HeldOut
from cascade.inference.pieces import collector_paused
from cascade.inference.scorer import Scorer
from cascade.models.calibration import USUAL_GROWTH, fit_temperature
from cascade.models.manifest import RulesComponent
from cascade.models.ranking.encoder_weights import EncoderWeights
from cascade.models.ranking.ranker import Logits
from cascade.note import Note
from cascade.training.corpus import Corpus
from cascade.training.jobs import Training
from cascade.training.ranking import OutOfFold, RankingFit
from cascade.training.splits import TRAIN, VALIDATION

logger = logging.getLogger(__name__)

# More would not change two or three numbers.
_VALIDATION_NOTES, _RECORDS_CHECKED = 4_000, 2_000


def combine_sources(scorer: Scorer, job: Training) -> HeldOut | None:
    """Switch each part on in the scorer, and write its files.

    Returns the answers that it gave for notes that no source had learned from.
    """
    corpus, manifest = job.corpus, scorer.manifest
    notes = corpus.kept(VALIDATION) + corpus.kept(TRAIN)
    answers = _fit_words(scorer, job) if job.config.lexical else _no_words(corpus)
    words = _held_out(scorer, notes, answers) if answers and scorer.ranker else None
    if scorer.cascade:
        answers = _add_cascade(scorer, job, answers) or (answers if scorer.ranker else None)
    if scorer.ranker:
        _keep_rules(scorer, corpus, notes[:_RECORDS_CHECKED])
    if answers is None:
        if notes:
            logger.warning(
                "Too few notes could be held out, so the probabilities are uncalibrated."
            )
        return None
    held = [notes[row] for row in answers.rows]
    truth = _truth(corpus, held, answers.ranked.codes)
    judged = scorer.is_judged[answers.ranked.codes]
    probabilities = np.exp(scorer.log_probs(answers.ranked.logits)) * judged
    wanted = sum(len(corpus.split.task.targets(note)) for note in held)
    manifest.task = manifest.task.tuned(probabilities, truth & judged, wanted)
    found = _held_out(scorer, notes, answers)
    return dataclasses.replace(found, words_only=words) if scorer.cascade else found


@collector_paused()
def _fit_words(scorer: Scorer, job: Training) -> OutOfFold | None:
    fit = RankingFit(job.corpus, job.config.seed, job.folder / "ranking", titles=job.config.titles)
    scorer.ranker, answers = fit.fit()
    scorer.ranker.save(scorer.folder)
    components = scorer.manifest.components
    components.sources = {source.name: source.settings for source in scorer.ranker.sources}
    components.ranker = scorer.ranker.settings
    return answers


def _no_words(corpus: Corpus) -> OutOfFold:
    """Empty shortlists for the validation notes, which the cascade then fills."""
    rows = np.random.default_rng(0).permutation(len(corpus.kept(VALIDATION)))[:_VALIDATION_NOTES]
    nothing = np.empty((len(rows), 0))
    return OutOfFold(np.sort(rows), Logits(nothing.astype(int), nothing, nothing))


def _add_cascade(scorer: Scorer, job: Training, answers: OutOfFold | None) -> OutOfFold | None:
    """Weigh it on the notes that no source learned from, if there are any."""
    assert scorer.cascade
    components, validation = scorer.manifest.components, job.corpus.kept(VALIDATION)
    weights = EncoderWeights() if scorer.ranker else EncoderWeights.alone(len(scorer.kinds))
    components.encoder_weights = weights
    if answers is None or not (unseen := answers.select(answers.rows < len(validation))).rows.size:
        logger.warning("With no validation notes, the encoder's weight is left uncalibrated.")
        return None
    notes, task = [validation[row] for row in unseen.rows], scorer.manifest.task
    log_probs = scorer.cascade.score(scorer.analyse(notes).texts).log_probs
    words, evidence = scorer.with_cascade(unseen.ranked, log_probs)
    truth, judged = _truth(job.corpus, notes, words.codes), scorer.is_judged[words.codes]
    if scorer.ranker:
        weights = weights.fitted(words.logits, evidence, truth, judged, task)
        components.encoder_weights = weights
    logits = np.where(judged, weights.apply(words.logits, evidence), words.logits)
    if job.config.temperature and not scorer.ranker:
        components.temperature = fit_temperature(task.log_probs(logits), truth, USUAL_GROWTH)
    return OutOfFold(unseen.rows, words._replace(logits=logits))


def _keep_rules(scorer: Scorer, corpus: Corpus, notes: list[Note]) -> None:
    records = zip(map(corpus.record_of, notes), scorer.analyse(notes).analyses, strict=True)
    scorer.manifest.components.rules = RulesComponent(enforced=scorer.rules.kept_by(list(records)))


def _truth(corpus: Corpus, notes: list[Note], codes: np.ndarray) -> np.ndarray:
    return np.array(
        [np.isin(own, corpus.record_of(n)) for own, n in zip(codes, notes, strict=True)]
    )


def _held_out(scorer: Scorer, notes: list[Note], answers: OutOfFold) -> HeldOut:
    codes, log_probs = answers.ranked.codes, scorer.log_probs(answers.ranked.logits)
    return HeldOut.of([notes[row] for row in answers.rows], codes, log_probs, scorer.is_judged)
