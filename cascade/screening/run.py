"""Run a study: estimate each model's accuracy, fit it on every row, and write the folder."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import sklearn
from threadpoolctl import threadpool_limits

from cascade.errors import CascadeError, option
from cascade.files import atomic_folder, check_replaceable, write_json
from cascade.reports.language import _, in_language
from cascade.screening import results as describe
from cascade.screening.cohort import Cohort
from cascade.screening.fitting import Model, fit, fit_scaling
from cascade.screening.leave_one_out import search
from cascade.screening.options import Protocol, TableOptions, known
from cascade.screening.protocols import PROTOCOLS
from cascade.screening.saved import MODEL_FILE, Classifier, Contents, ScreeningModel
from cascade.screening.studies import Study, find_study, wisconsin

log = logging.getLogger(__name__)

RESULTS_FILE = "results.json"
REPORT_FILE = "report.html"


@dataclass(frozen=True)
class Screening:
    results: dict[str, Any]
    """The contents of results.json."""
    model: ScreeningModel


def screen(
    study: str,
    table: Any = None,
    *,
    out: str | os.PathLike[str] | None = None,
    protocol: Protocol = "nested",
    options: TableOptions | None = None,
    models: Sequence[str] = (),
    prevalence: float | None = None,
    full_grid: bool = False,
    seed: int | None = None,
    language: str = "en",
) -> Screening:
    """Run `adnexal`, `breast`, `keratoconus` or `custom` on `table`, a path or a DataFrame.

    Args:
        study: the study's name.
        table: one row a case. Only `breast` has a table of its own.
        out: a folder for results.json, report.html and model.json.
        protocol: `nested`, the honest estimate, or the study's `published` method.
        options: how to read the table.
        models: the models to run, if not all of the study's.
        prevalence: the share with the disease, for the predictive values; by default the table's.
        full_grid: whether the published keratoconus protocol searches every setting.
        seed: the seed of the folds and the models.
        language: `en` or `es`, for the report and for the titles and warnings of the results.

    Returns:
        The results, and the models fitted on every row.

    Raises:
        CascadeError: if the table can't be read as the study needs, or the arguments conflict.
    """
    declared = find_study(study)
    _check_request(declared, protocol, full_grid, prevalence, seed)
    if out is not None:
        check_replaceable(Path(out), {RESULTS_FILE, REPORT_FILE, MODEL_FILE})
    cohort = _read(declared, table, options or TableOptions())
    if seed is None:
        seed = declared.seed if protocol == "published" else 0
    # Tables are small: a pool of BLAS threads, or scikit-learn's checks, cost more than a fit.
    unchecked = sklearn.config_context(assume_finite=True, skip_parameter_validation=True)
    with threadpool_limits(1), unchecked, in_language(language):
        offered = declared.models(cohort.columns, protocol == "nested")
        chosen = _choose_models(offered, models, len(cohort.truth))
        if full_grid:
            chosen = _with_best_of_full_grid(declared, cohort, chosen)
        results, contents = _evaluate(declared, cohort, chosen, protocol, prevalence, seed)
        if full_grid:
            results["full_grid"] = len(declared.full_grid)
        if out is not None:
            _write(Path(out), results, contents)
    return Screening(results, ScreeningModel(contents))


def _check_request(
    study: Study, protocol: str, full_grid: bool, prevalence: float | None, seed: int | None
) -> None:
    if known("protocol", protocol, get_args(Protocol)) == "published" and not study.method:
        raise CascadeError(f"`screen {study.name}` has no published protocol. Leave it at nested.")
    if full_grid and not (protocol == "published" and study.full_grid):
        published = option("protocol", "published")
        raise CascadeError(f"{option('full_grid')} goes with keratoconus and {published}.")
    if prevalence is not None and not 0 < prevalence < 1:
        raise CascadeError(f"{option('prevalence')} is a share between 0 and 1: write 2% as 0.02.")
    if seed is not None and not 0 <= seed < 2**31:
        raise CascadeError(f"{option('seed')} is a whole number from 0 to {2**31 - 1}.")


def _read(study: Study, table: Any, options: TableOptions) -> Cohort:
    if table is None and study.name != "breast":
        hint = f" `cascade screen template {study.name}` lists its columns." * bool(study.columns)
        raise CascadeError(f"`screen {study.name}` needs a table.{hint}")
    cohort = Cohort(study, wisconsin() if table is None else table, options)
    if table is None:
        cohort.sheet.name = "Wisconsin diagnostic set"
    who = f"patients told apart by {cohort.group}" if cohort.group else "each taken as one patient"
    summary = "{table}: {rows} rows, {positives} of them {target} = {positive}, {who}."
    log.info("%s", summary.format(**cohort.to_dict(), who=who))
    if cohort.unused:
        log.info("Columns that no model reads: %s.", ", ".join(cohort.unused))
    return cohort


def _with_best_of_full_grid(study: Study, cohort: Cohort, models: list[Model]) -> list[Model]:
    """Search on the study's main model, and give its winner to every model."""
    main = next((model for model in models if model.name == study.main_model), models[-1])
    x = cohort.sample(main).x
    log.info("Searching %d settings.", len(study.full_grid))
    winner = search(study.full_grid, fit_scaling(main.scaling, x).apply(x), cohort.truth)
    return [replace(model, settings=[winner]) for model in models]


def _choose_models(models: list[Model], names: Sequence[str], rows: int) -> list[Model]:
    for name in names:
        known("model", name, [model.name for model in models])
    if names:
        return [model for model in models if model.name in names]
    slow = [model.name for model in models if model.most_rows and rows > model.most_rows]
    for name in slow:
        log.warning(
            "%s is slow on %d rows, and is left out. Name it in %s.", name, rows, option("models")
        )
    return [model for model in models if model.name not in slow]


def _evaluate(
    study: Study,
    cohort: Cohort,
    models: list[Model],
    protocol: Protocol,
    prevalence: float | None,
    seed: int,
) -> tuple[dict[str, Any], Contents]:
    method = study.method if protocol == "published" and study.method else "nested"
    data = cohort.to_dict()
    estimates, described, classifiers = {}, {}, {}
    for model in models:
        log.info("Evaluating %s.", model.name)
        sample = cohort.sample(model)
        estimate = estimates[model.name] = PROTOCOLS[method](model, sample, seed)
        described[model.name] = describe.describe_model(
            model, sample, estimate, prevalence or data["prevalence"], seed
        )
        classifiers[model.name] = Classifier(
            **dict(fit(model, estimate.final.setting, sample, seed)),
            features=list(model.features),
            ranges=list(zip(sample.x.min(axis=0), sample.x.max(axis=0), strict=True)),
            cutoff=estimate.final.cutoff,
            calibration=estimate.final.calibration,
        )

    def standing(name: str) -> tuple[bool, float]:
        # One small test set ranks models by luck, so the mean of many splits counts instead.
        own = described[name]
        return name == study.main_model, own.get("spread", {}).get("mean", own[study.ranked_by])

    features = [feature for model in models for feature in model.features]
    results: dict[str, Any] = {
        "format_version": describe.RESULTS_VERSION,
        "notice": _(describe.NOTICE),
        "study": study.name,
        "title": _(study.title),
        "protocol": protocol,
        "method": method,
        "seed": seed,
        "data": data,
        "baseline_accuracy": max(data["prevalence"], 1 - data["prevalence"]),
        "ranked_by": study.ranked_by,
        "default_model": max(described, key=standing),
        "models": described,
        "comparisons": describe.compare_models(cohort, estimates),
        "published_figures": dict(study.figures),
        "index_checks": describe.cross_check(study, cohort, features),
        "descriptive": describe.describe_features(cohort, features),
    }
    results["warnings"] = warnings = describe.list_warnings(study, results)
    for warning in warnings:
        log.warning("%s", warning)
    return results, Contents(
        study=study.name,
        classes=cohort.classes,
        group=cohort.group,
        columns=cohort.columns,
        default_model=results["default_model"],
        models=classifiers,
        missing={
            c.role: sorted(own) for c in cohort.columns if (own := cohort.sheet.missing[c.header])
        },
    )


def _write(out: Path, results: dict[str, Any], contents: Contents) -> None:
    from cascade.reports.screening import render_screening

    with atomic_folder(out) as draft:
        write_json(results, draft / RESULTS_FILE)
        (draft / MODEL_FILE).write_text(contents.model_dump_json() + "\n", encoding="utf-8")
        (draft / REPORT_FILE).write_text(render_screening(results), encoding="utf-8")
