"""The one training loop: CPU, one GPU or several."""

import logging
import math
import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from transformers import get_linear_schedule_with_warmup

from cascade.config import Config
from cascade.console import progress
from cascade.errors import CascadeError
from cascade.files import atomic_file
from cascade.models.batches import pack, to_device
from cascade.models.hardware import device_name
from cascade.models.network import Network, pool_windows
from cascade.models.tokens import Window
from cascade.processes import merge_shares, on_first_process, own_share, process_count
from cascade.training.accelerator import new_accelerator, training_precision
from cascade.training.examples import Example, plan_batches, within_budget
from cascade.training.graphs import GraphedNetwork

logger = logging.getLogger(__name__)

History = list[dict[str, float | None]]
# A GPU can finish an epoch in less time than a checkpoint takes to write.
_GPU_CHECKPOINT_SECONDS = 60


class Loop:
    """Trains one network. Each epoch is seeded, so a resumed run ends as an unbroken one does."""

    def __init__(
        self, network: Network, examples: Sequence[Example], config: Config, seed: int
    ) -> None:
        self.network = network
        self.examples = examples
        self.config = config
        self.seed = seed
        self.history: History = []
        self.precision = training_precision(config.precision)
        self.accelerator: Accelerator = new_accelerator(self.precision)
        network.to(self.accelerator.device)
        optimizer = _optimizer(network, config)
        steps = config.epochs * math.ceil(len(examples) / config.batch_size)
        # Left unprepared: accelerate would step it once for every process.
        self.schedule = get_linear_schedule_with_warmup(
            optimizer, round(config.warmup * steps), steps
        )
        if config.compile:
            network.encoder.compile(dynamic=True)
        self.model, self.optimizer = self.accelerator.prepare(network, optimizer)
        self._trained = [p for p in network.parameters() if p.requires_grad]
        on_one_gpu = self.accelerator.device.type == "cuda" and process_count() == 1
        graphs = config.cuda_graphs and on_one_gpu and not config.compile
        self._graphed = GraphedNetwork(self.model) if graphs else None

    def run(
        self,
        name: str,
        validation: Sequence[Example],
        checkpoint: Path,
        *,
        told_truth: bool = False,
    ) -> History:
        """With `told_truth` the examples hold true relations, which flatter their accuracy."""
        caveat = " given the true relations" if told_truth else ""
        others = f" and {process_count() - 1} more" if process_count() > 1 else ""
        device = device_name(self.accelerator.device) + others
        logger.info("%s: training on %s, in %s.", name, device, self.precision)
        if checkpoint.is_file():
            self._restore(checkpoint)
            logger.info("%s: resuming after epoch %d.", name, len(self.history))
        interval = 0 if self.accelerator.device.type == "cpu" else _GPU_CHECKPOINT_SECONDS
        saved_at = time.monotonic()
        for epoch in range(len(self.history) + 1, self.config.epochs + 1):
            title = f"{name}, epoch {epoch}/{self.config.epochs}"
            record = {"epoch": epoch, "loss": self.train_epoch(epoch, title)}
            self.history.append({**record, **self._validate(validation)})
            is_due = time.monotonic() - saved_at >= interval
            if epoch < self.config.epochs and self._save_if(is_due, checkpoint):
                saved_at = time.monotonic()
            accuracy = self.history[-1]["validation_accuracy"]
            checked = "" if accuracy is None else f", validation accuracy {accuracy:.3f}{caveat}"
            logger.info("%s: loss %.3f%s", title, record["loss"], checked)
        return self.history

    def train_epoch(self, epoch: int, title: str) -> float:
        """One pass over the examples. Returns their mean loss."""
        self.model.train()
        torch.manual_seed(hash((self.seed, epoch, self.accelerator.process_index)))
        batches = plan_batches(self.examples, self.config.batch_size, [self.seed, epoch])
        total = torch.zeros((), device=self.accelerator.device)
        for batch in progress(batches, title):
            total += self._step(batch)
        loss = self.accelerator.reduce(total, "sum").item() / len(self.examples)
        if not math.isfinite(loss):
            raise CascadeError(
                f"{title}: the loss is not a number. Lower learning_rate, or set precision=fp32."
            )
        return loss

    def log_probs(self, notes: Sequence[Sequence[Window]]) -> np.ndarray:
        """The network's answer for each note, worked out across the processes."""
        return self.network.log_probs(self._logits(notes)).numpy()

    def _logits(self, notes: Sequence[Sequence[Window]]) -> torch.Tensor:
        self.model.eval()
        share = list(own_share(notes))
        rows = list(self.network.logits(share, self.config.batch_tokens)) if share else []
        return torch.from_numpy(np.stack(list(merge_shares(rows))))

    def _step(self, batch: Sequence[Example]) -> torch.Tensor:
        """One update from a batch, however many processes and passes it is spread over."""
        share = list(own_share(batch))
        # A process left with nothing still joins the exchange of gradients, with no weight.
        passes = list(within_budget(share or batch[:1], self.config.batch_tokens))
        total = torch.zeros((), device=self.accelerator.device)
        for examples in passes:
            last = examples is passes[-1]
            with nullcontext() if last else self.accelerator.no_sync(self.model):
                loss = self._summed_loss(examples) * bool(share)
                # Gradients are averaged over processes, which this undoes.
                self.accelerator.backward(loss * self.accelerator.num_processes / len(batch))
            total += loss.detach()
        norm = self.accelerator.clip_grad_norm_(self._trained, 1.0)
        self.optimizer.step()
        # In fp16 a step whose gradients overflow is skipped. Fused AdamW does that inside its
        # kernel, where accelerate's `optimizer_step_was_skipped` can't see it.
        if self.accelerator.scaler is None or norm.isfinite():
            self.schedule.step()
        self.optimizer.zero_grad(set_to_none=self._graphed is None)
        return total

    def _summed_loss(self, examples: Sequence[Example]) -> torch.Tensor:
        device = self.accelerator.device
        windows = [window for example in examples for window in example.windows]
        logits = self._graphed(windows) if self._graphed else self.model(pack(windows, device))
        logits = pool_windows(logits, [len(example.windows) for example in examples])
        return self.network.summed_loss(logits, *to_device(_target_pairs(examples), device))

    def _validate(self, examples: Sequence[Example]) -> dict[str, float | None]:
        if not examples:
            return {"validation_loss": None, "validation_accuracy": None}
        logits = self._logits([example.windows for example in examples])
        rows, targets, counts = torch.from_numpy(_target_pairs(examples))
        loss = self.network.summed_loss(logits, rows, targets, counts)
        right = self.network.log_probs(logits).argmax(dim=1)[rows] == targets
        return {
            "validation_loss": float(loss) / len(examples),
            "validation_accuracy": float(right.sum()) / len(examples),
        }

    def _save_if(self, is_due: bool, checkpoint: Path) -> bool:
        """The first process's clock decides for all."""

        def save() -> bool:
            if is_due:
                self._save(checkpoint)
            return is_due

        return on_first_process(save)

    def _save(self, checkpoint: Path) -> None:
        scaler = self.accelerator.scaler
        state = {
            "weights": self.network.trained_weights(),
            "optimizer": self.optimizer.state_dict(),
            "schedule": self.schedule.state_dict(),
            "scaler": scaler.state_dict() if scaler else None,
            "history": self.history,
        }
        # Through a file object, so that a full disk is an OSError.
        with atomic_file(checkpoint) as draft, draft.open("wb") as file:
            torch.save(state, file)

    def _restore(self, checkpoint: Path) -> None:
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        self.network.load_state_dict(state["weights"], strict=False)
        self.optimizer.load_state_dict(state["optimizer"])
        self.schedule.load_state_dict(state["schedule"])
        if self.accelerator.scaler and state["scaler"]:
            self.accelerator.scaler.load_state_dict(state["scaler"])
        self.history = state["history"]


def _target_pairs(examples: Sequence[Example]) -> np.ndarray:
    """A column for each target of each example: the example's row, the target, and their count."""
    columns = [(row, t, len(e.targets)) for row, e in enumerate(examples) for t in e.targets]
    return np.array(columns, dtype=np.int64).T.copy()


def _optimizer(network: Network, config: Config) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            in_encoder = name.startswith("encoder.")
            rate = config.learning_rate if in_encoder else config.head_learning_rate
            decay = config.weight_decay if parameter.ndim > 1 else 0.0
            groups.setdefault((rate, decay), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": p, "lr": rate, "weight_decay": decay} for (rate, decay), p in groups.items()],
        fused=True,
    )
