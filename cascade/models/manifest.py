"""The JSON file that describes a model. Prediction reads it alone, never a default."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from cascade.errors import CascadeError
from cascade.models.calibration import Blend, Temperature
from cascade.models.tokens import Passages, Reading
from cascade.models.tree import Disease

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


class ChainComponent(BaseModel, frozen=True):
    # Path decoding's beam. Without one, decoding is greedy.
    beam: int | None = None


class FusedComponent(BaseModel, frozen=True):
    max_queries: int


class AnonymizerComponent(BaseModel, frozen=True):
    profile: Literal["strict", "paper"]
    keep_measurements: bool
    # The lists themselves may name people, so they stay out of the folder.
    lists_fingerprint: str | None = None


class Components(BaseModel, extra="forbid"):
    """An absent component is off. An unknown one is refused, as ignoring it would mispredict."""

    reading: Reading
    passages: Passages | None = None
    chain: ChainComponent | None = None
    fused: FusedComponent | None = None
    anonymizer: AnonymizerComponent | None = None
    lexical: Blend | None = None
    temperature: Temperature | None = None
    # The probability that each calibration note gave its own disease, in ascending order.
    conformal: list[float] | None = None


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    order: list[str]
    diseases: list[Disease]
    components: Components
    text_columns: list[str]
    label_from: Literal["label", "code", "category"]
    label_map: dict[str, str]

    # The record of how it was made.
    settings: dict[str, Any]
    versions: dict[str, str]
    data_fingerprint: str
    split_sizes: dict[str, int]
    dropped_classes: dict[str, int]
    history: dict[str, list[dict[str, Any]]]

    def save(self, folder: Path) -> None:
        content = self.model_dump(mode="json")
        content["components"] = self.components.model_dump(mode="json", exclude_none=True)
        text = json.dumps(content, ensure_ascii=False, indent=1)
        (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        if not path.is_file():
            cause = f"it has no {MANIFEST}" if folder.is_dir() else "no such folder"
            raise CascadeError(
                f"{folder} is not a model: {cause}. Give the --out folder of `cascade train`, "
                "or the best/ folder of a sweep."
            )
        try:
            content = json.loads(path.read_bytes())
            newer = content["format_version"] > FORMAT_VERSION
            if not newer:
                return cls.model_validate(content)
        except ValidationError as error:
            newer = any(problem["type"] == "extra_forbidden" for problem in error.errors())
        except (ValueError, KeyError, TypeError):
            newer = False
        if newer:
            raise CascadeError(f"{path} comes from a newer release. Upgrade clinical-cascade.")
        raise CascadeError(f"{path} is damaged. Copy the model folder again, or retrain.")
