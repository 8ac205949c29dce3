"""Prediction rows as the columns of a table."""

import re
from collections.abc import Iterable
from typing import Any

from cascade.inference.prediction import Prediction, Request
from cascade.models.manifest import Manifest
from cascade.models.scores import DISEASE
from ontology.codes import DIAGNOSIS, MORPHOLOGY, PROCEDURE

Row = dict[str, Any]

_OTHER_CODES = {PROCEDURE: "procedures", MORPHOLOGY: "morphologies"}

# A relation of the user's own might bear one of these names.
_OWN_COLUMN = re.compile(
    r"id|model|outside|review|reasons|scopes|set|set_size|rival(_code)?|(selected|accepted)(_codes)?"
    r"|(label|code|probability|selected|accepted|evidence)_\d+|stage_.*"
    r"|principal|poa|procedures|morphologies|checks"
)


class PredictionTable:
    """Flattens rows to the same columns, whatever each note's answer holds."""

    def __init__(self, manifest: Manifest, request: Request) -> None:
        components = manifest.components
        self.request = request
        self.several = components.selection is not None
        self.has_rivals = bool(components.outside and components.outside.rivals)
        self.ranks = range(1, min(request.k, len(manifest.diseases)) + 1)
        self.fields = ["label", "code", "probability"]
        if self.several:
            self.fields += ["selected", *(["accepted"] if request.accept else [])]
        kinds = {disease.kind for disease in manifest.diseases}
        self.has_record = self.several and manifest.kind == DIAGNOSIS
        self.other_codes = [name for kind, name in _OTHER_CODES.items() if kind in kinds]
        self.has_evidence = self.several and request.explain
        self.relation_of_column = {
            f"relation_{name}" if _OWN_COLUMN.fullmatch(name) else name: name
            for name in manifest.diseases[0].relations
        }
        self.stages = (*manifest.order, DISEASE) if components.reading else ()

    def own_names(self) -> set[str]:
        accepted = None if self.request.accept is None else False
        scopes: list[Any] | None = [] if self.request.explain else None
        blank = Prediction("", [], {}, {}, True, [], accepted=accepted, scopes=scopes).to_dict()
        return {*blank, *self.flatten(blank)}

    def flatten(self, row: Row) -> Row:
        flat = dict(row)
        suggestions, relations, stages = map(flat.pop, ("suggestions", "relations", "stages"))
        flat |= self._suggestions(suggestions)
        flat |= {column: relations.get(name) for column, name in self.relation_of_column.items()}
        flat |= {f"stage_{stage}": stages.get(stage) for stage in self.stages}
        flat |= {name: flat.pop(name) for name in ("model", "outside")}
        for name in self.other_codes:
            flat[name] = _joined(
                s["code"] for at, s in enumerate(flat.pop(name, ())) if s.get("selected", at == 0)
            )
        flat["checks"] = _joined(check["message"] for check in flat.pop("checks"))
        if self.has_rivals:
            rival = flat.pop("rival", {})
            flat |= {"rival": rival.get("label"), "rival_code": rival.get("code")}
        if self.request.accept:
            flat["accepted"] = flat.pop("accepted")
        if "review" in flat:
            flat["review"] = flat.pop("review")
        if self.request.explain:
            flat["reasons"] = _joined(_marked(each, "assertion") for each in flat.pop("reasons"))
            flat["scopes"] = _joined(_marked(each, "kind") for each in flat.pop("scopes"))
        return flat

    def narrow(self, row: Row) -> Row:
        """The columns that a terminal has room for."""
        hidden = re.compile(
            r"model|scopes|rival_code|selected|poa|(?:code|selected|accepted|evidence)_\d+"
            rf"|stage_(?:{'|'.join(map(re.escape, self.stages))})"
        )
        return {
            name: cell
            for name, cell in self.flatten(row).items()
            if not hidden.fullmatch(name) or name in row.keys() - {"model", "scopes"}
        }

    def _suggestions(self, suggestions: list[Row]) -> Row:
        flat: Row = {}
        for rank in self.ranks:
            suggestion = suggestions[rank - 1] if rank <= len(suggestions) else {}
            flat |= {f"{field}_{rank}": suggestion.get(field) for field in self.fields}
            if self.has_evidence:
                flat[f"evidence_{rank}"] = suggestion.get("evidence", {}).get("sentence")
        if self.request.coverage:
            flat["set_size"] = len(suggestions)
            flat["set"] = _joined(suggestion["label"] for suggestion in suggestions)
        if self.several:
            # All of them, as there may be more than k.
            flat["selected"] = _joined(s["label"] for s in suggestions if s["selected"])
            for mark in self.fields[3:]:
                flat[f"{mark}_codes"] = _joined(
                    s["code"] or s["label"] for s in suggestions if s[mark]
                )
        if self.has_record:
            first = next((s for s in suggestions if s["principal"]), None)
            flat["principal"] = first and (first["code"] or first["label"])
            flat["poa"] = _joined(s["poa"] for s in suggestions if s["selected"])
        return flat


def _joined(parts: Iterable[str]) -> str:
    return " | ".join(parts)


def _marked(stretch: Row, mark: str) -> str:
    return f"{stretch['phrase']} ({stretch[mark]})" if mark in stretch else stretch["phrase"]
