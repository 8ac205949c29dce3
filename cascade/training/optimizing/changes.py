"""What optimizing changed, as figures and in words."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cascade.inference.scorer import Scorer
from cascade.models.scores import Ranked
from cascade.note import Note
from cascade.training.optimizing.exit_rule import changed_answers
from cascade.training.optimizing.sample import score_in_chunks, true_columns

SET_COVERAGE = 0.9
# A loss of accuracy beyond this is called out.
NOTABLE_LOSS = 0.005


@dataclass(frozen=True)
class Run:
    """One model's answers for the notes, and the time that they took."""

    ranked: Ranked
    seconds: float

    @classmethod
    def of(
        cls, score: Callable[[Sequence[Note]], Ranked], notes: Sequence[Note], title: str
    ) -> "Run":
        start = time.perf_counter()
        return cls(score_in_chunks(score, notes, title), time.perf_counter() - start)


def measure(
    notes: Sequence[Note], original: tuple[Scorer, Run], optimized: tuple[Scorer, Run], skipped: int
) -> dict[str, Any]:
    before, after = original[1].ranked.log_probs, optimized[1].ranked.at(original[1].ranked.codes)
    moved = np.abs(np.exp(before) - np.exp(after)).max(axis=1)
    return {
        "notes": len(notes),
        "labelled_notes": sum(bool(note.diagnoses) for note in notes),
        "skipped_encoder": skipped,
        "changed_answers": int(changed_answers(original[0].manifest.task, before, after).sum()),
        "mean_probability_change": float(moved.mean()),
        "original": _figures(*original, notes),
        "optimized": _figures(*optimized, notes),
    }


def _figures(scorer: Scorer, run: Run, notes: Sequence[Note]) -> dict[str, float]:
    probabilities = np.exp(run.ranked.log_probs)
    figures = {"notes_per_second": len(notes) / run.seconds}
    figures["mean_confidence"] = float(probabilities.max(axis=1).mean())
    labelled = [row for row, note in enumerate(notes) if note.diagnoses]
    if not labelled:
        return figures
    probabilities = probabilities[labelled]
    truth = np.zeros(probabilities.shape, bool)
    own = true_columns(scorer.manifest, [notes[row] for row in labelled])
    for row, columns in enumerate(own):
        truth[row] = np.isin(run.ranked.codes[labelled[row]], columns)
    best = np.argsort(-probabilities, axis=1, kind="stable")[:, :2]
    hits = np.take_along_axis(truth, best, axis=1)
    figures["accuracy"] = float(hits[:, 0].mean())
    figures["top_2_accuracy"] = float(hits.any(axis=1).mean())
    # A diagnosis that is not on the shortlist has no probability.
    missed = np.array(list(map(len, own))) - truth.sum(axis=1)
    figures["brier_score"] = float((np.square(probabilities - truth).sum(axis=1) + missed).mean())
    if (threshold := scorer.set_threshold(SET_COVERAGE)) is not None and truth.any():
        in_set = probabilities >= np.minimum(threshold, probabilities.max(axis=1, keepdims=True))
        figures["set_coverage"] = float(in_set[truth].sum() / (truth.sum() + missed.sum()))
        figures["mean_set_size"] = float(in_set.sum(axis=1).mean())
    return figures


def in_words(report: dict[str, Any]) -> list[str]:
    """The sentences that `cascade optimize` prints, from optimization.json."""
    if not (measured := report["measured"]):
        return ["Its answers are unmeasured, and its thresholds are the original's. See --data."]
    before, after, notes = measured["original"], measured["optimized"], measured["notes"]
    speedup = after["notes_per_second"] / before["notes_per_second"]
    lines = [
        f"It scored {notes} notes {speedup:.1f} times as fast as the original. "
        f"{measured['skipped_encoder'] / notes:.0%} of them skipped the encoder, "
        f"and {measured['changed_answers']} got another answer."
    ]
    if "accuracy" in before:
        lines.append(
            f"Its first suggestion is right for {after['accuracy']:.1%} of the "
            f"{measured['labelled_notes']} labelled notes, and the original's for "
            f"{before['accuracy']:.1%}."
        )
    for thresholds, how in report["thresholds"].items():
        lines.append(f"The thresholds of --{thresholds} {_HOW[how]}.")
    return lines


_HOW = {
    "refitted": "were fitted anew on the labelled notes",
    "carried_over": "were carried over; more labelled notes would prove them anew",
    "unaffected": "still hold, as they rest on the words alone",
    "kept": "are the original's, as there were too few notes to move them",
}
