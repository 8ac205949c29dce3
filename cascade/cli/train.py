"""`cascade train`."""

import json
import logging
from pathlib import Path

from cascade.cli.options import (
    Assignments,
    ConfigFile,
    Data,
    OutFolder,
    Overwrite,
    with_read_options,
)
from cascade.cli.verdicts import conclude
from cascade.console import is_first_process
from cascade.note import ReadOptions

logger = logging.getLogger(__name__)


@with_read_options
def command(
    config: ConfigFile = None,
    *,
    data: Data,
    out: OutFolder,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
    read: ReadOptions,
) -> None:
    """Train a model on labelled notes. Run it again to resume a killed run."""
    from cascade.config import load_config

    # Before torch loads, so that a mistyped setting is answered at once.
    settings = load_config(config, assignments or ())

    from cascade.training.train import train

    model = train(data, settings, out=out, overwrite=overwrite, read=read)
    announce(model.folder)


def announce(folder: Path) -> None:
    """Say where the model is, and how it did if it was tested."""
    if not is_first_process():
        return
    from cascade.evaluation.assess import METRICS
    from cascade.reports.verdict import model_verdict

    logger.info("The model is in %s.", folder)
    if (folder / METRICS).is_file():
        metrics = json.loads((folder / METRICS).read_bytes())
        headline = {
            name: metrics[name] for name in ("notes", "accuracy", "macro_f1", "top_k_accuracy")
        }
        conclude(model_verdict(metrics), headline, folder)
