"""`cascade evaluate`."""

from typing import Annotated

import typer

from cascade.cli.options import Lists, Model, Notes, OutFolder, with_read_options
from cascade.cli.verdicts import Oracle, TopK, conclude
from cascade.note import ReadOptions

_HEADLINE = ("notes", "accuracy", "macro_f1", "top_k_accuracy", "accuracy_all_notes")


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
) -> None:
    """Test a model on labelled notes, and write its metrics and report."""
    from cascade.evaluation.evaluate import evaluate
    from cascade.reports.verdict import model_verdict

    evaluation = evaluate(
        model,
        notes,
        out=out,
        k=k,
        oracle=oracle,
        baseline_data=baseline_data,
        lists=lists,
        read=read,
    )
    metrics = evaluation.metrics
    conclude(model_verdict(metrics), {name: metrics[name] for name in _HEADLINE}, out)
