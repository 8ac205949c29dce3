"""Try every order of the relations, and a grid of settings, on one split."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from cascade.config import AUTO_CATALOGUE, NO_ENCODER, ConfigSource
from cascade.errors import CascadeError
from cascade.evaluation.inputs import check_k
from cascade.files import user_path
from cascade.note import ReadOptions
from cascade.processes import on_first_process
from cascade.reports.language import in_language
from cascade.training.classes import check_order, select_classes
from cascade.training.corpus import Corpus, Split, split_notes
from cascade.training.defaults import for_notes
from cascade.training.jobs import open_encoder
from cascade.training.sources import Sources
from cascade.training.splits import TEST, VALIDATION
from cascade.training.sweeps.plan import Plan, load_plan
from cascade.training.sweeps.publishing import Publisher, Sweep, check_sweep_destination
from cascade.training.sweeps.runner import Runner
from cascade.training.train import run_identity
from cascade.training.workspace import Workspace, open_workspace

logger = logging.getLogger(__name__)

Key = TypeVar("Key")
Value = TypeVar("Value")


def sweep(
    notes: Sources,
    config: ConfigSource | Plan = None,
    *,
    out: str | Path,
    overwrite: bool = False,
    k: int = 2,
    oracle: bool = False,
    read: ReadOptions | None = None,
    language: str = "en",
) -> Sweep:
    """Train a model for each order and grid value, and leave the winner in `out`/best.

    Run again, a killed sweep resumes.

    Args:
        notes: Labelled notes, from any source that `train` takes.
        config: A training's settings. They may also hold `orders`, and a list of values for
            min_examples, encoder, learning_rate, batch_size, epochs or seed.
        out: The folder for best/, sweep.csv, sweep.json and report.html.
        overwrite: Replace a finished sweep in `out`.
        k: How many suggestions the top-k figures allow.
        oracle: Add each cascade's figures given the true relations, beside those of a lookup.
        read: How to read `notes`.
        language: That of the reports, `en` or `es`.

    Returns:
        The winner's folder, a row for each trial, and the summary.

    Raises:
        CascadeError: A setting or the notes can't be used, no trial finished, `out` holds other
            files, or the run to resume had other notes or settings.
    """
    plan, out = load_plan(config), user_path(out)
    check_k(k)
    on_first_process(lambda: check_sweep_destination(out, overwrite))
    with in_language(language):
        with open_workspace(out) as workspace:
            runner = _runner(notes, plan, read, workspace, k, oracle)
            workspace.claim(_identity(runner))
            runner.run()
            publisher = Publisher(runner, _usable(runner.corpora), out)
            published = on_first_process(lambda: publisher.publish(overwrite))
        if not plan.base.baselines:
            return published
        logger.info("The sweep is saved. Stopping now leaves out only its reports' baselines.")
        return on_first_process(lambda: publisher.add_baselines(published))


def _runner(
    notes: Sources, plan: Plan, read: ReadOptions | None, workspace: Workspace, k: int, oracle: bool
) -> Runner:
    plan, corpora = on_first_process(lambda: _corpora(split_notes(notes, plan.base, read), plan))
    encoders = _each_or_its_error(plan.grid["encoder"], open_encoder)
    return Runner(plan, corpora, encoders, workspace.folder, k, oracle)


def _corpora(split: Split, plan: Plan) -> tuple[Plan, dict[int, Corpus | str]]:
    plan = _for_notes(plan, split)
    # Beside a words-only model every trial has the words, so that the encoder is all that differs.
    base = (
        plan.base.replace(encoder=NO_ENCODER) if NO_ENCODER in plan.grid["encoder"] else plan.base
    )

    def select(min_examples: int) -> Corpus:
        corpus = select_classes(split, base.replace(min_examples=min_examples))
        if VALIDATION in corpus.learned_parts and not corpus.kept(TEST):
            raise CascadeError(
                f"{split.name}: these models learn from the validation notes too, so a sweep "
                "needs test notes to report on. Raise test_size, or give more notes."
            )
        if not corpus.kept(VALIDATION):
            raise CascadeError(
                f"{split.name}: a sweep chooses its winner on validation notes, and there are "
                "none. Raise validation_size, or give more notes."
            )
        return corpus

    corpora = _each_or_its_error(plan.grid["min_examples"], select)
    orders = (order for cell in plan.cells() for order in plan.orders_of(cell[0]))
    relations = sorted({relation for order in orders for relation in order})
    check_order(relations, next(iter(_usable(corpora).values())).diseases)
    return plan, corpora


def _widest(corpora: Mapping[int, Corpus | str]) -> Corpus:
    """The lowest threshold's classes include those of all the others."""
    usable = _usable(corpora)
    return usable[min(usable)]


def _for_notes(plan: Plan, split: Split) -> Plan:
    """With the settings that these notes need, which are the same for every trial."""
    names, base = plan.grid["encoder"], plan.base
    # Orders differ in their cascade alone, which a closed list shows and a catalogue would hide.
    catalogue = None if base.catalogue == AUTO_CATALOGUE else base.catalogue
    encoder = next((name for name in names if name != NO_ENCODER), NO_ENCODER)
    base = for_notes(base.replace(catalogue=catalogue, encoder=encoder), split)
    words = {"lexical": True, "titles": True} if NO_ENCODER in names else {}
    unset = {"batch_size", "epochs", "learning_rate"} - plan.base.model_fields_set
    grid = plan.grid | {key: [getattr(base, key)] for key in unset}
    return replace(plan, grid=grid, base=base.replace(encoder=plan.base.encoder, **words))


def _each_or_its_error(keys: Iterable[Key], make: Callable[[Key], Value]) -> dict[Key, Value | str]:
    """A grid value that can't be used fails its own trials. If none can be, nothing starts."""
    made: dict[Key, Value | str] = {}
    for key in keys:
        try:
            made[key] = make(key)
        except CascadeError as error:
            made[key] = str(error)
    errors = [value for value in made.values() if isinstance(value, str)]
    if len(errors) == len(made):
        raise CascadeError(errors[0])
    for message in errors:
        logger.warning("Some trials will be recorded as failed. %s", message)
    return made


def _usable(made: Mapping[Key, Value | str]) -> dict[Key, Value]:
    return {key: value for key, value in made.items() if not isinstance(value, str)}


def _identity(runner: Runner) -> dict[str, Any]:
    encoders = _usable(runner.encoders)
    return {
        **run_identity(_widest(runner.corpora), runner.plan.base, next(iter(encoders.values()))),
        **{f"the files of {name}": each.fingerprint for name, each in encoders.items() if each},
        # As lists, which no `train` has: neither command resumes the other's run.
        **runner.plan.grid,
        "orders": runner.plan.orders,
        "-k": runner.k,
        "--oracle": runner.oracle,
    }
