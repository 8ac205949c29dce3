"""`cascade evaluate`."""

from typing import Annotated

import typer

from cascade.cli.options import Language, Lists, Model, Notes, OutFolder, with_read_options
from cascade.cli.verdicts import Oracle, TopK, conclude_on_model
from cascade.note import ReadOptions


@with_read_options
def command(
    model: Model,
    notes: Notes,
    out: OutFolder,
    read: ReadOptions,
    k: TopK = 2,
    oracle: Oracle = False,
    baseline_data: Annotated[
        str | None,
        typer.Option(metavar="NOTES", help="The training notes, to fit the TF-IDF baselines on."),
    ] = None,
    lists: Lists = None,
    language: Language = "en",
) -> None:
    """Test a model on labelled notes, and write its metrics and report."""
    from cascade.evaluation.evaluate import evaluate

    evaluation = evaluate(
        model,
        notes,
        out=out,
        k=k,
        oracle=oracle,
        baseline_data=baseline_data,
        lists=lists,
        read=read,
        language=language,
    )
    conclude_on_model(evaluation.metrics, out)
