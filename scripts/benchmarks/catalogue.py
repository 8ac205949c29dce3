"""How fast the catalogue opens, and how often a search's first hit is the usual meaning.

The queries and their codes are model-labelled. A hit is right if it begins with one of the codes.
The baseline takes the shortest name that holds every typed word.
"""

import argparse
import csv
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from cascade.labels.catalogues import load_catalogue
from cascade.labels.enrichment import relations_for
from ontology.search import CodeSearch
from ontology.text import fold

QUERIES = Path(__file__).parent / "data" / "search_queries.csv"


def shortest_name(titles: Mapping[str, Sequence[str]]) -> Callable[[str], str]:
    names = [(f" {fold(name)}", code) for code, own in titles.items() for name in own]
    names.sort(key=lambda each: len(each[0]))

    def first(query: str) -> str:
        words = [f" {word}" for word in fold(query).split()]
        return next((code for name, code in names if all(word in name for word in words)), "")

    return first


def report(name: str, first: Callable[[str], str], queries: Path) -> None:
    with queries.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    start = time.process_time()
    found = [(row["query"], first(row["query"]), tuple(row["codes"].split())) for row in rows]
    each = (time.process_time() - start) / len(rows)
    missed = [f"{query}: {hit}" for query, hit, codes in found if not hit.startswith(codes)]
    print(f"{name}: {len(rows) - len(missed)} of {len(rows)} first, {1000 * each:.1f} ms a query")
    print("  missed:", "; ".join(missed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=Path, default=QUERIES)
    queries = parser.parse_args().queries
    start = time.process_time()
    titles = load_catalogue("cie10es").titles
    loaded = time.process_time()
    search = CodeSearch(titles, procedures=True)
    search.search("asma")
    indexed = time.process_time()
    relations_for({code: code for code in titles})
    print(
        f"{len(titles):,} codes. CPU seconds: titles {loaded - start:.1f}, index "
        f"{indexed - loaded:.1f}, relations {time.process_time() - indexed:.1f}"
    )
    report("search", lambda query: "".join(hit.code for hit in search.search(query, 1)), queries)
    report("baseline", shortest_name(titles), queries)


if __name__ == "__main__":
    main()
