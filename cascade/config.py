"""Training settings: their defaults, their limits, and the YAML that holds them."""

import difflib
import json
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from cascade.errors import CascadeError, option
from cascade.files import user_path

logger = logging.getLogger(__name__)

DEFAULT_ENCODER = "PlanTL-GOB-ES/bsc-bio-ehr-es"
SMALL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NO_ENCODER = "none"
AUTO_CATALOGUE = "auto"
MAX_RELATIONS = 3

Precision = Literal["auto", "fp32", "bf16", "fp16"]
_Count = Annotated[int, Field(ge=1, strict=True)]
_CountOrZero = Annotated[int, Field(ge=0, strict=True)]
_Share = Annotated[float, Field(ge=0, lt=1)]
_Rate = Annotated[float, Field(gt=0, allow_inf_nan=False)]
# What settings that state `format_version: 1` meant by the keys that they leave out.
FIRST_DEFAULTS: dict[str, Any] = {
    "anonymize": "strict",
    "assertions": False,
    "split": "random",
    "titles": False,
    "hide_context": 0.0,
    "warm_start": False,
    "pooling": "last",
    "heads_first": False,
    "retries": 0,
    "catalogue": None,
}
# Version 1 also kept these at their defaults whatever the size of the corpus.
_FIRST_SIZES = {"test_size", "validation_size", "calibration_size"}
_FIRST_SIZES |= {"epochs", "batch_size", "freeze_embeddings", "max_queries"}
_FILE_KEYS = ("relations", "lists", "label_map")


class Config(BaseModel):
    """Every setting of a training. docs/reference/training.md describes each."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: Literal[2] = 2

    anonymize: Literal["clinical", "strict", "paper", "none"] = "clinical"
    lists: Path | None = None
    keep_measurements: bool = False
    label_from: Literal["label", "code", "category"] = "label"
    label_map: Path | None = None
    diagnoses: Literal["auto", "one", "several"] = "auto"
    catalogue: Annotated[str, Field(min_length=1)] | None = AUTO_CATALOGUE
    code_system: Annotated[str, Field(min_length=1)] = "auto"
    assertions: Literal["auto", True, False] = "auto"
    min_examples: _Count = 5
    max_classes: Annotated[int, Field(ge=2)] | None = None
    relations: Path | None = None
    nomenclature: bool = True

    split: Literal["stable", "random", "date", "column"] = "stable"
    split_column: str = "split"
    test_size: _Share = 0.15
    validation_size: _Share = 0.1
    calibration_size: _Share = 0.1
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0

    encoder: Annotated[str, Field(min_length=1)] = DEFAULT_ENCODER
    encoder_layers: _CountOrZero | None = None
    architecture: Literal["chain", "fused"] = "chain"
    order: Annotated[tuple[str, ...], Field(max_length=MAX_RELATIONS)] = (
        "type",
        "site",
        "severity",
    )
    context: Literal["gold", "predicted"] = "gold"
    hide_context: _Share = 0.5
    warm_start: bool = True
    decoding: Literal["greedy", "paths"] = "paths"
    beam: _Count = 3
    max_queries: _CountOrZero = 32
    pooling: Literal["auto", "last", "first_last"] = "auto"
    lowercase: bool = True
    max_length: Annotated[int, Field(ge=32)] = 512
    max_windows: _Count = 8
    passages: Literal["auto", True, False] = "auto"
    lexical: bool = True
    titles: bool = True
    temperature: bool = True
    baselines: bool = True

    epochs: _Count = 6
    unlabelled_epochs: _CountOrZero = 0
    batch_size: _Count = 16
    batch_tokens: _Count = 4096
    learning_rate: _Rate = 1e-4
    head_learning_rate: _Rate = 3e-3
    heads_first: Literal["auto", True, False] = "auto"
    retries: Annotated[int, Field(ge=0, le=10, strict=True)] = 2
    warmup: _Share = 0.1
    weight_decay: _Share = 0.01
    attention_dropout: _Share = 0.0
    freeze_embeddings: bool = True
    precision: Precision = "auto"
    compile: bool = False
    cuda_graphs: bool = False

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**_current(settings))
        except ValidationError as error:
            raise CascadeError("\n".join(map(_explain, error.errors()))) from None

    @property
    def has_encoder(self) -> bool:
        return self.encoder != NO_ENCODER

    @property
    def has_code_vectors(self) -> bool:
        """With no query tokens, the relations are parts of each code's vector."""
        return self.architecture == "fused" and not self.max_queries

    @property
    def needs_words(self) -> bool:
        """A cascade alone serves only a closed list, with one diagnosis a note."""
        return bool(self.catalogue or self.diagnoses == "several" or not self.has_encoder)

    def uses_catalogue(self, coded: Sequence[bool]) -> bool:
        """`auto` does if most labels are `coded`, and no setting asks for a closed list."""
        if self.catalogue != AUTO_CATALOGUE:
            return bool(self.catalogue)
        is_open = self.model_fields_set.isdisjoint(("min_examples", "max_classes"))
        return is_open and self.lexical and self.titles and 2 * sum(coded) > len(coded)

    @field_validator("encoder", mode="before")
    @classmethod
    def _none_in_any_spelling(cls, encoder: Any) -> Any:
        return NO_ENCODER if str(encoder).lower() == NO_ENCODER else encoder

    @field_validator("catalogue", mode="before")
    @classmethod
    def _catalogue_as_text(cls, catalogue: Any) -> Any:
        if isinstance(catalogue, Path):
            return str(catalogue)
        return None if catalogue == "none" else catalogue

    @model_validator(mode="after")
    def _resolve(self) -> Self:
        # Written to __dict__, so that `replace` does not take them for the user's own choices.
        given = self.model_fields_set
        if self.context == "predicted" and "decoding" not in given:
            self.__dict__["decoding"] = "greedy"
        if not self.max_queries and "architecture" not in given:
            self.__dict__["architecture"] = "fused"
        if "split_column" in given and "split" not in given:
            self.__dict__["split"] = "column"

        if len(set(self.order)) < len(self.order):
            raise ValueError("order names a relation twice. Name each once")
        if self.architecture == "fused" and self.decoding == "greedy":
            raise ValueError("architecture=fused needs context=gold and decoding=paths")
        if self.decoding == "paths" and self.context != "gold":
            raise ValueError("decoding=paths needs context=gold. Set that, or decoding=greedy")
        if self.test_size + self.validation_size + self.calibration_size > 0.9:
            raise ValueError(
                "test_size, validation_size and calibration_size leave too little to train on. "
                "Keep their sum at 0.9 or less"
            )
        return self

    def replace(self, /, **changes: Any) -> "Config":
        """A checked copy with some settings changed."""
        return Config(**{**self.model_dump(include=self.model_fields_set), **changes})


def _current(settings: dict[str, Any]) -> dict[str, Any]:
    """Version 1's settings as version 2's, which have other defaults."""
    if settings.get("format_version") != 1:
        return settings
    stated = {*settings, *(["split"] if "split_column" in settings else [])}
    if implied := {key: value for key, value in FIRST_DEFAULTS.items() if key not in stated}:
        logger.warning(
            "format_version: 1 keeps the first release's defaults: %s. For today's, make it 2.",
            ", ".join(f"{key}={json.dumps(value)}" for key, value in implied.items()),
        )
    sizes = {key: Config.model_fields[key].default for key in _FIRST_SIZES}
    return sizes | implied | settings | {"format_version": 2}


ConfigSource = Config | Mapping[str, Any] | str | Path | None
Built = TypeVar("Built")


def load_config(source: ConfigSource = None, assignments: Iterable[str] = ()) -> Config:
    """Settings from a Config, a mapping or a YAML file, with KEY=VALUE assignments on top."""
    return from_settings(lambda settings: Config(**settings), source, assignments)


def from_settings(
    build: Callable[[dict[str, Any]], Built], source: ConfigSource, assignments: Iterable[str]
) -> Built:
    """What `build` makes of the settings. Its errors name the file that they came from."""
    changes = parse_assignments(assignments)
    if isinstance(source, Config):
        source = source.model_dump(include=source.model_fields_set)
    if not isinstance(source, str | Path):
        return build({**(source or {}), **changes})
    settings = read_settings(user_path(source))
    try:
        return build({**settings, **changes})
    except CascadeError as error:
        raise CascadeError(f"{source}{' and --set' if changes else ''}: {error}") from None


def read_settings(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file, with the files that it names found from its own folder."""
    if not path.is_file():
        raise CascadeError(f"{path}: no such config file. Check the path, or leave it out.")
    content = path.read_bytes()
    if not content.strip():
        raise CascadeError(f"{path} is empty. Save it again, or leave it out to use the defaults.")
    settings = _parse_yaml(content, str(path)) or {}
    if not isinstance(settings, dict) or not all(isinstance(key, str) for key in settings):
        raise CascadeError(f"{path}: expected one `key: value` a line. {_where_notes_go()}")
    _refuse_repeated_keys(content, path)
    for key in _FILE_KEYS:
        if isinstance(settings.get(key), str):
            settings[key] = path.parent / user_path(settings[key])
    if isinstance(catalogue := settings.get("catalogue"), str) and Path(catalogue).suffix:
        settings["catalogue"] = path.parent / user_path(catalogue)
    if "encoder" in settings:
        settings["encoder"] = _encoder_beside(path, settings["encoder"])
    return settings


def _where_notes_go() -> str:
    flag = option("data")
    return f"Notes go after {flag}." if flag != "data" else "Notes are the first argument."


def _encoder_beside(path: Path, encoder: Any) -> Any:
    """The folder beside the config file, if there is one. A sweep may give a list."""
    if isinstance(encoder, list):
        return [_encoder_beside(path, each) for each in encoder]
    if isinstance(encoder, str) and encoder and (path.parent / encoder).is_dir():
        return str(path.parent / encoder)
    return encoder


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """The settings in `--set KEY=VALUE` arguments, whose values are YAML."""
    settings = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise CascadeError(f"--set {assignment}: expected KEY=VALUE, such as --set epochs=3.")
        settings[key.strip()] = _parse_yaml(value, f"--set {key}")
    return settings


def _parse_yaml(content: str | bytes, name: str) -> Any:
    try:
        return yaml.safe_load(content)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise CascadeError(
            f"{name}{line}: not valid YAML. Check its brackets and quotes, and indent with spaces."
        ) from None
    except yaml.YAMLError:
        raise CascadeError(f"{name}: not UTF-8 text. Save it as UTF-8.") from None
    except ValueError:
        raise CascadeError(
            f"{name}: a value looks like a date or a number, and is not one. Put it in quotes."
        ) from None


def _refuse_repeated_keys(content: bytes, path: Path) -> None:
    """PyYAML would keep the last value and say nothing."""
    seen = set()
    for key, _ in getattr(yaml.compose(content, yaml.SafeLoader), "value", None) or ():
        if key.value in seen:
            line = key.start_mark.line + 1
            raise CascadeError(f"{path}, line {line}: {key.value} is set twice. Keep one.")
        seen.add(key.value)


def _explain(problem: Any) -> str:
    if not problem["loc"]:
        return f"{problem['ctx']['error']}."
    key = problem["loc"][0]
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(key, Config.model_fields, n=1)
        fix = f"Did you mean {close[0]}?" if close else f"Use {', '.join(Config.model_fields)}."
        return f"Unknown setting {key}. {fix}"
    if key == "order":
        return "order: expected a list of up to three relations, such as [type, site], or []."
    if key == "format_version" and isinstance(problem["input"], int) and problem["input"] > 2:
        return "format_version: this release reads versions 1 and 2. Upgrade clinical-cascade."
    return f"{key}: {problem['msg']}, not {problem['input']!r}."
