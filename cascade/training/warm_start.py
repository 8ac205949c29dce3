"""Starting each stage of a chain from the weights of the one before it.

A relation's few, mixed classes teach an encoder little about reading a note, and the last stage
can lean on the relations that it is given. So every stage also learns the disease, and the next
one starts from its weights.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from cascade.models.batches import Batch
from cascade.models.network import Network

DISEASE_HEAD = "disease_head."


class RelationNetwork(Network):
    """A relation's stage in training. Its logits are the relation's, then the diseases'.

    A target is a column of either part. The model keeps the relation's head alone.
    """

    def __init__(self, encoder: PreTrainedModel, classes: int, diseases: int) -> None:
        super().__init__(encoder, classes)
        self.disease_head = nn.Linear(encoder.config.hidden_size, diseases)

    def forward(self, batch: Batch) -> Tensor:
        pooled = self.pooled(batch)
        with torch.autocast(pooled.device.type, enabled=False):
            return torch.cat([self.head(pooled), self.disease_head(pooled)], dim=1)

    def pooled_heads(self) -> list[nn.Linear]:
        return [self.head, self.disease_head]

    def log_probs(self, logits: Tensor) -> Tensor:
        return logits[:, : self.head.out_features].log_softmax(dim=1)

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        diseases = logits[:, self.head.out_features :].log_softmax(dim=1)
        both = torch.cat([self.log_probs(logits), diseases], dim=1)
        return nn.functional.nll_loss(both, targets, reduction="none")


def start_from(network: Network, earlier: Mapping[str, Tensor], columns: Sequence[int]) -> None:
    """Take over an earlier stage's weights. `columns` gives each disease's class in this stage.

    A class's row of the head starts as the mean of its diseases' rows.
    """
    weights = dict(earlier)
    index = torch.tensor(columns)
    for name in ("weight", "bias"):
        rows = earlier[DISEASE_HEAD + name]
        weights[f"head.{name}"] = torch.stack(
            [rows[index == column].mean(dim=0) for column in range(network.head.out_features)]
        )
    network.load_state_dict(weights, strict=False)
