"""A trained model in; out, a copy that predicts on a CPU in int8, without torch."""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cascade.errors import CascadeError, option
from cascade.files import atomic_folder, user_path, write_json
from cascade.inference.cascade import Cascade
from cascade.inference.early_exit import skips
from cascade.inference.scorer import Scorer
from cascade.models import folder as layout
from cascade.models.card import model_card
from cascade.models.manifest import Components, Manifest
from cascade.models.optimized import OPTIMIZATION
from cascade.models.runtime import Placement
from cascade.note import Note, ReadOptions
from cascade.records.notes import NoteSource
from cascade.training.optimizing.changes import NOTABLE_LOSS, Run, measure
from cascade.training.optimizing.exit_rule import fit_exit, usual_exit
from cascade.training.optimizing.recalibration import carry_thresholds, refit_thresholds
from cascade.training.optimizing.sample import unlearned_notes

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
# The original scores this many notes at most, since it is slow.
_COMPARED_NOTES = 1000
# The original's test results are not the copy's.
_RESULTS = (layout.REPORT, "metrics.json", "predictions.csv")


def optimize(
    model: Cascade | str | Path,
    notes: NoteSource | None = None,
    *,
    out: str | Path,
    max_changed: float = 0.03,
    overwrite: bool = False,
    lists: str | Path | None = None,
    read: ReadOptions | None = None,
) -> Cascade:
    """Write a copy of a model that is fast on a CPU. The original is left as it is.

    Args:
        model: A trained model, or its folder.
        notes: Notes like those that it will get, with or without labels. They set the early exit
            and the copy's calibration, and what changed on them goes into optimization.json.
        out: The folder of the copy.
        max_changed: The share of notes whose answer the early exit may change, as measured on
            `notes`. With 0, every note goes through the encoder.
        overwrite: Whether to replace a model that is in `out`.
        lists: The anonymizer's word lists, if the model was trained with any.
        read: How to read `notes`.

    Returns:
        The copy, loaded.

    Raises:
        CascadeError: The model is damaged or is already optimized, the notes can't be read, or
            `out` holds something else.
    """
    if isinstance(model, Cascade):
        lists, model = lists or model.preparer.lists, model.folder
    source, out = user_path(model), user_path(out)
    _check(source, out, max_changed, overwrite)
    original = Cascade.load(source, lists=lists, device="cpu")
    reading = original.manifest.components.reading
    if not reading or reading.layers == 0:
        logger.warning("%s has no encoder to optimize, so its copy is the same model.", source)
        original.save(out, overwrite=overwrite)
        return Cascade.load(out, lists=lists)
    sample = [] if notes is None else unlearned_notes(original, notes, read)

    with atomic_folder(out) as draft:
        scorer = _write_copy(original, draft)
        report = _calibrate(scorer, original.scorer, sample, max_changed)
        layout.seal(draft, scorer.manifest)
        ids = {"original": original.manifest.id, "model": scorer.manifest.id}
        write_json({"format_version": FORMAT_VERSION, **ids, **report}, draft / OPTIMIZATION)
        (draft / layout.MODEL_CARD).write_text(model_card(scorer.manifest, False), encoding="utf-8")
        # Again, since someone may have put files there meanwhile.
        layout.check_destination(out, overwrite)
    return Cascade.load(out, lists=lists)


def _check(source: Path, out: Path, max_changed: float, overwrite: bool) -> None:
    if not 0 <= max_changed < 1:
        raise CascadeError(f"{option('max_changed')} is {max_changed}. Give a share, such as 0.03.")
    if Manifest.load(source).components.int8:
        raise CascadeError(f"{source} is already optimized. Give the model that it was made from.")
    if out.resolve().is_relative_to(source.resolve()):
        raise CascadeError(
            f"{out} is the model's own folder, or is inside it. Give {option('out')} another."
        )
    layout.check_destination(out, overwrite)


def _write_copy(original: Cascade, draft: Path) -> Scorer:
    """The original's files, with int8 networks in the place of its own."""
    # It imports torch, which a model with no encoder does without.
    from cascade.training.optimizing.export import export_networks

    manifest, source = original.manifest.model_copy(), original.folder
    manifest.components = manifest.components.model_copy()
    for name in (layout.TOKENIZER, layout.SHARED_WEIGHTS):
        (draft / name).parent.mkdir()
    int8 = manifest.components.int8 = export_networks(source, original.manifest, draft)
    left_out = {*_RESULTS, *int8.networks, *int8.networks.values(), layout.TOKENIZER}
    for name in set(layout.own_files(source)) - left_out:
        shutil.copyfile(source / name, draft / name)
    manifest.digests = {}
    return Scorer.load(draft, manifest, Placement())


def _calibrate(
    scorer: Scorer, original: Scorer, notes: Sequence[Note], max_changed: float
) -> dict[str, Any]:
    """Set the copy's early exit and thresholds, and say what changed."""
    components, task = scorer.manifest.components, scorer.manifest.task
    held = {"coverage": components.conformal, "accept": components.acceptance}
    thresholds = {name: "kept" for name, component in held.items() if component}
    if max_changed and scorer.ranker:
        components.early_exit = usual_exit(components)
    if not notes:
        return {"thresholds": thresholds | _unaffected(components), "measured": None}

    compared, skipped = notes[:_COMPARED_NOTES], 0
    before = Run.of(original.score, compared, "Scoring with the original")
    codes, log_probs = before.ranked.codes, before.ranked.log_probs
    if usual := components.early_exit:
        cheap = Run.of(scorer.score_words, compared, "Scoring with the words").ranked.at(codes)
        texts = [note.text for note in compared]
        components.early_exit = fit_exit(task, texts, cheap, log_probs, max_changed, usual)
        skipped = int(skips(task, components.early_exit, cheap, texts).sum())
    after = Run.of(scorer.score, compared, "Scoring with the copy")
    if carry_thresholds(components, log_probs, after.ranked.at(codes)):
        thresholds = dict.fromkeys(thresholds, "carried_over")
    refitted = refit_thresholds(scorer, [note for note in notes if note.diagnoses])
    thresholds |= dict.fromkeys(refitted, "refitted") | _unaffected(components)

    measured = measure(compared, (original, before), (scorer, after), skipped)
    loss = measured["original"].get("accuracy", 0) - measured["optimized"].get("accuracy", 0)
    if loss > NOTABLE_LOSS and components.early_exit:
        logger.warning(
            "The copy is %.1f points less accurate on these notes. A lower %s sends more of them "
            "through the encoder.",
            100 * loss,
            option("max_changed"),
        )
    return {"thresholds": thresholds, "measured": measured}


def _unaffected(components: Components) -> dict[str, str]:
    """Thresholds on the words' own probabilities stay proven, as those don't change."""
    acceptance = components.acceptance
    return {"accept": "unaffected"} if acceptance and acceptance.words_only else {}
