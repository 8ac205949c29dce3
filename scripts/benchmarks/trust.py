"""Whether a model's reasons matter more to its first suggestion than random phrases do."""

import argparse
import random

import numpy as np

from cascade import Cascade
from cascade.evaluation.bootstrap import paired_difference
from cascade.inference.explain import blanked, phrases

# With fewer phrases than this, random ones would mostly be the reasons themselves.
FEWEST_PHRASES = 6
RANDOM_DRAWS = 3


def faithfulness(model: Cascade, texts: list[str]) -> None:
    draw = random.Random(0)
    falls = []
    for prediction in model.predict(texts, explain=True):
        reasons = [(reason.start, reason.end) for reason in prediction.reasons or ()]
        others = [draw.sample(phrases(prediction.text), len(reasons)) for _ in range(RANDOM_DRAWS)]
        trials = [blanked(prediction.text, spans) for spans in (reasons, *others)]
        first = prediction.suggestions[0]
        own = np.full((len(trials), 1), model.labels.index(first.label))
        left = np.exp(model.scorer.score(trials).at(own)[:, 0])
        falls.append((first.probability - left[0], first.probability - left[1:].mean()))
    ours, chance = np.array(falls).T
    low, high = paired_difference(ours, chance, np.arange(len(ours)))["interval"]
    print(
        f"Over {len(ours)} notes the probability falls by {ours.mean():.3f} without the reasons, "
        f"and by {chance.mean():.3f} without as many random phrases (difference {low:.3f} to "
        f"{high:.3f}). The reasons cost more in {np.mean(ours > chance):.0%} of notes."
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


if __name__ == "__main__":
    main()
