"""`cascade sweep`."""

import logging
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
from cascade.cli.train import SOURCES
from cascade.cli.verdicts import Oracle, TopK, conclude
from cascade.console import is_first_process
from cascade.note import ReadOptions

logger = logging.getLogger(__name__)


@with_read_options
def command(
    config: ConfigFile = None,
    *,
    data: Annotated[list[str], SOURCES],
    out: OutFolder,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the trials, and train nothing.")
    ] = False,
    k: TopK = 2,
    oracle: Oracle = False,
    language: Language = "en",
    read: ReadOptions,
) -> None:
    """Try every order of the relations, and keep the best. Run it again to resume."""
    from cascade.records.output import write_rows
    from cascade.training.sweeps.plan import load_plan

    plan = load_plan(config, assignments or ())
    speaks = is_first_process()
    if dry_run:
        if speaks:
            work = plan.work()
            write_rows(work, None)
            logger.info("%d trials, %d trainings.", len(work), sum(w["trainings"] for w in work))
        return

    from cascade.reports.sweep_report import sweep_verdict
    from cascade.training.sweeps.sweep import sweep

    result = sweep(
        data, plan, out=out, overwrite=overwrite, k=k, oracle=oracle, read=read, language=language
    )
    if speaks:
        conclude(sweep_verdict(result.metrics), next(t for t in result.trials if t["best"]), out)
