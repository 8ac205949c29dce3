"""Write a stored report again, as in the other language."""

import json
from pathlib import Path

from jinja2 import UndefinedError

from cascade.errors import CascadeError
from cascade.files import atomic_file, user_path
from cascade.models.manifest import MANIFEST, Manifest
from cascade.reports.comparison_report import comparison_report
from cascade.reports.drift import drift_page
from cascade.reports.language import in_language
from cascade.reports.model_report import model_report, training_only_report
from cascade.reports.sweep_report import sweep_report

_PAGES = {
    "metrics.json": ("report.html", model_report),
    "comparison.json": ("report.html", comparison_report),
    "sweep.json": ("report.html", sweep_report),
    "drift.json": ("drift.html", drift_page),
}
_NEWEST_FORMAT = 1


def report(folder: str | Path, *, language: str = "en", output: str | Path | None = None) -> Path:
    """Write a folder's page again from its stored figures. No note is read.

    Args:
        folder: A model, or what `evaluate`, `compare`, `sweep` or `drift` wrote.
        language: `en` or `es`.
        output: An .html file to write, in place of the folder's own page.

    Returns:
        The page's path.

    Raises:
        CascadeError: The folder has no results, or they are damaged or from a newer release.
    """
    if output is not None and Path(output).suffix.lower() not in (".html", ".htm"):
        raise CascadeError(f"{output} is to be a page. Give a name that ends in .html.")
    with in_language(language):
        name, page = _page(user_path(folder))
    path = user_path(folder) / name if output is None else user_path(output)
    with atomic_file(path) as draft:
        draft.write_text(page, encoding="utf-8")
    return path


def _page(folder: Path) -> tuple[str, str]:
    for file, (name, render) in _PAGES.items():
        if (path := folder / file).is_file():
            try:
                results = json.loads(path.read_bytes())
                if results["format_version"] <= _NEWEST_FORMAT:
                    return name, render(results)
            except (ValueError, LookupError, TypeError, UndefinedError):
                raise CascadeError(f"{path} is damaged. Copy the folder again.") from None
            raise CascadeError(f"{path} comes from a newer release. Upgrade clinical-cascade.")
    if (folder / MANIFEST).is_file():
        return "report.html", training_only_report(Manifest.load(folder))
    raise CascadeError(
        f"{folder} holds no results. Give a model, or a folder that evaluate, compare, sweep or "
        "drift wrote."
    )
