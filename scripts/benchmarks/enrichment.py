"""How often the built-in rules give the relations of the paper's table."""

from collections import Counter

from ontology import Enricher
from ontology.nomenclature import paper_rows
from ontology.results import RELATIONS


def main() -> None:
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


if __name__ == "__main__":
    main()
