"""`cascade train`."""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer

from cascade.cli.options import (
    Assignments,
    ConfigFile,
    Language,
    OutFolder,
    Overwrite,
    with_read_options,
)
from cascade.cli.verdicts import conclude_on_model
from cascade.console import is_first_process
from cascade.note import ReadOptions

logger = logging.getLogger(__name__)

SOURCES = typer.Option(
    "--data",
    metavar="NOTES",
    help="The labelled notes. Repeatable: a later source corrects an earlier one's labels.",
)


@with_read_options
def command(
    config: ConfigFile = None,
    *,
    data: Annotated[list[str] | None, SOURCES] = None,
    out: OutFolder,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
    language: Language = "en",
    read: ReadOptions,
) -> None:
    """Train on labelled notes, or with none from a catalogue. Run it again to resume."""
    from cascade.config import load_config

    # Before torch loads, so that a mistyped setting is answered at once.
    settings = load_config(config, assignments or ())

    from cascade.training.train import train

    notes = data[0] if data and len(data) == 1 else data or None
    model = train(notes, settings, out=out, overwrite=overwrite, read=read)
    announce(model.folder)


def announce(folder: Path) -> None:
    """Say where the model is, and how it did if it was tested."""
    if not is_first_process():
        return
    from cascade.evaluation.assess import METRICS

    logger.info("The model is in %s.", folder)
    if (folder / METRICS).is_file():
        metrics = json.loads((folder / METRICS).read_bytes())
        conclude_on_model(metrics, folder)
