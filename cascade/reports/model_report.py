"""The report on one model, which `train` and `evaluate` write."""

import json
from collections.abc import Mapping
from typing import Any

from cascade.models.manifest import Manifest
from cascade.reports import plots
from cascade.reports.cautions import calibration_caution, cautions, shortfall
from cascade.reports.diagnoses import diagnosis_rows, worst
from cascade.reports.language import _
from cascade.reports.names import design_name, has_encoder, stage_name, system_name
from cascade.reports.page import render_page
from cascade.reports.summary import plain_summary
from cascade.reports.tasks import Figures, columns_of, has_several, record_columns
from cascade.reports.verdict import statistical_verdict

_DESCRIBED = {"id", "trained", "order", "settings", "versions", "data_fingerprint", "history"}


def model_report(metrics: Figures) -> str:
    """The page for the contents of a metrics.json, in the current language."""
    others = {system_name(n): r for n, r in {**metrics["parts"], **metrics["baselines"]}.items()}
    systems = {_("This model"): metrics, **others}
    calibration = metrics.get("calibration_all_notes", metrics["calibration"])
    bars = {row["min_confidence"]: row for row in metrics["by_confidence"]}
    return render_page(
        "model.html",
        cautions=cautions(metrics),
        shortfall=shortfall,
        record_columns=record_columns(),
        summary=plain_summary(metrics),
        verdict=statistical_verdict(metrics),
        systems=systems,
        calibration=calibration,
        thresholds=[row for bar, row in bars.items() if round(bar, 2) == bar],
        reliability_plot=plots.reliability(calibration["bins"]) if calibration["bins"] else "",
        **breakdown_context(metrics, systems),
    )


def training_only_report(manifest: Manifest) -> str:
    """The page for a model trained with `test_size=0`, or on no notes."""
    model = describe_model(manifest)
    return render_page(
        "untested.html",
        cautions=calibration_caution(model),
        diseases=manifest.trained_diseases,
        **_training_context(model),
    )


def describe_model(manifest: Manifest) -> dict[str, Any]:
    """The part of a manifest that reports show, as plain values."""
    # Through JSON, so that a loss that is not a number becomes None.
    described = json.loads(manifest.model_dump_json(include={*_DESCRIBED, "dropped_classes"}))
    classes = {"classes": len(manifest.diseases), "trained_classes": len(manifest.trained_diseases)}
    return classes | {"task": manifest.task.name, "calibrated": manifest.is_calibrated} | described


def breakdown_context(metrics: Figures, systems: Mapping[str, Figures]) -> dict[str, Any]:
    """What the templates mistakes.html, breakdown.html and training.html need."""
    curves = {name: _top_k_curve(system) for name, system in systems.items()}
    rows = diagnosis_rows(metrics)
    return {
        "metrics": metrics,
        "several": has_several(metrics),
        "columns": columns_of(metrics),
        "most_tested": [row for row in rows if row["known"] and row["notes"]],
        "most_missed": worst(rows, "missed"),
        "most_wrong": worst(rows, "wrong"),
        "k_plot": plots.accuracy_against_k(curves),
        **_training_context(metrics["model"]),
    }


def _top_k_curve(system: Figures) -> list[float]:
    """Top-k accuracy over all the notes. Older results hold it for the covered ones only."""
    if "accuracy_at_k_all_notes" in system:
        return system["accuracy_at_k_all_notes"]
    first, curve = system["accuracy_all_notes"], system["accuracy_at_k"]
    return [value * (first / curve[0] if curve[0] else 1) for value in curve]


def _training_context(model: Figures) -> dict[str, Any]:
    history = {stage_name(stage): epochs for stage, epochs in model["history"].items()}
    return {
        "model": model,
        "design": design_name(model["order"], model["settings"]),
        "has_encoder": has_encoder,
        "stage_name": stage_name,
        "curves": plots.training_curves(history),
    }
