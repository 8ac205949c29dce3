"""Model folders of formats 1 and 2, described as format 3 describes them. No file changes.

Their sources weighed every code for every note, which a `pool` and limits of None still do. A blend
was a product of two experts, which is a weighted sum of their logarithms.
"""

from collections import Counter
from pathlib import Path
from typing import Any

from cascade.config import FIRST_DEFAULTS, Config
from cascade.models.stored import weights_file
from cascade.models.tree import Disease
from ontology.codes import ICD10
from ontology.editions import edition_of
from ontology.titles import corrected_title

Json = dict[str, Any]

_ALL = {"most_codes": None}
_RELATIONS = ("chapter", "grade", "block")
_SOURCES: Json = {
    "phrases": {
        "proposal": {"phrase_credit": 0.7, "phrase_overlap": 0.5, "denied_credit": 0.5},
        "prior": {"notes": 0.06},
    },
    "titles": {
        "proposal": {"title_strength": 0.6, "title_claim": 0.5, "title_topic": 0.7}
        | {"mention_weight": 0.4, "mention_record": 0.5, "denied_record": 0.3},
        "most_names": None,
        **_ALL,
    },
    "findings": {"proposal": {"finding_weight": 0.2, "finding_topic": 0.4}},
    "profiles": {
        "proposal": {"profile_lead": 0.8},
        "relations": ["site", "chapter", "block"],
        "smoothing": 0.02,
    },
}


def migrated(content: Json, folder: Path) -> Json:
    """The contents of an older manifest.json as today's, with its `diseases` still in it."""
    parts = dict(content["components"])
    blend, ranking = parts.pop("lexical", None), parts.pop("ranking", None)
    ranking = parts.pop("lexical_ranking", None) or ranking
    diseases = content["diseases"]
    parts["assertions"] = bool(parts.get("assertions")) or None
    if ranking or blend:
        parts["sources"] = _sources(diseases, folder, ranks=bool(ranking))
        parts["ranker"] = _ranker(ranking, blend, len(diseases))
    if parts.get("reading"):
        parts["encoder_weights"] = _encoder_weights(ranking, blend, len(diseases))
    settings = Config(**FIRST_DEFAULTS, passages=False, diagnoses="one").model_dump(mode="json")
    settings |= content["settings"] | {"format_version": 2}
    system = content.get("code_system") or ICD10
    has_titles = settings["catalogue"] or content["label_from"] != "label"
    labels = _true_titles(diseases, system) if has_titles else {}
    if drift := parts.get("drift"):
        counts = {labels.get(label, label): n for label, n in drift["suggestions"].items()}
        parts["drift"] = drift | {"suggestions": counts}
    return content | {
        "format_version": 3,
        "components": parts,
        "settings": settings,
        "diseases": [
            Disease(**d | {"label": labels.get(d["label"], d["label"])}) for d in diseases
        ],
        "code_system": system,
    }


def _true_titles(diseases: list[Json], system: str) -> dict[str, str]:
    """For each label that was a false title of ours. No two are alike."""
    coded = [(each["label"], each["code"]) for each in diseases if each["code"]]
    edition = edition_of(code for _, code in coded)
    titles = [corrected_title(code, label, system, edition) for label, code in coded]
    uses = Counter(titles)
    return {
        label: title if uses[title] == 1 else f"{title} ({code})"
        for (label, code), title in zip(coded, titles, strict=True)
    }


def _sources(diseases: list[Json], folder: Path, *, ranks: bool) -> Json:
    relations = {f"relation_{name}": 0.08 for name in (*diseases[0]["relations"], *_RELATIONS)}
    linear = {"linear": {"proposal": {"lexical": 1.0, **relations}, **_ALL}}
    has_profiles = (folder / weights_file("profiles")).is_file()
    others = {name: own for name, own in _SOURCES.items() if has_profiles or name != "profiles"}
    return others | linear if ranks else linear


def _ranker(ranking: Json | None, blend: Json | None, codes: int) -> Json:
    ranker: Json = {"pool": None, "exhaustive": bool(blend)}
    if ranking:
        ranker |= {"groups": "kinship", "learned": ["diagnosis"], "prior": {"weights": {}}}
        return ranker | {"candidates": ranking["candidates"]}
    assert blend
    prior = {"weights": {"lexical": blend["margin_scale"]}}
    return ranker | {"candidates": codes, "groups": None, "prior": prior}


def _encoder_weights(ranking: Json | None, blend: Json | None, codes: int) -> Json:
    if blend:
        weight, doubt = blend["weight"], blend["doubt"]
        floor = doubt / codes / (1 - doubt)
        weights = {"slope": weight, "weights": {"cascade": 2 * (1 - weight)}}
        return weights | {"floor": floor, "proposals": codes, "start": "least"}
    if ranking:
        return {**ranking["fusion"], "floor": 0.01, "proposals": 0}
    return {"weights": {"cascade": 2.0}, "floor": 1e-30, "proposals": codes}
