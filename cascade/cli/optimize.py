"""`cascade optimize`."""

import json
import logging
from typing import Annotated

import typer

from cascade.cli.options import Lists, Model, OutFolder, Overwrite, with_read_options
from cascade.cli.verdicts import tell
from cascade.note import ReadOptions

logger = logging.getLogger(__name__)


@with_read_options
def command(
    model: Model,
    out: OutFolder,
    data: Annotated[
        str | None,
        typer.Option(metavar="NOTES", help="Notes to calibrate and measure on, labelled or not."),
    ] = None,
    max_changed: Annotated[
        float,
        typer.Option(help="Share of answers that skipping the encoder may change. 0: never skip."),
    ] = 0.03,
    overwrite: Overwrite = False,
    lists: Lists = None,
    *,
    read: ReadOptions,
) -> None:
    """Write a copy of a model that predicts fast on a CPU, in int8 and without torch."""
    from cascade.models.optimized import OPTIMIZATION
    from cascade.training.optimizing.changes import in_words
    from cascade.training.optimizing.optimize import optimize

    copy = optimize(
        model, data, out=out, max_changed=max_changed, overwrite=overwrite, lists=lists, read=read
    )
    logger.info("The copy is in %s.", out)
    if not copy.manifest.components.int8:
        return
    report = json.loads((copy.folder / OPTIMIZATION).read_bytes())
    tell(in_words(report), report)
