"""How well a model knows when not to answer: acceptance and drift.

python scripts/benchmarks/safeguards.py accept MODEL NOTES [--target 0.9]
python scripts/benchmarks/safeguards.py drift MODEL NOTES [--foreign OTHER_CORPUS]

NOTES are labelled notes that the model has not seen, some of diagnoses that it lacks.
"""

import argparse

import numpy as np

from cascade import Cascade, Prediction
from cascade.evaluation.drift import measure_drift

BATCH = 150


def answered(model: Cascade, path: str, **request: float) -> tuple[list[Prediction], list[set]]:
    """The predictions, and each note's true labels."""
    notes = model.preparer.relabel(model.preparer.read(path))
    truths = [{diagnosis.label for diagnosis in model.manifest.task.targets(n)} for n in notes]
    return model.predict(notes, **request), truths  # type: ignore[arg-type]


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    own = {}
    for run in (accept, drift):
        own[run] = commands.add_parser(run.__name__, help=run.__doc__)
        own[run].set_defaults(run=run)
        own[run].add_argument("model")
        own[run].add_argument("notes")
    own[accept].add_argument("--target", type=float, default=0.9)
    own[drift].add_argument("--foreign", action="append", default=[])
    own[drift].add_argument("--batches", type=int, default=200)
    given = parser.parse_args()
    given.run(given)


if __name__ == "__main__":
    main()
