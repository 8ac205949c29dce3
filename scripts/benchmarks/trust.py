"""A model's reasons, its confidence in text that is not clinical, and what its blend costs."""

import argparse
import random
import time
from pathlib import Path

import numpy as np

from cascade import Cascade
from cascade.evaluation.bootstrap import paired_difference
from cascade.inference.explain import phrases, without

# Model-written everyday Spanish, one text a line.
NOT_CLINICAL = Path(__file__).parent / "data" / "not_clinical.txt"
# With fewer phrases than this, random ones would mostly be the reasons themselves.
FEWEST_PHRASES = 6
RANDOM_DRAWS = 3
TIMED_RUNS = 5


def faithfulness(model: Cascade, texts: list[str]) -> None:
    draw = random.Random(0)
    falls = []
    for prediction in model.predict(texts, explain=True):
        reasons = [(reason.start, reason.end) for reason in prediction.reasons or ()]
        others = [draw.sample(phrases(prediction.text), len(reasons)) for _ in range(RANDOM_DRAWS)]
        trials = [without(prediction.text, spans) for spans in (reasons, *others)]
        first = prediction.suggestions[0]
        left = np.exp(model.scorer.score(trials).log_probs[:, model.labels.index(first.label)])
        falls.append((first.probability - left[0], first.probability - left[1:].mean()))
    ours, chance = np.array(falls).T
    low, high = paired_difference(ours, chance, np.arange(len(ours)))["interval"]
    print(
        f"Over {len(ours)} notes the probability falls by {ours.mean():.3f} without the reasons, "
        f"and by {chance.mean():.3f} without as many random phrases (difference {low:.3f} to "
        f"{high:.3f}). The reasons cost more in {np.mean(ours > chance):.0%} of notes."
    )


def confidence(model: Cascade, name: str, texts: list[str]) -> None:
    predictions = model.predict(texts, coverage=0.9)
    first = np.array([prediction.suggestions[0].probability for prediction in predictions])
    size = np.mean([len(prediction.suggestions) for prediction in predictions])
    print(
        f"{name}, {len(texts)} texts: median confidence {np.median(first):.2f}, "
        f"{np.mean(first < 0.5):.0%} under 0.5, {np.mean(first < 0.8):.0%} under 0.8, "
        f"90% sets of {size:.1f}"
    )


def blend_cost(folder: str, texts: list[str]) -> None:
    """The two take turns, so that a busy machine slows both alike."""
    blended, bare = Cascade.load(folder), Cascade.load(folder)
    bare.manifest.components.lexical = bare.manifest.components.temperature = None

    def seconds(model: Cascade) -> float:
        start = time.perf_counter()
        model.predict(texts)
        return time.perf_counter() - start

    runs = [(seconds(blended), seconds(bare)) for _ in range(TIMED_RUNS)]
    with_them, without_them = np.median(runs, axis=0)
    print(
        f"Predicting takes {with_them:.2f} s with the blend and temperature, and "
        f"{without_them:.2f} s without: {with_them / without_them - 1:+.0%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("notes", help="notes that the model has not seen")
    parser.add_argument("--explained", type=int, default=60)
    given = parser.parse_args()
    model = Cascade.load(given.model)
    texts = [
        note.text
        for note in model.preparer.anonymize(model.preparer.read(given.notes))
        if note.text.strip()
    ]
    faithfulness(model, [t for t in texts if len(phrases(t)) >= FEWEST_PHRASES][: given.explained])
    confidence(model, "Clinical", texts)
    confidence(model, "Not clinical", NOT_CLINICAL.read_text(encoding="utf-8").splitlines())
    blend_cost(given.model, texts)


if __name__ == "__main__":
    main()
