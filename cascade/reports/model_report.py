"""The report on one model, which `train` and `evaluate` write."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from cascade.reports import plots
from cascade.reports.page import render_page
from cascade.reports.verdict import NAMES, model_verdict, order_name

if TYPE_CHECKING:
    from cascade.inference.cascade import Cascade

_DESCRIBED = ("order", "settings", "versions", "data_fingerprint", "history", "dropped_classes")


def model_report(metrics: Mapping[str, Any]) -> str:
    """The page for the contents of a metrics.json."""
    rivals = {**metrics["parts"], **metrics["baselines"]}
    curves = {"This model": metrics["accuracy_at_k"]}
    curves |= {NAMES[name]: rival["accuracy_at_k"] for name, rival in rivals.items()}
    return render_page(
        "model.html",
        verdict=model_verdict(metrics),
        metrics=metrics,
        rivals={NAMES[name]: rival for name, rival in rivals.items()},
        k_plot=plots.accuracy_against_k(curves),
        reliability_plot=plots.reliability(metrics["calibration"]["bins"]),
        coverage_plot=plots.accuracy_against_coverage(metrics["by_confidence"]),
        **training_context(metrics["model"]),
    )


def training_only_report(model: "Cascade") -> str:
    """The page for a model trained with `test_size=0`."""
    return render_page(
        "untested.html",
        diseases=model.manifest.diseases,
        **training_context(describe_model(model)),
    )


def describe_model(model: "Cascade") -> dict[str, Any]:
    """The part of a manifest that reports show, as plain values."""
    # Through JSON, so that a loss that is not a number becomes None.
    manifest = json.loads(model.manifest.model_dump_json(include=set(_DESCRIBED)))
    return {"classes": len(model.labels), **{name: manifest[name] for name in _DESCRIBED}}


def training_context(model: Mapping[str, Any]) -> dict[str, Any]:
    """What the template training.html needs."""
    return {
        "model": model,
        "order": order_name(model["order"]),
        "curves": plots.training_curves(model["history"]),
    }
