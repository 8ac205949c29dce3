"""Print the project's requirements for pip: those of a light install, or each at its lowest."""

import argparse
import re
import tomllib
from pathlib import Path

PROJECT = Path(__file__).parents[1] / "pyproject.toml"
# What a machine does without if it only serves, or trains with encoder=none.
LEFT_OUT_OF_LIGHT = {
    *("torch", "transformers", "accelerate"),  # encoders that are not optimized
    *("onnx", "onnx-ir", "onnxscript"),  # cascade optimize
    "onnxruntime",  # optimized models
    *("datasets", "pandas", "pyarrow"),  # hf: sources, DataFrames and Parquet
    *("xgboost", "xgboost-cpu"),  # cascade screen
    "owlready2",  # cascade ontology import
}


def declared() -> list[str]:
    return tomllib.loads(PROJECT.read_text(encoding="utf-8"))["project"]["dependencies"]


def name_of(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0]


def light() -> list[str]:
    return [each for each in declared() if name_of(each) not in LEFT_OUT_OF_LIGHT]


def lowest() -> list[str]:
    """But for torch, which constraints.txt pins."""
    return [each.replace(">=", "==") for each in declared() if name_of(each) != "torch"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["light", "lowest"])
    print(*(light() if parser.parse_args().kind == "light" else lowest()), sep="\n")
