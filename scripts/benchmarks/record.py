"""What the rules alone make of labelled notes, and what each facet of the specify step adds.

python scripts/benchmarks/record.py NOTES/discharges/dev.jsonl NOTES/codiesp_cases/dev.jsonl

`record_f1` is over the record's diagnoses, and `mention_recall` is the share of the labels that
some mention's code is. A row such as "without side" hides that facet's words from the specify step.
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

from anonymize import Anonymizer
from cascade.analysis import analyse
from cascade.coding import NameIndex, code_record, find_mentions
from cascade.coding.index import terms_of
from cascade.coding.specifying import specify
from cascade.labels.catalogues import load_catalogue
from ontology import cie10es, pcs
from ontology.codes import DIAGNOSIS
from ontology.facets import FACETS

Specifier = Callable[[str, frozenset[str]], str]


def without(facet: str) -> Specifier:
    def blind(code: str, context: frozenset[str]) -> str:
        while context & (
            said := set(terms_of(cie10es.facets(specify(code, context))[facet]).terms)
        ):
            context -= said
        return specify(code, context)

    return lambda code, context: blind(code, context) if cie10es.exists(code) else code


def score(notes: list[dict[str, Any]], index: NameIndex) -> dict[str, float]:
    right = given = wanted = mentioned = 0
    started = time.process_time()
    for note in notes:
        analysis, labels = analyse(note["text"]), {code.upper() for code in note["codes"]}
        mentions = find_mentions(analysis, index)
        codes = {entry.code for entry in code_record(analysis, mentions) if entry.kind == DIAGNOSIS}
        right, given, wanted = right + len(codes & labels), given + len(codes), wanted + len(labels)
        mentioned += len(labels & {mention.specified for mention in mentions})
    return {
        "record_f1": round(2 * right / (given + wanted), 3),
        "mention_recall": round(mentioned / wanted, 3),
        "ms_a_note": round(1000 * (time.process_time() - started) / len(notes), 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    index = NameIndex.build({**load_catalogue("cie10es").titles, **pcs.procedure_names()})
    specifiers: dict[str, Specifier] = {
        "defaults only": lambda code, _: specify(code, frozenset()),
        **{f"without {facet}": without(facet) for facet in FACETS},
        "all facets": specify,
    }
    anonymizer = Anonymizer("clinical")
    for path in parser.parse_args().files:
        notes = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        notes = [note | {"text": anonymizer.anonymize(note["text"]).text} for note in notes]
        for name, specifier in specifiers.items():
            with mock.patch("cascade.coding.mentions.specify", specifier):
                print(json.dumps({path.parent.name: name, **score(notes, index)}))


if __name__ == "__main__":
    main()
