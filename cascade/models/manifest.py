"""The JSON file that describes a model. Prediction reads it alone, never a default."""

import datetime
import hashlib
import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from cascade.errors import CascadeError
from cascade.models.acceptance import Acceptance
from cascade.models.calibration import Blend, Temperature
from cascade.models.drift import NotesSummary
from cascade.models.optimized import EarlyExit, Int8
from cascade.models.outside import Outside
from cascade.models.ranking.fusion import Fusion
from cascade.models.task import OneDiagnosis, SeveralDiagnoses, Task
from cascade.models.tokens import Passages, Reading
from cascade.models.tree import Disease

# Version 2 stores the lexical expert's coefficients sparsely.
FORMAT_VERSION = 2
MANIFEST = "manifest.json"
_ID_LENGTH = 12


class ChainComponent(BaseModel, frozen=True):
    # Path decoding's beam. Without one, decoding is greedy.
    beam: int | None = None


class FusedComponent(BaseModel, frozen=True):
    max_queries: int


class AnonymizerComponent(BaseModel, frozen=True):
    profile: Literal["clinical", "strict", "paper"]
    keep_measurements: bool
    # The lists themselves may name people, so they stay out of the folder.
    lists_fingerprint: str | None = None


class AssertionsComponent(BaseModel, frozen=True):
    """What a note denies or says of a relative is kept apart from what it affirms."""

    rules: int = 1


class RankingComponent(BaseModel, frozen=True):
    """Experts propose codes and a ranker orders them, in place of the blend."""

    candidates: int
    # How the encoder's evidence counts, if there is an encoder.
    fusion: Fusion | None = None


class SelectionComponent(BaseModel, frozen=True):
    """A note has several diagnoses: those with at least this probability."""

    threshold: float


class Components(BaseModel, extra="forbid"):
    """An absent component is off. An unknown one is refused, as ignoring it would mispredict."""

    # Absent from a model with no encoder.
    reading: Reading | None = None
    passages: Passages | None = None
    # The heads read the sum of the encoder's first and last states, and not the last alone.
    first_last: Literal[True] | None = None
    chain: ChainComponent | None = None
    fused: FusedComponent | None = None
    anonymizer: AnonymizerComponent | None = None
    lexical: Blend | None = None
    # The blend's lexical side is the ranker over all the word experts, not the linear one alone.
    lexical_ranking: RankingComponent | None = None
    temperature: Temperature | None = None
    # The probability that each calibration note gave its own disease, in ascending order.
    conformal: list[float] | None = None
    ranking: RankingComponent | None = None
    selection: SelectionComponent | None = None
    assertions: AssertionsComponent | None = None
    outside: Outside | None = None
    acceptance: Acceptance | None = None
    drift: NotesSummary | None = None
    int8: Int8 | None = None
    early_exit: EarlyExit | None = None


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    # Names these weights and settings. A folder from before ids gets one as it is loaded.
    id: str = ""
    trained: datetime.date | None = None
    order: list[str]
    # Those with training notes come first.
    diseases: list[Disease]
    components: Components
    text_columns: list[str]
    label_from: Literal["label", "code", "category"]
    label_map: dict[str, str]
    # With a catalogue, the code of the class that each of the training notes' labels went to.
    label_codes: dict[str, str] = {}
    # None in version 1, which took every code for ICD-10's.
    code_system: str | None = None

    # The record of how it was made.
    settings: dict[str, Any]
    versions: dict[str, str]
    data_fingerprint: str
    split_sizes: dict[str, int]
    dropped_classes: dict[str, int]
    history: dict[str, list[dict[str, Any]]]

    # The SHA-256 of each file that affects an answer. The id is the manifest's own digest.
    digests: dict[str, str] = {}

    @property
    def trained_diseases(self) -> list[Disease]:
        return [disease for disease in self.diseases if disease.notes]

    @property
    def task(self) -> Task:
        selection = self.components.selection
        return SeveralDiagnoses(selection.threshold) if selection else OneDiagnosis()

    @task.setter
    def task(self, task: Task) -> None:
        several = isinstance(task, SeveralDiagnoses)
        self.components.selection = SelectionComponent(**vars(task)) if several else None

    def save(self, folder: Path) -> None:
        """Write it with a new id. Until it has `digests`, it is a draft that nothing checks."""
        content = self.model_dump(mode="json")
        content["components"] = self.components.model_dump(mode="json", exclude_none=True)
        self.id = content["id"] = _digest(content)
        text = json.dumps(content, ensure_ascii=False, indent=1)
        (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        if not path.is_file():
            cause = f"it has no {MANIFEST}" if folder.is_dir() else "no such folder"
            raise CascadeError(
                f"{folder} is not a model: {cause}. Give the folder that training wrote, "
                "or the best/ folder of a sweep."
            )
        try:
            content = json.loads(path.read_bytes())
            newer = content["format_version"] > FORMAT_VERSION
            if not newer:
                manifest, digest = cls.model_validate(content), _digest(content)
                manifest.id = manifest.id or digest
                if manifest.id == digest or not manifest.digests:
                    return manifest
        except ValidationError as error:
            newer = any(problem["type"] == "extra_forbidden" for problem in error.errors())
        except (ValueError, KeyError, TypeError):
            newer = False
        if newer:
            raise CascadeError(f"{path} comes from a newer release. Upgrade clinical-cascade.")
        raise CascadeError(f"{path} is damaged. Copy the model folder again, or retrain.")


def _digest(content: dict[str, Any]) -> str:
    """From the values, so that other line ends or indents leave it as it is."""
    values = json.dumps({**content, "id": ""}, sort_keys=True)
    return hashlib.sha256(values.encode()).hexdigest()[:_ID_LENGTH]
