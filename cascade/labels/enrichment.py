"""Labels in, each with its type, site and severity out."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from cascade.labels.lists import read_labels
from cascade.labels.relation_table import read_relation_table, relation_row
from cascade.labels.spelling import label_key, written_codes
from cascade.note import ReadOptions
from cascade.records.notes import NoteSource
from cascade.records.rows import counted
from ontology import Enricher, Enrichment
from ontology.codes import AUTO, ICD10, ICDO, is_code, settle_system, standard_code
from ontology.editions import exists
from ontology.enricher import MIXED, most_doubtful_first
from ontology.results import NO_SOURCE, UNKNOWN

logger = logging.getLogger(__name__)

_DEFAULTS = ReadOptions()
_MANY_CODES = 2000
# A relation hardly divides the labels if one value has this share, of at least this many.
_UNDIVIDED_SHARE, _FEWEST_TO_DIVIDE = 0.8, 5


def enrich(
    labels: NoteSource | Mapping[str, str | None],
    *,
    table: str | Path | None = None,
    nomenclature: bool = True,
    umls: str | Path | None = None,
    doid: str | Path | Sequence[str | Path] = (),
    medcat: bool | str | Path = False,
    translate: bool = False,
    read: ReadOptions = _DEFAULTS,
) -> list[Enrichment]:
    """Each distinct label's relations, the most doubtful first.

    Args:
        labels: a table of labels, a plain list, or any source of notes that `train` takes; a list
            of labels; or a mapping from label to code.
        table: the user's relation table, which comes before the other sources.
        nomenclature: whether to use the paper's table of 47 skin diseases.
        umls: a store written by `ontology.import_umls`.
        doid: OWL files of the Human Disease Ontology.
        medcat: True for a concept database built from our names, or the path of a model pack.
        translate: whether to send labels that nothing else links to Google Translate.
        read: how to read `labels`, and the system of its codes.

    Returns:
        Each label's code and relations, the source of each, and the reasons to check it.

    Raises:
        CascadeError: if `labels` or `table` can't be read.
        OntologyError: if another source can't.
    """
    if isinstance(labels, Mapping):
        coded, system = labels, _system(labels, read.code_system or AUTO)
    else:
        coded, system = read_labels(labels, read)
    enricher = Enricher(
        table=_own_rows(table, coded),
        nomenclature=nomenclature,
        umls=umls,
        doid=doid,
        medcat=medcat,
        translate=translate,
        code_system=system,
    )
    results = most_doubtful_first(enricher.enrich_all(coded))
    _summarize(results)
    _warn_of_undivided(results)
    return results


def relations_for(
    labels: Mapping[str, str | None],
    *,
    table: Path | None = None,
    nomenclature: bool = True,
    code_system: str = AUTO,
    advise: bool = True,
) -> list[dict[str, str]]:
    """One row per label, in order: its code, its relations and the source of each.

    A label that is its own code takes them from the code alone, which is quick. With `advise`, it
    warns of a relation that would give its stage little to learn.
    """
    named = {label: code for label, code in labels.items() if label != code} or labels
    system = _system(labels, code_system)
    enricher = Enricher(
        table=_own_rows(table, named), nomenclature=nomenclature, code_system=system
    )
    results = enricher.enrich_all(labels)
    if advise:
        _warn_of_undivided([result for result in results if result.label in named])
    return [relation_row(_with_own_code(r, labels[r.label], system)) for r in results]


def _with_own_code(result: Enrichment, given: str | None, system: str) -> Enrichment:
    """A nation's own subcategory takes an ancestor's relations, but stays the class's code."""
    if given and given != result.code and result.linked_by != "table" and is_code(given, system):
        return dataclasses.replace(result, code=standard_code(given, system))
    return result


def _system(labels: Mapping[str, str | None], setting: str) -> str:
    codes = written_codes(labels.items())
    # Trying a whole catalogue against each system's shape takes a second, and is needless.
    if setting == AUTO and len(codes) > _MANY_CODES and all(map(exists, codes)):
        return ICD10
    return settle_system(codes, setting)


def _own_rows(table: str | Path | None, labels: Collection[str]) -> dict[str, dict[str, str]]:
    if table is None:
        return {}
    rows = read_relation_table(table)
    keys = set(map(label_key, rows))
    if absent := [label for label in labels if label_key(label) not in keys]:
        logger.warning(
            "%s has no row for %d of %s, such as %r. The other sources fill them in.",
            table,
            len(absent),
            counted(len(labels), "label"),
            absent[0],
        )
    return rows


def _warn_of_undivided(results: Sequence[Enrichment]) -> None:
    for relation in results[0].relations if len(results) >= _FEWEST_TO_DIVIDE else ():
        [(value, count)] = Counter(r.relations[relation] for r in results).most_common(1)
        if value != UNKNOWN and count >= _UNDIVIDED_SHARE * len(results):
            logger.warning(
                "The %s is %r for %d of %d labels, so its stage has little to learn. Give finer "
                "values in a relation table, or leave it out of the setting order.",
                *(relation, value, count, len(results)),
            )


def _summarize(results: Sequence[Enrichment]) -> None:
    sources = Counter(source for result in results for source in set(result.sources.values()))
    incomplete = sources.pop(NO_SOURCE, 0)
    doubtful = sum(any(reason != MIXED for reason in result.doubts) for result in results)
    logger.info(
        "%s: %d with every relation, %d to review. Sources: %s.",
        counted(len(results), "label"),
        len(results) - incomplete,
        doubtful,
        ", ".join(f"{source} {count}" for source, count in sorted(sources.items())) or "none",
    )
    for rules in sources.keys() & {ICD10, ICDO}:
        logger.info("Values from %s are model-labelled rules: have a clinician check them.", rules)
