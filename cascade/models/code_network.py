"""An encoder with a vector for each code: the fused cascade with no query tokens."""

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from cascade.models.batches import Batch
from cascade.models.network import Network, mean_of_tokens


class CodeNetwork(Network):
    """A row of the head is a code's vector. `training.code_vectors` says where it comes from.

    With one diagnosis, each code meets the mean of the note's states, under a softmax. With
    `several`, each attends to the tokens that speak for it, under a sigmoid of its own. That is
    PLM-ICD's label attention, with one vector as both the code's query and its output weights.
    """

    def __init__(self, encoder: PreTrainedModel, codes: int, *, several: bool) -> None:
        super().__init__(encoder, codes)
        self.several = several
        self.has_layers = bool(encoder.config.num_hidden_layers)
        # These bring the word embeddings to a mean of zero and a spread of one.
        self.word_mean = nn.Parameter(torch.zeros(self.head.in_features), requires_grad=False)
        self.word_scale = nn.Parameter(torch.ones(()), requires_grad=False)

    def words(self, ids: Tensor) -> Tensor:
        return self.encoder.get_input_embeddings()(ids)

    def standardized(self, words: Tensor) -> Tensor:
        return (words.float() - self.word_mean) * self.word_scale

    def forward(self, batch: Batch) -> Tensor:
        # A code's vector starts among the word embeddings, so the layers only add to those.
        words = self.words(batch.ids)
        states = self.standardized(words)
        if self.has_layers:
            states = states + self.token_states(batch, words)
        # With no layers a token has no context. The windows are then phrases, and the attention
        # is the pooling over them.
        if not (self.several and self.has_layers):
            return self.scores(mean_of_tokens(states, batch.mask))
        return self.scores(states).masked_fill(~batch.mask[..., None], -1e4).logsumexp(dim=1)

    def scores(self, states: Tensor) -> Tensor:
        return self.head(states)

    def log_probs(self, logits: Tensor) -> Tensor:
        return nn.functional.logsigmoid(logits) if self.several else super().log_probs(logits)

    def summed_loss(self, logits: Tensor, rows: Tensor, targets: Tensor, counts: Tensor) -> Tensor:
        if not self.several:
            return super().summed_loss(logits, rows, targets, counts)
        return nn.functional.softplus(logits).sum() - logits[rows, targets].sum()
