"""The paper's cascade: one network a stage, each reading the relations before it."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy.special import log_softmax

from cascade.models.decoding import decode_greedy, decode_paths
from cascade.models.runtime import Runtime
from cascade.models.scores import Scores
from cascade.models.tokens import NoteTokenizer
from cascade.models.tree import Prefix, RelationTree


class Chain:
    """Networks are keyed by depth; a stage with one possible answer has none.

    With a `beam` it decodes paths, and without one it is greedy.
    """

    def __init__(
        self,
        networks: Mapping[int, Runtime],
        tree: RelationTree,
        tokenizer: NoteTokenizer,
        beam: int | None,
    ) -> None:
        self.networks = networks
        self.tree = tree
        self.tokenizer = tokenizer
        self.beam = beam

    @cached_property
    def capacity(self) -> int:
        """The tokens of a note that every stage reads, whichever relations follow it."""
        return min(self.tokenizer.capacity(path[:-1]) for path in self.tree.paths)

    def score(self, notes: Sequence[np.ndarray], batch_tokens: int) -> Scores:
        def ask(depth: int, questions: Sequence[tuple[int, Prefix]]) -> np.ndarray:
            asked = [notes[row] for row, _ in questions]
            return self._run(depth, asked, [prefix for _, prefix in questions], batch_tokens)

        if self.beam is None:
            return decode_greedy(self.tree, ask, len(notes))
        return decode_paths(self.tree, ask, len(notes), self.beam)

    def score_given(
        self, notes: Sequence[np.ndarray], prefixes: Sequence[Prefix], batch_tokens: int
    ) -> np.ndarray:
        """Oracle mode: log-probabilities once the true relations are known."""
        return self._run(len(self.tree.targets) - 1, notes, prefixes, batch_tokens)

    def _run(
        self, depth: int, notes: Sequence[np.ndarray], prefixes: Sequence[Prefix], batch_tokens: int
    ) -> np.ndarray:
        windows = list(map(self.tokenizer.windows, notes, prefixes))
        return log_softmax(self.networks[depth].logits(windows, batch_tokens), axis=1)
