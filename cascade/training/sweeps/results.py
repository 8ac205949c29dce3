"""From a sweep's trials to sweep.csv and sweep.json."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cascade.evaluation.answers import AnswerKey, texts_of
from cascade.evaluation.assess import figures
from cascade.evaluation.baselines import MAJORITY, majority_scores, tfidf_scores
from cascade.evaluation.bootstrap import paired_difference, share_interval
from cascade.training.corpus import Corpus
from cascade.training.splits import TEST, TRAIN
from cascade.training.sweeps.plan import GRID_KEYS, Plan, trial_columns
from cascade.training.sweeps.trials import Candidate, Record, judged_part

FORMAT_VERSION = 1


def trial_rows(
    candidates: Sequence[Candidate], winner: Candidate, corpora: Mapping[int, Corpus]
) -> list[dict[str, Any]]:
    """The rows of sweep.csv. They hold no time, so a resumed sweep writes the same ones."""
    rows = []
    for candidate in candidates:
        corpus = corpora.get(candidate.config.min_examples)
        tested = corpus is not None and judged_part(corpus) == TEST
        rows += [
            {
                **trial_columns(trial.config, trial.config.order),
                "status": "failed" if trial.error else "ok",
                "best": trial is winner.trials[0],
                "classes": len(corpus.diseases) if corpus else None,
                **{f"validation_{name}": round(v, 6) for name, v in trial.validation.items()},
                **{name: round(value, 6) for name, value in trial.figures.items() if tested},
                "error": trial.error,
            }
            for trial in candidate.trials
        ]
    columns = sorted(dict.fromkeys(name for row in rows for name in row), key="error".__eq__)
    return [{name: row.get(name) for name in columns} for row in rows]


def summarize(
    plan: Plan,
    candidates: Sequence[Candidate],
    winner: Candidate,
    corpora: Mapping[int, Corpus],
    k: int,
) -> dict[str, Any]:
    """The contents of sweep.json."""
    thresholds = []
    for min_examples, corpus in sorted(corpora.items()):
        rivals = [c for c in candidates if c.complete and c.config.min_examples == min_examples]
        if rivals:
            thresholds.append({"min_examples": min_examples, **_contest(rivals, corpus, k)})
    return {
        "format_version": FORMAT_VERSION,
        "k": k,
        "grid": plan.grid,
        "min_examples": winner.config.min_examples,
        "thresholds": thresholds,
        "failures": [
            {**trial_columns(trial.config, trial.config.order), "error": trial.error}
            for candidate in candidates
            for trial in candidate.trials
            if trial.error
        ],
        "winner": Record.model_validate_json(winner.trials[0].record.read_bytes()).metrics,
    }


def _contest(candidates: Sequence[Candidate], corpus: Corpus, k: int) -> dict[str, Any]:
    """Candidates with the same classes, ranked on validation, beside the baselines."""
    part = judged_part(corpus)
    notes = corpus.split.parts[part]
    key = AnswerKey.of(notes, [disease.label for disease in corpus.diseases])
    patients = key.patients[key.covered]
    scores = {
        MAJORITY: majority_scores([disease.notes for disease in corpus.diseases], len(notes)),
        **tfidf_scores(corpus.kept(TRAIN), key.labels, texts_of(notes)),
    }
    rankings = {name: key.rank(values, k) for name, values in scores.items()}
    baselines = {name: figures(key, ranking, k) for name, ranking in rankings.items()}
    best_baseline = max(baselines, key=lambda name: baselines[name]["accuracy"])
    baseline_right = key.hits(rankings[best_baseline])[key.covered]

    ranked = sorted(candidates, key=lambda candidate: candidate.merit, reverse=True)
    single = next((candidate for candidate in ranked if not candidate.config.order), None)
    return {
        "judged_on": part,
        "classes": len(key.labels),
        "notes": len(notes),
        "covered_notes": len(patients),
        "baselines": baselines,
        "best_baseline": best_baseline,
        "ranking": [
            {
                **_averaged(candidate, patients),
                "lead_over_baseline": paired_difference(candidate.right, baseline_right, patients),
                "lead_over_single": (
                    paired_difference(candidate.right, single.right, patients)
                    if single and candidate is not single
                    else None
                ),
            }
            for candidate in ranked
        ],
    }


def _averaged(candidate: Candidate, patients: np.ndarray) -> dict[str, Any]:
    trials = candidate.trials
    return {
        "order": list(candidate.config.order),
        **{key: getattr(candidate.config, key) for key in GRID_KEYS if key != "seed"},
        "validation_accuracy": candidate.validation("accuracy"),
        **{name: float(np.mean([t.figures[name] for t in trials])) for name in trials[0].figures},
        "accuracy_interval": share_interval(candidate.right, patients),
        "accuracy_by_seed": [trial.figures["accuracy"] for trial in trials],
    }
