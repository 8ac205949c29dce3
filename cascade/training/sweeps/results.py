"""From a sweep's trials to sweep.csv and sweep.json."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cascade.evaluation.answers import AnswerKey
from cascade.evaluation.baselines import mark_baselines
from cascade.evaluation.bootstrap import Ratio, paired_difference, share_interval
from cascade.evaluation.classes import Classes
from cascade.models.task import Task
from cascade.note import Note
from cascade.training.corpus import Corpus
from cascade.training.splits import TEST
from cascade.training.sweeps.plan import GRID_KEYS, Plan, trial_columns
from cascade.training.sweeps.trials import TrialRecord, Variant, deciding_by_note, judged_part

FORMAT_VERSION = 1


def trial_rows(
    variants: Sequence[Variant], winner: Variant, corpora: Mapping[int, Corpus]
) -> list[dict[str, Any]]:
    """The rows of sweep.csv. They hold no time, so a resumed sweep writes the same ones."""
    rows = []
    for variant in variants:
        corpus = corpora.get(variant.config.min_examples)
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
            for trial in variant.trials
        ]
    columns = sorted(dict.fromkeys(name for row in rows for name in row), key="error".__eq__)
    return [{name: row.get(name) for name in columns} for row in rows]


def summarize(
    plan: Plan, variants: Sequence[Variant], winner: Variant, task: Task, k: int
) -> dict[str, Any]:
    """The part of sweep.json that the baselines leave as it is."""
    return {
        "format_version": FORMAT_VERSION,
        "task": task.name,
        "k": k,
        "grid": plan.grid,
        "min_examples": winner.config.min_examples,
        "failures": [
            {**trial_columns(trial.config, trial.config.order), "error": trial.error}
            for variant in variants
            for trial in variant.trials
            if trial.error
        ],
        "winner": TrialRecord.model_validate_json(winner.trials[0].record.read_bytes()).metrics,
    }


def rankings(
    variants: Sequence[Variant], corpora: Mapping[int, Corpus], k: int, *, baselines: bool
) -> list[dict[str, Any]]:
    """One for each class threshold. Without `baselines`, the majority class is the only one."""
    found = []
    for min_examples, corpus in sorted(corpora.items()):
        finished = [c for c in variants if c.complete and c.config.min_examples == min_examples]
        # The baselines get the notes that the trials learned from.
        learned = [note for part in corpus.learned_parts for note in corpus.kept(part)]
        if finished:
            ranking = _ranking(finished, corpus, learned if baselines else [], k)
            found.append({"min_examples": min_examples, **ranking})
    return found


def _ranking(
    variants: Sequence[Variant], corpus: Corpus, training: Sequence[Note], k: int
) -> dict[str, Any]:
    """Variants with the same classes, ranked on validation, beside the baselines."""
    split = corpus.split
    part, task = judged_part(corpus), split.task
    notes, deciding = split.parts[part], task.headline[0]
    classes = Classes(
        corpus.diseases + corpus.untrained,
        split.code_system,
        split.label_from,
        has_catalogue=bool(variants[0].config.catalogue),
    )
    key = AnswerKey.of(notes, classes, task)
    patients = key.patients[key.counted]
    marks, fit = mark_baselines(key, notes, training, k)
    baselines = {name: own.figures(k) for name, own in marks.items()}
    best_baseline = max(baselines, key=lambda name: baselines[name][deciding])
    baseline_right = deciding_by_note(marks[best_baseline], k)

    def interval(right: np.ndarray) -> list[float]:
        """By the same method as the baselines' interval."""
        is_ratio = isinstance(baseline_right, Ratio)
        return share_interval(Ratio.mean(right) if is_ratio else right, patients)

    ranked = sorted(variants, key=lambda variant: variant.merit, reverse=True)
    single = next((variant for variant in ranked if not variant.config.order), None)
    return {
        "judged_on": part,
        "classes": len(key.classes),
        "notes": len(notes),
        "covered_notes": int(key.covered.sum()),
        "baselines": baselines,
        "baseline_fit": fit,
        "best_baseline": best_baseline,
        "ranking": [
            {
                **_averaged(variant, deciding),
                f"{deciding}_interval": interval(variant.right),
                "lead_over_baseline": paired_difference(variant.right, baseline_right, patients),
                "lead_over_single": (
                    paired_difference(variant.right, single.right, patients)
                    if single and variant is not single
                    else None
                ),
            }
            for variant in ranked
        ],
    }


def _averaged(variant: Variant, deciding: str) -> dict[str, Any]:
    trials = variant.trials
    return {
        "order": list(variant.config.order),
        **{key: getattr(variant.config, key) for key in GRID_KEYS if key != "seed"},
        f"validation_{deciding}": variant.validation(deciding),
        **{name: float(np.mean([t.figures[name] for t in trials])) for name in trials[0].figures},
        f"{deciding}_by_seed": [trial.figures[deciding] for trial in trials],
    }
