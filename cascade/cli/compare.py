"""`cascade compare`."""

from pathlib import Path
from typing import Annotated

import typer

from cascade.cli.options import Language, Lists, Notes, OutFolder, with_read_options
from cascade.cli.verdicts import TopK, conclude
from cascade.note import ReadOptions

_HEADLINE = ("notes", "seen_notes", "difference", "interval", "outcome")


@with_read_options
def command(
    old: Annotated[Path, typer.Argument(metavar="OLD_MODEL", help="The model in use.")],
    new: Annotated[Path, typer.Argument(metavar="NEW_MODEL", help="The one to replace it.")],
    notes: Notes,
    out: OutFolder,
    read: ReadOptions,
    k: TopK = 2,
    lists: Lists = None,
    language: Language = "en",
) -> None:
    """Say whether a new model beats an old one, on notes that neither has seen."""
    from cascade.evaluation.compare import compare
    from cascade.reports.comparison_report import comparison_verdict

    metrics = compare(
        old, new, notes, out=out, k=k, lists=lists, read=read, language=language
    ).metrics
    conclude(comparison_verdict(metrics), {name: metrics[name] for name in _HEADLINE}, out)
