"""The JSON file that describes a model. Prediction reads it alone, never a default."""

import datetime
import hashlib
import itertools
import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, SkipValidation, ValidationError

from cascade.errors import CascadeError
from cascade.models.acceptance import Acceptance
from cascade.models.calibration import Temperature
from cascade.models.drift import NotesSummary
from cascade.models.migration import migrated
from cascade.models.optimized import EarlyExit, Int8
from cascade.models.outside import Outside
from cascade.models.ranking.encoder_weights import EncoderWeights
from cascade.models.ranking.ranker import RankerSettings
from cascade.models.sources.listed import SOURCES
from cascade.models.stored import required_file
from cascade.models.task import OneDiagnosis, SeveralDiagnoses, Task
from cascade.models.tokens import Passages, Reading
from cascade.models.tree import Disease
from ontology.codes import ICD10

FORMAT_VERSION = 3
MANIFEST, CODES = "manifest.json", "codes.json"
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


class RulesComponent(BaseModel, frozen=True):
    """The rules of the classification that a selection must keep."""

    # All but those that the hospital's own labels break as a habit.
    enforced: list[str]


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
    # Each source on words, with its settings.
    sources: dict[str, dict[str, Any]] | None = None
    ranker: RankerSettings | None = None
    encoder_weights: EncoderWeights | None = None
    rules: RulesComponent | None = None
    temperature: Temperature | None = None
    # The probability that each calibration note gave its own disease, in ascending order.
    conformal: list[float] | None = None
    selection: SelectionComponent | None = None
    # What a note denies or says of a relative is kept apart from what it affirms.
    assertions: Literal[True] | None = None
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
    # In a file of their own, as there may be 100,000. Those with training notes come first.
    diseases: Annotated[list[Disease], SkipValidation, Field(exclude=True)]
    # Of the catalogue, if it names one.
    edition: str | None = None
    # Whether its diagnoses go down to ICD-10-CM's final codes.
    final_codes: bool = False
    components: Components
    text_columns: list[str]
    label_from: Literal["label", "code", "category"]
    label_map: dict[str, str]
    # With a catalogue, the code of the class that each of the training notes' labels went to.
    label_codes: dict[str, str] = {}
    code_system: str = ICD10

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
    def kind(self) -> str:
        """That of its labels, which is "diagnosis" unless they are all of another."""
        return self.diseases[0].kind

    @property
    def trained_diseases(self) -> list[Disease]:
        """Those of its labels that had training notes."""
        return list(itertools.takewhile(lambda d: d.notes and d.kind == self.kind, self.diseases))

    @property
    def is_calibrated(self) -> bool:
        """False for a model from a catalogue alone, or with too few notes to hold any out."""
        ranker = self.components.ranker
        is_fitted = not ranker or ranker.learned or self.components.encoder_weights
        return bool(is_fitted and any(self.split_sizes.values()))

    @property
    def task(self) -> Task:
        selection, ranker = self.components.selection, self.components.ranker
        if selection:
            return SeveralDiagnoses(selection.threshold)
        return OneDiagnosis(exhaustive=ranker is None or ranker.exhaustive)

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

    def save_codes(self, folder: Path) -> None:
        """Column by column, with each distinct set of relations once."""
        columns = dict(zip(Disease._fields, zip(*self.diseases, strict=True), strict=True))
        distinct: dict[tuple, int] = {}
        numbers = [
            distinct.setdefault(tuple(r.items()), len(distinct)) for r in columns["relations"]
        ]
        content = columns | {"relations": numbers, "relation_sets": list(map(dict, distinct))}
        (folder / CODES).write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")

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
                manifest, digest = cls._of(content, folder), _digest(content)
                manifest.id = manifest.id or digest
                newer = not SOURCES.keys() >= set(manifest.components.sources or ())
                if not newer and (manifest.id == digest or not manifest.digests):
                    return manifest
        except CascadeError:
            raise
        except ValidationError as error:
            newer = any(problem["type"] == "extra_forbidden" for problem in error.errors())
        except (ValueError, KeyError, TypeError):
            newer = False
        if newer:
            raise CascadeError(f"{path} comes from a newer release. Upgrade clinical-cascade.")
        raise CascadeError(f"{path} is damaged. Copy the model folder again, or retrain.")

    @classmethod
    def _of(cls, content: dict[str, Any], folder: Path) -> "Manifest":
        if content["format_version"] < FORMAT_VERSION:
            return cls.model_validate(migrated(content, folder))
        return cls.model_validate(content | {"diseases": _load_codes(folder)})


def _load_codes(folder: Path) -> list[Disease]:
    path = required_file(folder, CODES)
    try:
        columns = json.loads(path.read_bytes())
        columns["relations"] = map(columns["relation_sets"].__getitem__, columns["relations"])
        columns["flags"] = map(tuple, columns["flags"])
        columns["kind"] = map(sys.intern, columns["kind"])
        return list(map(Disease, *(columns[name] for name in Disease._fields)))
    except (ValueError, LookupError, TypeError):
        raise CascadeError(f"{path} is damaged. Copy the model folder again.") from None


def _digest(content: dict[str, Any]) -> str:
    """From the values, so that other line ends or indents leave it as it is."""
    values = json.dumps({**content, "id": ""}, sort_keys=True)
    return hashlib.sha256(values.encode()).hexdigest()[:_ID_LENGTH]
