"""Give a label its relations, each from the first source that has it."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ontology.codes import (
    ICD10,
    category,
    is_code,
    is_exact,
    parse_code,
    standard_code,
    system_named,
)
from ontology.linking import Linker, Links
from ontology.names import is_abbreviation, similar_names, split_label
from ontology.nomenclature import load_nomenclature
from ontology.results import NO_SOURCE, RELATIONS, UNKNOWN, UNSPECIFIED_SITE, Candidate, Enrichment
from ontology.rules import is_finer, relations_of_code
from ontology.text import fold, is_denied, name_key, with_plain_doubts

logger = logging.getLogger(__name__)

MIXED = "mixed sources"
_MOST_CANDIDATES = 3
_OUTSIDE_SOURCES = ("umls", "doid")
_GENERAL_SOURCES = frozenset({*_OUTSIDE_SOURCES, "icd10", "icdo"})


class Enricher:
    """Relations from the user's table, the paper's nomenclature, UMLS, DOID and ICD-10 rules.

    Args:
        table: label -> its own values, under `code`, `type`, `site`, `severity` or any further
            relation. An empty or `desconocido` value is left to the other sources.
        nomenclature: whether to use the paper's table of 47 skin diseases.
        umls: a store written by `import_umls`.
        doid: OWL files of the Human Disease Ontology.
        medcat: True for a concept database built from our names, or the path of a model pack.
        translate: whether to send labels that nothing else links to Google Translate.
        code_system: the system of the codes given. Only ICD-10's and ICD-O's lend relations.
    """

    def __init__(
        self,
        *,
        table: Mapping[str, Mapping[str, str]] | None = None,
        nomenclature: bool = True,
        umls: str | Path | None = None,
        doid: str | Path | Sequence[str | Path] = (),
        medcat: bool | str | Path = False,
        translate: bool = False,
        code_system: str = ICD10,
    ) -> None:
        self._system = system_named(code_system) or code_system
        self._table = {_table_key(label): row for label, row in (table or {}).items()}
        columns = [column for row in self._table.values() for column in row if column != "code"]
        self._relations = tuple(dict.fromkeys([*RELATIONS, *columns]))
        self._nomenclature = load_nomenclature() if nomenclature else {}
        self._looks_codes_up = bool(umls or doid)
        self._linker = Linker(
            Path(umls) if umls else None,
            [Path(path) for path in ([doid] if isinstance(doid, str | Path) else doid)],
            Path(medcat) if isinstance(medcat, str) else medcat,
            translate,
        )

    def enrich(self, label: str, code: str | None = None) -> Enrichment:
        """One label's relations. `code` is its code, in any usual spelling."""
        row = self._table.get(_table_key(label), {}) if self._table else {}
        own = {column: value for column, value in row.items() if value and value != UNKNOWN}
        if self._system != ICD10:
            return self._of_other_system(label, own.get("code", code), own)
        if label == code and not (own or self._looks_codes_up) and is_exact(label):
            return self._of_code_alone(label, standard_code(label), own)
        return self._of_name(label, code, own)

    def _of_code_alone(self, label: str, code: str, own: Mapping[str, str]) -> Enrichment:
        offers = {"table": own, self._system: relations_of_code(code, self._system)}
        relations, sources = self._choose(offers)
        return Enrichment(label, code, relations, sources, "given", _unknown(sources))

    def _of_other_system(self, label: str, code: str | None, own: Mapping[str, str]) -> Enrichment:
        """The label's words may still name a disease, but its code is never read as ICD-10's."""
        own = {column: value for column, value in own.items() if column != "code"}
        if not (isinstance(code, str) and code.strip()):
            code = label if is_code(label, self._system) or is_code(label) else ""
        name = label.replace(code, "").strip(" -–:|,;()[]")
        code = standard_code(code, self._system)
        coded = self._of_code_alone(label, code, own)
        if not name or standard_code(label, self._system) == code:
            return coded
        named = self._of_name(name, None, own)
        relations, sources = dict(named.relations), dict(named.sources)
        for relation, value in coded.relations.items():
            if sources[relation] == NO_SOURCE or value not in (UNKNOWN, UNSPECIFIED_SITE):
                relations[relation], sources[relation] = value, coded.sources[relation]
        linked_by = named.linked_by or ("given" if code else None)
        doubts = (
            *_unknown(sources),
            *(d for d in named.doubts if d not in _unknown(named.sources)),
        )
        return Enrichment(label, code or None, relations, sources, linked_by, doubts)

    def _of_name(self, label: str, code: str | None, own: Mapping[str, str]) -> Enrichment:
        name, code_in_label = split_label(with_plain_doubts(label))
        written = {"table": own.get("code"), "given": code, "label": code_in_label}
        codes, doubts = _read_codes(written)
        paper = self._nomenclature.get(name_key(name), {})
        settled = all(relation in own or relation in paper for relation in RELATIONS)
        links = self._linker.link(name, next(iter(codes.values()), None), settled=settled)
        codes |= links.codes
        linked_by, found = next(iter(codes.items()), (None, None))
        offers: dict[str, Mapping[str, str]] = {"table": own, "nomenclature": paper}
        offers |= {s: links.concepts[s].relations for s in _OUTSIDE_SOURCES if s in links.concepts}
        offers["icd10"] = relations_of_code(found) if found else {}
        relations, sources = self._choose(offers)
        # A row that the user's table fills has been checked already.
        if set(sources.values()) != {"table"}:
            doubts += _link_doubts(name, codes, links)
        doubts[:0] = _unknown(sources)
        candidates = () if found else _candidates(name, links)
        return Enrichment(label, found, relations, sources, linked_by, tuple(doubts), candidates)

    def enrich_all(self, labels: Mapping[str, str | None] | Iterable[str]) -> list[Enrichment]:
        """Each label's relations, in order. Flags the nomenclature if it is mixed with others."""
        coded = labels if isinstance(labels, Mapping) else dict.fromkeys(labels)
        results = [self.enrich(label, code) for label, code in coded.items()]
        from_paper = sum("nomenclature" in result.sources.values() for result in results)
        from_others = sum(not _GENERAL_SOURCES.isdisjoint(r.sources.values()) for r in results)
        if not (from_paper and from_others):
            return results
        logger.warning(
            "Sources are mixed: the paper's nomenclature for %d of the labels, general ones for "
            "%d. They often disagree, so like diseases may get unlike relations. Check the "
            "table, or switch the nomenclature off.",
            from_paper,
            from_others,
        )
        return [
            replace(result, doubts=(*result.doubts, MIXED))
            if "nomenclature" in result.sources.values()
            else result
            for result in results
        ]

    def _choose(
        self, offers: Mapping[str, Mapping[str, str]]
    ) -> tuple[dict[str, str], dict[str, str]]:
        relations, sources = {}, {}
        for relation in self._relations:
            offered = [(got[relation], source) for source, got in offers.items() if relation in got]
            relations[relation], sources[relation] = _finest_first(relation, offered)
        return relations, sources


def most_doubtful_first(results: Iterable[Enrichment]) -> list[Enrichment]:
    def rank(result: Enrichment) -> tuple[int, bool, bool]:
        unknown = list(result.sources.values()).count(NO_SOURCE)
        return unknown, any(doubt != MIXED for doubt in result.doubts), bool(result.doubts)

    return sorted(results, key=rank, reverse=True)


def _finest_first(relation: str, offered: list[tuple[str, str]]) -> tuple[str, str]:
    """The first value and its source, but an outside ontology's gives way to a finer value."""
    value, source = offered[0] if offered else (UNKNOWN, NO_SOURCE)
    for other in offered[1:]:
        if source in _OUTSIDE_SOURCES and is_finer(relation, other[0], than=value):
            value, source = other
    return value, source


def _unknown(sources: Mapping[str, str]) -> tuple[str, ...]:
    missing = [relation for relation, source in sources.items() if source == NO_SOURCE]
    return (f"unknown {', '.join(missing)}",) if missing else ()


def _table_key(label: str) -> str:
    return "".join(fold(label).split()).rstrip(".")


def _read_codes(written: Mapping[str, str | None]) -> tuple[dict[str, str], list[str]]:
    codes, doubts = {}, []
    for origin, text in written.items():
        # An empty cell of a DataFrame is NaN.
        if not isinstance(text, str) or not text.strip():
            continue
        if code := parse_code(text):
            codes[origin] = code
        if not is_exact(text):
            doubts.append(f"{text} read as {code}" if code else f"{text} is not an ICD-10 code")
    return codes, list(dict.fromkeys(doubts))


def _link_doubts(name: str, codes: Mapping[str, str], links: Links) -> list[str]:
    doubts = []
    if len({category(code) for code in codes.values()}) > 1:
        doubts.append("codes differ: " + ", ".join(f"{c} ({by})" for by, c in codes.items()))
    if list(codes) == ["label"] and not is_exact(name):
        doubts.append("code taken from the label")
    if codes and is_denied(name):
        doubts.append("the label may deny its code")
    if links.translation:
        doubts.append(f'linked by its translation, "{links.translation}"')
    if codes == links.codes and is_abbreviation(name):
        doubts.append("linked by an abbreviation")
    return doubts


def _candidates(name: str, links: Links) -> tuple[Candidate, ...]:
    distinct: dict[str, Candidate] = {}
    for candidate in (*similar_names(name), *links.candidates):
        distinct.setdefault(category(candidate.code) or candidate.name, candidate)
    return tuple(distinct.values())[:_MOST_CANDIDATES]
