"""An encoder with a head on its pooled states: one stage of the chain, and the fused base."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import PreTrainedModel

from cascade.models.batches import Batch, pack, same_width_batches, to_device
from cascade.models.encoders import first_position
from cascade.models.tokens import Window, distinct_windows

# Up to this many tokens, a CPU trains a fifth faster with plain matrix products for attention.
_MATH_KERNEL_WIDTH = 128
# All but cuDNN's, which is planned anew for each shape of batch.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Network(nn.Module):
    """Gives logits for each window. `pool_windows` then makes them a note's."""

    # A masked language model's upper layers lose which words a note has. This adds them back.
    first_last = False

    def __init__(self, encoder: PreTrainedModel, classes: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Linear(encoder.config.hidden_size, classes)

    def forward(self, batch: Batch) -> Tensor:
        pooled = self.pooled(batch)
        with torch.autocast(pooled.device.type, enabled=False):
            return self.head(pooled)

    def pooled(self, batch: Batch) -> Tensor:
        """The mean of each window's states, in fp32."""
        return mean_of_tokens(self.token_states(batch), batch.mask)

    def token_states(self, batch: Batch, words: Tensor | None = None) -> Tensor:
        """`words` stand in for the tokens' own embeddings."""
        return self._encode(
            # Given in four dimensions, transformers uses it as it is and waits for no GPU.
            batch.mask[:, None, None, :],
            **({"input_ids": batch.ids} if words is None else {"inputs_embeds": words}),
            token_type_ids=batch.token_types.clamp(max=self.encoder.config.type_vocab_size - 1),
            position_ids=self._positions(batch),
        )

    def pooled_heads(self) -> list[nn.Linear]:
        """The heads that read the pooled state, in the order of their logits."""
        return [self.head]

    def log_probs(self, logits: Tensor) -> Tensor:
        return logits.log_softmax(dim=1)

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """The loss of each row of logits for its one target."""
        return nn.functional.cross_entropy(logits, targets, reduction="none")

    def summed_loss(self, logits: Tensor, rows: Tensor, targets: Tensor, counts: Tensor) -> Tensor:
        """Each row has the mean of its losses. Beside a target are its row and that row's count."""
        own = logits if len(rows) == len(logits) else logits[rows]
        return (self.loss(own, targets) / counts).sum()

    def trained_weights(self) -> dict[str, Tensor]:
        return {k: p.detach().cpu() for k, p in self.named_parameters() if p.requires_grad}

    def finished(self) -> dict[str, Tensor]:
        """What a model folder keeps of it after training."""
        return self.trained_weights()

    @torch.inference_mode()
    def infer(self, notes: Sequence[Sequence[Window]], batch_tokens: int) -> Tensor:
        """Logits of one note or more, on the CPU."""
        windows, copies = distinct_windows(window for note in notes for window in note)
        plan = list(same_width_batches(windows, batch_tokens))
        device = self.encoder.device
        logits = torch.cat([self(pack([windows[i] for i in chosen], device)) for chosen in plan])
        in_order = logits.cpu()[np.argsort(np.concatenate(plan))]
        return pool_windows(in_order[copies], [len(note) for note in notes])

    def logits(self, notes: Sequence[Sequence[Window]], batch_tokens: int) -> np.ndarray:
        return self.infer(notes, batch_tokens).numpy()

    def _encode(self, attention_mask: Tensor, **inputs: Tensor) -> Tensor:
        """Every token's state."""
        is_short = attention_mask.shape[-1] <= _MATH_KERNEL_WIDTH
        use_math = self.training and attention_mask.is_cpu and is_short
        with sdpa_kernel(SDPBackend.MATH if use_math else _KERNELS):
            last = self.encoder(**inputs, attention_mask=attention_mask).last_hidden_state
        if not self.first_last:
            return last
        return last + self.encoder.get_submodule("embeddings")(**inputs)

    def _positions(self, batch: Batch) -> Tensor:
        config = self.encoder.config
        steps = torch.arange(batch.ids.shape[1], device=batch.ids.device) + first_position(config)
        # Padding may run past the position table.
        return steps.clamp(max=config.max_position_embeddings - 1)[None]


def mean_of_tokens(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask[..., None]).sum(1, dtype=torch.float32) / mask.sum(1, keepdim=True)


def pool_windows(logits: Tensor, windows_per_note: list[int]) -> Tensor:
    """A soft maximum over each note's windows, so that one window can decide."""
    if len(logits) == len(windows_per_note):
        return logits
    notes = np.repeat(np.arange(len(windows_per_note)), windows_per_note)
    return grouped_logsumexp(logits, to_device(notes, logits.device), len(windows_per_note))


def grouped_logsumexp(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """The log-sum-exp of the rows in each of `count` groups, given each row's group."""
    index = groups[:, None].expand_as(values)
    blank = values.new_zeros(count, values.shape[1])
    peaks = blank.scatter_reduce(0, index, values.detach(), "amax", include_self=False)
    return blank.scatter_add(0, index, (values - peaks[groups]).exp()).log() + peaks
