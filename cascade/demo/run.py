"""The demo: the real pipeline on synthetic notes, with a small encoder."""

import json
import logging
import shlex
from collections.abc import Iterable
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from cascade.config import SMALL_ENCODER, load_config
from cascade.console import is_first_process
from cascade.demo.notes import synthetic_notes
from cascade.errors import CascadeError, option
from cascade.evaluation.assess import METRICS, REPORT
from cascade.inference.cascade import Cascade
from cascade.models.folder import check_destination
from cascade.records.notes import read_notes
from cascade.records.output import write_rows
from cascade.reports.language import _, percent
from cascade.reports.verdict import model_verdict
from cascade.serving.review.intake import add_notes
from cascade.training.train import train

logger = logging.getLogger(__name__)

_SETTINGS = {"encoder": SMALL_ENCODER, "catalogue": None, "split": "column", "epochs": 3}
_SHOWN = 5


def run_demo(
    out: Path, notes_file: Path | None, assignments: Iterable[str], overwrite: bool
) -> None:
    config = load_config(_SETTINGS, assignments)
    notes = synthetic_notes()
    if notes_file:
        _check_notes_file(notes_file, out, overwrite)
        write_rows(notes, notes_file)
    logger.info("Training on synthetic dermatology notes, with %s.", config.encoder)
    model = train(notes, config, out=out, overwrite=overwrite)
    if not is_first_process():
        return

    console = Console(highlight=False, markup=False)
    unseen = [note for note in notes if note["split"] == "test"]
    console.print(_examples(model, unseen[:_SHOWN]))
    if (out / METRICS).is_file():
        console.print("\n".join(model_verdict(json.loads((out / METRICS).read_bytes()))))
    console.print(_("These notes are synthetic, so the figures say nothing about real ones."))
    where = _(
        "The model is in %(out)s, and its report is %(report)s.", out=out, report=out / REPORT
    )
    console.print(where, soft_wrap=True)
    store = _fill_store(model, unseen, out)
    console.print(
        _("Its test notes are worded unlike the others, so it may mark some as outside the model.")
    )
    console.print(_("To code its test notes in the review app, run:"))
    console.print(shlex.join(["cascade", "serve", str(out), "--store", str(store)]), soft_wrap=True)


def _fill_store(model: Cascade, notes: list[dict[str, str]], out: Path) -> Path:
    """Beside the model, whose folder holds no notes. A store that is there may hold real ones."""
    store = out.with_name(f"{out.name}-review.db")
    if not store.exists():
        add_notes(model, notes, store)
    return store


def _check_notes_file(notes_file: Path, out: Path, overwrite: bool) -> None:
    if out.resolve() in notes_file.resolve().parents:
        raise CascadeError(f"A model folder holds no notes. Put {notes_file} outside {out}.")
    # It would be easy to take --notes for an input, and lose real notes.
    if notes_file.exists() and not _holds_demo_notes(notes_file):
        raise CascadeError(
            f"{notes_file} exists, and {option('notes')} writes the synthetic notes there. "
            "Give a new name, or use `cascade train` for notes of your own."
        )
    check_destination(out, overwrite)


def _holds_demo_notes(path: Path) -> bool:
    try:
        found = [note.text for note in read_notes(path)]
    except CascadeError:
        return False
    return found == [note["text"] for note in synthetic_notes()]


def _examples(model: Cascade, notes: list[dict[str, str]]) -> Table:
    table = Table(_("Test note, anonymized"), _("Diagnosis"), _("Top 2"), show_lines=True)
    for note, prediction in zip(notes, model.predict(notes), strict=True):
        top = "\n".join(f"{percent(s.probability, 0)} {s.label}" for s in prediction.suggestions)
        table.add_row(Text(prediction.text), note["label"], top)
    return table
