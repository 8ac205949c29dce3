"""The diagnoses that a model misses most and gives wrongly most, by name."""

from typing import Any

from cascade.reports.tasks import Figures


def named(label: str, code: str | None, titles: Figures) -> dict[str, str]:
    """A label that is a bare code gives way to its title."""
    name = titles.get(label, label)
    code = code or (label if label in titles else "")
    return {"name": name.removesuffix(f" ({code})"), "code": code if code != name else ""}


def diagnosis_rows(metrics: Figures) -> list[dict[str, Any]]:
    """The diagnoses that the notes had or were given, the most tested first."""
    titles, rows = metrics.get("titles", {}), []
    for label, row in metrics["per_class"].items():
        right = round(row["notes"] * (row["accuracy"] or 0))
        row = row | {"missed": row["notes"] - right, "wrong": row.get("given", right) - right}
        # Older results left the notes of other diseases out of these.
        if "given" not in row and metrics["covered_share"] < 1:
            row |= {"precision": None, "f1": None}
        if row["notes"] or row["wrong"]:
            rows.append(row | named(label, row["code"], titles) | {"known": True})
    rows += [
        {"notes": notes, "missed": notes, "wrong": 0, "known": False} | named(label, None, titles)
        for label, notes in metrics["unknown_labels"].items()
    ]
    return sorted(rows, key=lambda row: -row["notes"])


def worst(rows: list[dict[str, Any]], count: str) -> list[dict[str, Any]]:
    """Those that were `missed`, or `wrong`, the most often first."""
    return sorted((row for row in rows if row[count]), key=lambda row: -row[count])
