"""`cascade review`."""

import dataclasses
import json
import logging
from pathlib import Path
from typing import Annotated, Literal

import typer

from cascade.cli.options import (
    Keep,
    Lists,
    Model,
    Notes,
    Output,
    with_read_options,
)
from cascade.note import ReadOptions

logger = logging.getLogger(__name__)

command = typer.Typer(
    help="Fill the coders' queue, and take their decisions back out.",
    no_args_is_help=True,
)

StoreFile = Annotated[Path, typer.Option("--store", metavar="FILE", help="The review store.")]


@command.command()
@with_read_options
def add(
    model: Model,
    notes: Notes,
    store: StoreFile,
    doubtful_labels: Annotated[
        bool,
        typer.Option(
            "--doubtful-labels",
            help="These are training notes: queue only those whose label is probably wrong, first.",
        ),
    ] = False,
    keep: Keep = None,
    lists: Lists = None,
    *,
    read: ReadOptions,
) -> None:
    """Mask notes and queue them with the model's suggestions. The app may be running."""
    from cascade.inference.cascade import Cascade
    from cascade.serving.review.intake import add_notes

    loaded = Cascade.load(model, lists=lists)
    read = dataclasses.replace(read, keep=tuple(keep or ()))
    tally = add_notes(loaded, notes, store, doubtful_labels=doubtful_labels, read=read)
    logger.info("Notes added to %s: %d. Already there: %d.", store, tally.added, tally.present)
    if tally.empty:
        logger.warning("Notes with no text, left out: %d.", tally.empty)
    if tally.renamed and "id" not in read.keep:
        logger.warning(
            "Files whose names may identify a patient, and that got another id: %d. To have "
            "those names in the exports, run this again with --keep id.",
            tally.renamed,
        )
    if tally.without_patient:
        logger.warning(
            "Notes with no patient, which `review forget PATIENT` won't find: %d. If the source "
            "has such a column, name it with --patient-column.",
            tally.without_patient,
        )


@command.command()
@with_read_options
def labels(notes: Notes, output: Output = None, *, read: ReadOptions) -> None:
    """List the training labels that are probably wrong. It needs no model."""
    from cascade.labels.spelling import relabel
    from cascade.records.notes import read_notes
    from cascade.records.output import write_rows
    from cascade.training.label_check import doubtful_labels

    reader = read_notes(notes, read)
    flagged = doubtful_labels(relabel(reader), reader.name)
    write_rows((each.to_dict() for each in flagged), output, inputs=[notes], private=True)


@command.command()
def export(
    store: StoreFile,
    output: Output = None,
    form: Annotated[
        Literal["training", "table", "cmbd", "fhir"],
        typer.Option("--format", help="Masked notes for `train --data`, or records with no text."),
    ] = "training",
) -> None:
    """Write the coders' decisions, to train on or for the record system."""
    from cascade.serving.review.exporting import export_decisions

    logger.info("Notes exported: %d.", export_decisions(store, output, form))


@command.command()
def forget(
    patients: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATIENT]...", help="A patient's id, as the notes' source gave it."
        ),
    ] = None,
    *,
    store: StoreFile,
    note: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Erase this note. Repeatable.")
    ] = None,
    older_than: Annotated[
        int | None, typer.Option(min=0, max=99_999, metavar="DAYS", help="Erase notes this old.")
    ] = None,
    model: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Also check this model, or folder of models. Repeatable."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, and erase nothing.")] = False,
) -> None:
    """Erase a patient's notes from the store, and say which models learned from them."""
    from cascade.serving.review import erasing

    erased = erasing.forget(
        store,
        patients=patients or (),
        notes=note or (),
        older_than=older_than,
        models=model or (),
        dry_run=dry_run,
    )
    print(json.dumps(dataclasses.asdict(erased), ensure_ascii=False))
    if not erased.notes:
        if patients or note:
            logger.warning("No note matched. Give the id exactly as the notes' source spells it.")
        return
    logger.info("Notes %s: %d.", "that would be erased" if dry_run else "erased", erased.notes)
    for found in erased.models:
        logger.warning("Model %(id)s, in %(folder)s, learned from %(notes)d. Retrain it.", found)
    for found in erased.unchecked_models:
        logger.warning("Model %(id)s is no longer in %(folder)s, and was not checked.", found)
    for found in erased.exports:
        logger.warning("The export to %(path)s of %(written)s holds %(notes)d. Replace it.", found)
    if not erased.models:
        logger.info("No model that was checked learned from them. Name any other with --model.")
