"""Measure the enrichment's default sources: coverage, linking by name, agreement and speed.

    python scripts/benchmarks/enrichment.py --notes NOTES... --names LIST...

A LIST is a table with the columns label and code; only its labels are given to the enricher.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import simple_icd_10
from rapidfuzz import fuzz, process

from cascade.labels.enrichment import enrich
from cascade.records.tables import read_table
from ontology import Enricher
from ontology.codes import category, parse_code
from ontology.names import load_names
from ontology.nomenclature import paper_rows
from ontology.results import RELATIONS, UNKNOWN
from ontology.text import name_key

SKIN_DIAGNOSES = sorted(Path(__file__).parent.glob("data/skin_diagnoses_*.csv"))
TIMED_LABELS = 200


def coverage(notes: list[Path]) -> None:
    codes = filter(simple_icd_10.is_category, simple_icd_10.get_all_codes())
    groups = {"A00 to R99": Enricher().enrich_all(code for code in codes if code < "S")}
    groups |= {str(path): enrich(path) for path in notes}
    for name, results in groups.items():
        whole = sum(UNKNOWN not in result.relations.values() for result in results)
        sites = Counter(result.relations["site"] for result in results)
        print(
            f"{name}: {whole} of {len(results)} have all three relations; site is todo for "
            f"{sites['todo']}, sin especificar for {sites['sin especificar']}"
        )


def linking(path: Path, *, verbose: bool) -> None:
    """Beside a baseline that always takes the name spelled most like the label."""
    names, enricher = load_names(), Enricher(nomenclature=False)
    keys = list(names)
    truths: dict[str, set[str | None]] = {}
    for row in read_table(path):
        truths.setdefault(row.cells["label"], set()).add(category(parse_code(row.cells["code"])))
    ours: Counter[str] = Counter()
    nearest_right = 0
    for label, truth in truths.items():
        code = enricher.enrich(label).code
        outcome = "unlinked" if not code else "right" if category(code) in truth else "wrong"
        ours[outcome] += 1
        if verbose and outcome != "right":
            print(f"  {outcome}: {label} -> {code}, listed as {truth}")
        nearest = process.extract(name_key(label), keys, scorer=fuzz.ratio, limit=1)[0][0]
        nearest_right += category(names[nearest].code) in truth
    print(
        f"{path.name}, {len(truths)} names: {ours['right']} right, {ours['wrong']} wrong, "
        f"{ours['unlinked']} unlinked. Nearest name: {nearest_right} right, "
        f"{len(truths) - nearest_right} wrong"
    )


def agreement() -> None:
    """Beside a baseline that always gives the paper's commonest value."""
    paper = paper_rows()
    linked = [
        result for result in Enricher(nomenclature=False).enrich_all(list(paper)) if result.code
    ]
    print(f"The open default links {len(linked)} of the paper's {len(paper)} diseases")
    for relation in RELATIONS:
        values = [paper[result.label][relation] for result in linked]
        same = sum(r.relations[relation] == v for r, v in zip(linked, values, strict=True))
        [(commonest, count)] = Counter(values).most_common(1)
        print(f"  {relation}: {same} agree; always {commonest}: {count}")
    print(f"  all three: {sum(result.relations == paper[result.label] for result in linked)}")


def speed() -> None:
    """Whole commands, on a mix of names, misspelled names and ICD-10-CM codes."""
    names = [name.text for name in load_names().values()][::12][: TIMED_LABELS - 3]
    labels = [name if place % 2 else f"{name} xq" for place, name in enumerate(names)]
    with tempfile.TemporaryDirectory() as folder:
        listed = Path(folder) / "labels.txt"
        listed.write_text("\n".join([*labels, "C44.311", "D49.2", "L97.909"]), encoding="utf-8")
        start = _time("--help")
        work = _time("enrich", str(listed), "-o", str(listed.with_suffix(".csv")))
    print(
        f"{TIMED_LABELS} labels: {work[0]:.2f} s ({work[1]:.2f} s of CPU), "
        f"{work[1] / start[1]:.1f} times the CPU of cascade --help"
    )


def _time(*arguments: str) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), _children_cpu()
    subprocess.run([sys.executable, "-m", "cascade", *arguments], check=True, capture_output=True)
    return time.perf_counter() - wall, _children_cpu() - cpu


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=Path, nargs="*", default=[], help="labelled notes")
    parser.add_argument("--names", type=Path, nargs="*", default=SKIN_DIAGNOSES)
    parser.add_argument("--verbose", action="store_true", help="list the names not linked right")
    arguments = parser.parse_args()
    coverage(arguments.notes)
    for path in arguments.names:
        linking(path, verbose=arguments.verbose)
    agreement()
    speed()


if __name__ == "__main__":
    main()
