"""How many threads torch uses while other programs want the same cores.

Its threads wait for one another after every operation. So one that has to queue for a core holds
up the rest, and two threads on two busy cores are several times slower than one.
"""

import logging
import math
import os
import time
from dataclasses import dataclass
from typing import NamedTuple

import psutil
import torch

from cascade.workers import all_cores

logger = logging.getLogger(__name__)

# Looks at the load come soon at first, and then seldom enough to ignore a passing program.
_FIRST_WAIT = 0.3
_LONGEST_WAIT = 5.0
# The share of a core that others may use while it still counts as free.
_TOLERATED = 0.4


class Usage(NamedTuple):
    """Running totals, in seconds, over the cores that this process may run on."""

    cores: int
    clock: float
    by_all: float
    by_us: float

    @classmethod
    def now(cls) -> "Usage":
        process, times = psutil.Process(), psutil.cpu_times(percpu=True)
        # macOS has no affinity.
        allowed = process.cpu_affinity() if hasattr(process, "cpu_affinity") else range(len(times))
        own = [core for number, core in enumerate(times) if number in allowed] or times
        busy = sum(core.user + core.system + getattr(core, "nice", 0) for core in own)
        return cls(len(own), time.monotonic(), busy, time.process_time())

    def free_cores_since(self, earlier: "Usage") -> int:
        by_others = (self.by_all - earlier.by_all) - (self.by_us - earlier.by_us)
        return math.floor(self.cores - by_others / (self.clock - earlier.clock) + _TOLERATED)


@dataclass
class ThreadCount:
    """Follows the load, and never exceeds the count that torch or the caller chose."""

    last: Usage
    wait: float = _FIRST_WAIT
    most: int = 0
    chosen: int = 0
    has_warned: bool = False

    def update(self) -> None:
        if time.monotonic() - self.last.clock < self.wait:
            return
        if (current := torch.get_num_threads()) != self.chosen:
            # Torch's default ignores a container's quota.
            self.most = min(current, all_cores())
        earlier, self.last = self.last, Usage.now()
        self.wait = min(2 * self.wait, _LONGEST_WAIT)
        self.chosen = max(1, min(self.most, self.last.free_cores_since(earlier)))
        if self.chosen != current:
            torch.set_num_threads(self.chosen)
        if self.chosen < self.most and not self.has_warned:
            self.has_warned = True
            logger.info(
                "Other programs are using this machine's cores, so the encoder takes %d of %d "
                "threads until they are free. Set OMP_NUM_THREADS to fix the number.",
                self.chosen,
                self.most,
            )


_count = ThreadCount(Usage.now())


def share_cores() -> None:
    """Call it before each batch on a CPU. It leaves alone a count set in the environment."""
    if not (os.environ.get("OMP_NUM_THREADS") or os.environ.get("MKL_NUM_THREADS")):
        _count.update()
