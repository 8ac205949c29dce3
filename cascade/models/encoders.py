"""Pretrained encoders: finding one by name or folder, and refusing what won't work."""

import copy
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import patch_environment
from huggingface_hub import constants as hub_settings
from huggingface_hub.errors import RepositoryNotFoundError
from safetensors import SafetensorError
from tokenizers import Tokenizer
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForMaskedLM,
    AutoTokenizer,
    PretrainedConfig,
    PreTrainedModel,
)
from transformers.utils import logging as transformers_logging

from cascade.config import NO_ENCODER, SMALL_ENCODER
from cascade.errors import CascadeError, setting

# With telemetry, the library calls the hub even to open an encoder that is in the cache.
hub_settings.HF_HUB_DISABLE_TELEMETRY = True

FAMILIES = ("bert", "roberta", "xlm-roberta")
# To suggest when an encoder can't be had: one of the default's size, a small one, and none.
_ALTERNATIVES = ("FacebookAI/xlm-roberta-base", SMALL_ENCODER, NO_ENCODER)
WORD_EMBEDDINGS = "embeddings.word_embeddings.weight"
ENCODER_OPTIONS: dict[str, Any] = {
    # Named here, since a config.json could otherwise name attention code on the hub.
    "attn_implementation": "sdpa",
    # Updates to half-precision weights underflow, and the loss turns NaN.
    "dtype": torch.float32,
    "trust_remote_code": False,
}


class Pretrained:
    """An encoder that is known to be at hand, and can be loaded afresh for each stage."""

    def __init__(self, name: str) -> None:
        self.name = _check_path(name)
        # What is already on this machine comes first, so that it works with no network.
        for local_only in (True, False):
            try:
                self._open(local_only)
                return
            except CascadeError:
                raise
            except (OSError, ValueError, RuntimeError, SafetensorError) as error:
                is_gone = isinstance(error.__cause__, RepositoryNotFoundError)
        if Path(self.name).is_dir():
            cause = "the folder lacks a readable config.json, weights or tokenizer"
        elif is_gone:
            cause = "the hub has no public model of that name"
        else:
            cause = "it is not in the local cache, and could not be downloaded"
        others = [setting("encoder", other) for other in _ALTERNATIVES if other != name]
        raise CascadeError(
            f"Can't load the encoder {name}: {cause}.\n"
            f"Give a folder that holds it, or use {', or '.join(others)}."
        )

    def first_layers(self, count: int | None) -> "Pretrained":
        """The same encoder, cut after so many layers. None keeps them all."""
        if count is None:
            return self
        if count > self.config.num_hidden_layers:
            raise CascadeError(
                f"encoder_layers is {count}, and {self.name} has "
                f"{self.config.num_hidden_layers}. Lower it, or leave it out."
            )
        cut = copy.copy(self)
        cut.config = copy.deepcopy(self.config)
        cut.config.num_hidden_layers = count
        return cut

    def load(self, local_only: bool = True, **settings: Any) -> PreTrainedModel:
        model, missing = self._read(AutoModel, local_only, add_pooling_layer=False, **settings)
        if missing:
            raise CascadeError(
                f"The encoder {self.name} lacks {len(missing)} of its weights, "
                "which would start at random. Download it again."
            )
        return model

    def load_language_model(self, **settings: Any) -> tuple[PreTrainedModel, bool]:
        """With its head for hidden tokens, and whether that is new, as a sentence encoder's is."""
        model, missing = self._read(AutoModelForMaskedLM, True, **settings)
        return model, any("dense" in key for key in missing)

    def _read(
        self, auto_class: Any, local_only: bool, **settings: Any
    ) -> tuple[PreTrainedModel, set[str]]:
        """The model, and the names of the weights that its files lack."""
        # For a checkpoint with no safetensors, transformers would ask a hub service to convert it.
        with quietly(), patch_environment(DISABLE_SAFETENSORS_CONVERSION="1"):
            model, report = auto_class.from_pretrained(
                self.name,
                local_files_only=local_only,
                # By default, a model on a GPU downloads kernels from the hub and runs them.
                use_kernels=False,
                num_hidden_layers=self.config.num_hidden_layers,
                output_loading_info=True,
                **ENCODER_OPTIONS,
                **settings,
            )
        return model, report["missing_keys"]

    def _open(self, local_only: bool) -> None:
        options = {"local_files_only": local_only, "trust_remote_code": False}
        with quietly():
            self.config = AutoConfig.from_pretrained(self.name, **options)
            if self.config.model_type not in FAMILIES:
                raise CascadeError(
                    f"The encoder {self.name} is a {self.config.model_type} model. "
                    f"Use a BERT, RoBERTa or XLM-R, such as {SMALL_ENCODER}."
                )
            # Quantizers fetch kernels of their own, and their weights can't be fine-tuned.
            if getattr(self.config, "quantization_config", None):
                raise CascadeError(
                    f"The encoder {self.name} is quantized. Use the model that it was made from."
                )
            tokenizer = AutoTokenizer.from_pretrained(self.name, **options)
        # With its files missing, transformers makes a tokenizer of special tokens alone.
        if len(tokenizer) <= len(tokenizer.all_special_tokens):
            raise OSError("no vocabulary")
        self.tokenizer: Tokenizer = tokenizer.backend_tokenizer
        self.mask_id: int = tokenizer.mask_token_id or tokenizer.unk_token_id or 0
        self.fingerprint = _fingerprint(self.load(local_only), self.tokenizer)


def first_position(config: PretrainedConfig) -> int:
    """RoBERTa and XLM-R count positions from just past the padding id."""
    return 0 if config.model_type == "bert" else config.pad_token_id + 1


def longest_window(config: PretrainedConfig) -> int:
    """From the position table, as a tokenizer's `model_max_length` may be unset."""
    return config.max_position_embeddings - first_position(config)


def _fingerprint(model: PreTrainedModel, tokenizer: Tokenizer) -> str:
    """From a sample of every tensor, which tells checkpoints apart without reading them whole."""
    digest = hashlib.sha256(str(tokenizer.get_vocab_size()).encode())
    for parameter in model.parameters():
        digest.update(parameter.detach().flatten()[-1024:].numpy().tobytes())
    return digest.hexdigest()


def _check_path(name: str) -> str:
    """Keep a mistyped folder from being looked up on the hub."""
    path = Path(name).expanduser()
    if path.is_dir():
        return str(path)
    parts = path.parts
    if (
        name.startswith((".", "~"))
        or path.is_absolute()
        or len(parts) > 2
        or Path(parts[0]).exists()
    ):
        raise CascadeError(
            f"Can't load the encoder {name}: no such folder. "
            f"Check the path, or give a name such as {SMALL_ENCODER}."
        )
    return name


@contextmanager
def quietly() -> Iterator[None]:
    """Hide progress bars, and the report on the pretraining heads that we leave out on purpose."""
    verbosity = transformers_logging.get_verbosity()
    had_bars = transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
        if had_bars:
            transformers_logging.enable_progress_bar()
