"""The screening studies' figures, as a Markdown table.

    python scripts/benchmarks/screening.py TABLES

TABLES holds adnexal.csv and keratoconus_cornorb.csv.
"""

import argparse
from pathlib import Path

from cascade.screening import screen

# Each study's table, and the models to show.
STUDIES = {
    "adnexal": ("adnexal.csv", ("rmi2", "logistic")),
    "keratoconus": ("keratoconus_cornorb.csv", ("svm_refraction", "svm")),
    "breast": (None, ("xgboost", "svm")),
}
FIGURES = ("auc", "sensitivity", "specificity", "accuracy")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", type=Path)
    tables = parser.parse_args().tables
    print("| Model | Rows | AUC / sensitivity / specificity | Accuracy | Commoner outcome |")
    print("|---" * 5 + "|")
    for study, (table, models) in STUDIES.items():
        results = screen(study, tables / table if table else None, models=models).results
        for name in models:
            own = results["models"][name]
            shares = [*(own[figure] for figure in FIGURES), results["baseline_accuracy"]]
            *rates, accuracy, baseline = (f"{share:.3f}".removeprefix("0") for share in shares)
            cells = [f"{study}, `{name}`", str(own["rows"]), " / ".join(rates), accuracy, baseline]
            print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
