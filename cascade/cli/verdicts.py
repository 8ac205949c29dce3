"""What `evaluate`, `compare` and `sweep` share: two options, and how they end."""

import json
import logging
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

logger = logging.getLogger(__name__)

TopK = Annotated[int, typer.Option("-k", min=1, help="Suggestions that the top-k figures allow.")]
Oracle = Annotated[
    bool, typer.Option("--oracle", help="Also score with the true relations, beside a lookup.")
]
_MODEL_HEADLINE = (
    "notes",
    "map",
    "micro_f1",
    "accuracy",
    "macro_f1",
    "top_k_accuracy",
    "accuracy_all_notes",
    "macro_f1_all_notes",
    "top_k_accuracy_all_notes",
)


def tell(verdict: Sequence[str], figures: Mapping[str, Any]) -> None:
    """Give a person the verdict, and a pipe one line of JSON as well."""
    if sys.stdout.isatty():
        print("\n".join(verdict))
    else:
        logger.info("\n".join(verdict))
        print(json.dumps(figures, ensure_ascii=False))


def conclude(verdict: Sequence[str], headline: Mapping[str, Any], out: Path) -> None:
    from cascade.reports.language import _

    tell(verdict, headline)
    logger.info(_("The report is %(path)s.", path=out / "report.html"))


def conclude_on_model(metrics: Mapping[str, Any], out: Path) -> None:
    """`conclude`, from the contents of a metrics.json."""
    from cascade.reports.verdict import model_verdict

    headline = {name: metrics[name] for name in _MODEL_HEADLINE if name in metrics}
    conclude(model_verdict(metrics), headline, out)
