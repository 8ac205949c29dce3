"""An optional first phase: masked language modelling on the notes, labelled or not."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cascade.config import Config
from cascade.models.batches import Batch
from cascade.models.encoders import Pretrained
from cascade.models.network import Network
from cascade.models.tokens import Window
from cascade.training.collapse import CHECKPOINTS
from cascade.training.examples import Example
from cascade.training.loop import History, Loop

_HIDDEN_SHARE = 0.2
# Of the hidden tokens, the rest are left in view, as no later note has a mask.
_MASKED_SHARE = 0.85


def adapt_encoder(
    encoder: Pretrained, windows: Sequence[Window], config: Config, folder: Path
) -> tuple[History, dict[str, Tensor]]:
    """Returns the encoder's trained weights. The head that fills in tokens is not kept."""
    torch.manual_seed(config.seed)
    model, head_is_new = encoder.load_language_model(
        attention_probs_dropout_prob=config.attention_dropout
    )
    tokens = np.unique(np.concatenate([window.ids for window in windows]))
    network = MaskedLanguageNetwork(model, tokens, encoder.mask_id)
    head_rate = config.head_learning_rate if head_is_new else config.learning_rate
    config = config.replace(epochs=config.unlabelled_epochs, head_learning_rate=head_rate)
    loop = Loop(network, [Example([window], (0,)) for window in windows], config, config.seed)
    history = loop.run("hidden tokens", [], folder / CHECKPOINTS.replace("*", ""))
    weights = network.trained_weights().items()
    return history, {k.removeprefix("encoder."): p for k, p in weights if k.startswith("encoder.")}


class MaskedLanguageNetwork(Network):
    """Its one logit for a window is its mean loss on some tokens, which it hides at random."""

    column_of_token: Tensor

    def __init__(self, model: Any, tokens: np.ndarray, mask_id: int) -> None:
        """`model` is a masked language model. It will choose among these `tokens` alone."""
        super().__init__(model.base_model, 1)
        whole = model.get_output_embeddings()
        decoder = nn.Linear(whole.in_features, len(tokens))
        decoder.load_state_dict({name: p[tokens] for name, p in whole.state_dict().items()})
        self.head = next(part for part in model.children() if part is not self.encoder)
        model.set_output_embeddings(decoder)
        # RoBERTa's head keeps a bias for the whole vocabulary, tied to the old decoder's or not.
        # Nothing reads it now, and several processes would wait for its gradient.
        self.head.register_parameter("bias", None)
        for frozen in (decoder.weight, self.encoder.get_input_embeddings()):
            frozen.requires_grad_(False)
        columns = torch.zeros(whole.out_features, dtype=torch.int64)
        columns[tokens] = torch.arange(len(tokens))
        self.register_buffer("column_of_token", columns, persistent=False)
        self.mask_id = mask_id

    def forward(self, batch: Batch) -> Tensor:
        places, counted = _places_to_hide(batch.mask)
        truth = batch.ids.gather(1, places)
        is_masked = counted & (torch.rand(places.shape, device=places.device) < _MASKED_SHARE)
        ids = batch.ids.scatter(1, places, truth.masked_fill(is_masked, self.mask_id))
        states = self.token_states(batch._replace(ids=ids))
        logits = self.head(states.take_along_dim(places[..., None], dim=1)).float()
        columns = self.column_of_token[truth]
        losses = nn.functional.cross_entropy(logits.mT, columns, reduction="none")
        return (losses * counted).sum(1, keepdim=True) / counted.sum(1, keepdim=True).clamp(min=1)

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        return logits[:, 0]


def _places_to_hide(present: Tensor) -> tuple[Tensor, Tensor]:
    """As many places in every row, so that no shape depends on chance, and which of them count."""
    steps = torch.arange(present.shape[1], device=present.device)
    lengths = present.sum(1, keepdim=True)
    is_word = (steps > 0) & (steps < lengths - 1)
    draws = torch.rand(present.shape, device=present.device) + is_word
    places = draws.topk(math.ceil(_HIDDEN_SHARE * len(steps))).indices
    return places, steps[: places.shape[1]] < _HIDDEN_SHARE * (lengths - 2)
