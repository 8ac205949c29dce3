"""One training: its notes, its settings, and the networks to train if it has an encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from cascade.config import NO_ENCODER, Config
from cascade.models.runtime import Placement
from cascade.training.corpus import Corpus

if TYPE_CHECKING:
    from cascade.models.encoders import Pretrained
    from cascade.training.stages import Job, StageKey


@dataclass(frozen=True)
class Training:
    """Its progress is kept under `folder`. It imports torch only if it has an encoder."""

    corpus: Corpus
    config: Config
    encoder: "Pretrained | None"
    folder: Path

    @cached_property
    def networks(self) -> "Job | None":
        if self.encoder is None:
            return None
        from cascade.training.stages import Job

        return Job(self.corpus, self.config, self.encoder, self.folder)

    @property
    def placement(self) -> Placement:
        return self.networks.placement if self.networks else Placement()

    def stages(self, order: Sequence[str]) -> dict[Path, "StageKey"]:
        """Those that a model of this order needs, by their folders, in the order to train them."""
        job = self.networks
        return {job.stage_folder(*key): key for key in job.places(order)} if job else {}

    def train_stage(self, key: "StageKey") -> None:
        """Unless it is done."""
        from cascade.training.stages import train_stage

        assert self.networks
        train_stage(self.networks, *key)

    def train_stages(self, order: Sequence[str]) -> None:
        for key in self.stages(order).values():
            self.train_stage(key)


def open_encoder(name: str) -> "Pretrained | None":
    if name == NO_ENCODER:
        return None
    from cascade.models.encoders import Pretrained

    return Pretrained(name)
