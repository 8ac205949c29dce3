"""How well a model knows when not to answer: outside, acceptance and drift.

python scripts/benchmarks/safeguards.py outside MODEL NOTES
python scripts/benchmarks/safeguards.py accept MODEL NOTES [--target 0.9]
python scripts/benchmarks/safeguards.py drift MODEL NOTES [--foreign OTHER_CORPUS]
python scripts/benchmarks/safeguards.py bound

NOTES are labelled notes that the model has not seen, some of diagnoses that it lacks.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from cascade import Cascade, Prediction
from cascade.evaluation.drift import measure_drift
from cascade.models.acceptance import CONFIDENCE, fit_acceptance

DATA = Path(__file__).parent / "data"
BATCH = 150
POPULATION = 50_000
# How often a suggestion is really right, given its probability and its diagnosis's training notes.
WORLDS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "calibrated": lambda p, _: p,
    "overconfident": lambda p, _: p**1.5,
    "overconfident in rare diagnoses": lambda p, notes: p * (notes + 1) / (notes + 2),
    "a twentieth of the labels wrong": lambda p, _: 0.95 * np.sqrt(p),
    "just short at every threshold": lambda p, _: np.full_like(p, 0.895),
    "wrong when surest": lambda p, _: np.where(p > 0.98, 0.7, np.sqrt(p)),
}


def answered(model: Cascade, path: str, **request: float) -> tuple[list[Prediction], list[set]]:
    """The predictions, and each note's true labels."""
    notes = model.preparer.relabel(model.preparer.read(path))
    truths = [{diagnosis.label for diagnosis in model.manifest.task.targets(n)} for n in notes]
    return model.predict(notes, **request), truths  # type: ignore[arg-type]


def outside(given: argparse.Namespace) -> None:
    model = Cascade.load(given.model)
    predictions, truths = answered(model, given.notes)
    own = np.array([bool(truth & set(model.labels)) for truth in truths])
    flagged = np.array([prediction.outside for prediction in predictions])
    confidence = np.array(
        [p.suggestions[0].probability if p.suggestions else 0 for p in predictions]
    )
    print(f"Flagged: {flagged[own].mean():.1%} of {own.sum()} own notes")
    if not own.all():
        print(f"Flagged: {flagged[~own].mean():.1%} of {(~own).sum()} notes of other diagnoses")
        for share in (flagged[own].mean(), 0.1):
            caught = np.mean(confidence[~own] < np.quantile(confidence[own], share))
            print(f"A confidence threshold that flags {share:.1%} of the own: {caught:.1%}")
    for name in ("not_clinical", "not_clinical_held_out", "unknown_cancers"):
        lines = (DATA / f"{name}.txt").read_text("utf-8").splitlines()
        texts = [line for line in lines if not line.startswith("#")]
        print(f"{name}: {sum(p.outside for p in model.predict(texts))} of {len(texts)} flagged")


def accept(given: argparse.Namespace) -> None:
    model = Cascade.load(given.model)
    predictions, truths = answered(model, given.notes, accept=given.target)
    several = model.manifest.components.selection is not None
    # For each suggestion that might be accepted: its probability, whether it was, and if right.
    probability, taken, right = np.array(
        [
            (
                each.probability,
                each.accepted if several else prediction.accepted,
                each.label in truth,
            )
            for prediction, truth in zip(predictions, truths, strict=True)
            for each in prediction.suggestions[: None if several else 1]
            if each.selected is not False
        ]
    ).T
    print(
        f"Accepted: {taken.sum():.0f} of {len(taken)} suggestions ({taken.mean():.1%}), "
        f"of which {right[taken > 0].mean():.1%} are right, against {right.mean():.1%} of all"
    )
    precision = right[np.argsort(-probability)].cumsum() / np.arange(1, len(right) + 1)
    best = np.flatnonzero(precision >= given.target).max(initial=-1) + 1
    print(f"A threshold chosen with hindsight would accept {best / len(right):.1%}")


def drift(given: argparse.Namespace) -> None:
    """Batches are drawn without replacement, so those of a small file overlap much."""
    model, draw = Cascade.load(given.model), np.random.default_rng(0)
    predictions, truths = answered(model, given.notes)
    known = [bool(truth & set(model.labels)) for truth in truths]
    own = [p for p, is_known in zip(predictions, known, strict=True) if is_known]
    strangers = {
        "none": own,
        "a third of other diagnoses": [p for p, k in zip(predictions, known, strict=True) if not k],
        **{f"a third from {path}": model.predict(path) for path in given.foreign},
    }
    for name, others in strangers.items():
        count = 0 if others is own else BATCH // 3
        if len(others) < count:
            continue
        alarms = []
        for _ in range(given.batches):
            batch = [own[i] for i in draw.permutation(len(own))[: BATCH - count]]
            batch += [others[i] for i in draw.permutation(len(others))[:count]]
            alarms.append(measure_drift(model.scorer, batch).drifted)
        print(f"Unlike notes, {name}: alarms for {np.mean(alarms):.1%} of {len(alarms)} batches")


def bound(given: argparse.Namespace) -> None:
    """On synthetic notes, how often the threshold's true share of right suggestions falls short."""
    draw = np.random.default_rng(0)
    chances = draw.beta(1.2, 0.6, POPULATION)
    class_sizes = np.exp(draw.uniform(0, 6, POPULATION)).astype(int) - 1
    print(f"The guarantee allows a shortfall in {1 - CONFIDENCE:.0%} of trainings.")
    for name, world in WORLDS.items():
        truth = world(chances, class_sizes)
        for notes, per_note in ((120, 1), (1200, 1), (1200, 4)):
            shares, short = [], 0
            for _ in range(given.trials):
                # A note's suggestions are all right or all wrong, which is the hardest case.
                rows = draw.integers(POPULATION, size=(notes, 1)).repeat(per_note, 1)
                right = draw.uniform(size=(notes, 1)) < truth[rows]
                fitted = fit_acceptance(chances[rows], right, [given.target], class_sizes[rows])
                if level := fitted.level(given.target):
                    taken = fitted.reliability.of(chances, class_sizes) >= level.threshold
                    shares.append(taken.mean())
                    short += bool(taken.any() and truth[taken].mean() < given.target)
            print(
                f"{name}, {notes} notes of {per_note}: short in {short / given.trials:.1%}, "
                f"refused in {1 - len(shares) / given.trials:.0%}, "
                f"else accepts {np.mean(shares or 0):.0%}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    own = {}
    for run in (outside, accept, drift, bound):
        own[run] = commands.add_parser(run.__name__, help=run.__doc__)
        own[run].set_defaults(run=run)
    for run in (outside, accept, drift):
        own[run].add_argument("model")
        own[run].add_argument("notes")
    for run in (accept, bound):
        own[run].add_argument("--target", type=float, default=0.9)
    own[drift].add_argument("--foreign", action="append", default=[])
    own[drift].add_argument("--batches", type=int, default=200)
    own[bound].add_argument("--trials", type=int, default=200)
    given = parser.parse_args()
    given.run(given)


if __name__ == "__main__":
    main()
