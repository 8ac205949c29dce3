"""Scoring notes with the fused cascade, from its one network's logits."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_expit, log_softmax

from cascade.models.runtime import Runtime
from cascade.models.scores import Scores
from cascade.models.tokens import NoteTokenizer
from cascade.models.tree import Prefix, RelationTree


class Fused:
    """The logits are the flat head's, one a disease, then one for each branch of each fork."""

    def __init__(self, network: Runtime, tree: RelationTree, tokenizer: NoteTokenizer) -> None:
        self.network = network
        self.tree = tree
        self.tokenizer = tokenizer
        self.capacity = tokenizer.capacity()

    def score(self, notes: Sequence[np.ndarray], batch_tokens: int) -> Scores:
        logits = self.network.logits([self.tokenizer.windows(note) for note in notes], batch_tokens)
        flat, branches = np.split(logits, [len(self.tree.paths)], axis=1)
        paths = self._along_paths(branches)
        log_probs = log_softmax((log_softmax(flat, axis=1) + paths) / 2, axis=1)
        return Scores(log_probs, self.tree.guesses(paths))

    def score_given(
        self, notes: Sequence[np.ndarray], prefixes: Sequence[Prefix], batch_tokens: int
    ) -> np.ndarray:
        """Oracle mode: log-probabilities once the true relations are known."""
        log_probs = self.score(notes, batch_tokens).log_probs[:, : len(self.tree.paths)]
        # Diseases off the path sink below all those on it, and keep their order.
        penalty = np.full_like(log_probs, 1e3)
        for row, prefix in enumerate(prefixes):
            penalty[row, self.tree.members[prefix]] = 0
        return log_softmax(log_probs - penalty, axis=1)

    def _along_paths(self, branches: np.ndarray) -> np.ndarray:
        """Each disease's log-probability as the product of the choices on its own path."""
        tree = self.tree
        ends = np.cumsum([len(tree.children[fork]) for fork in tree.forks])[:-1]
        steps = np.hstack([log_softmax(fork, axis=1) for fork in np.split(branches, ends, axis=1)])
        paths = np.zeros((len(tree.paths), len(branches)), branches.dtype)
        for step, branch in zip(steps.T, tree.branches, strict=True):
            paths[tree.members[branch]] += step
        return paths.T


class CodeVectors(Fused):
    """With no queries there is a logit for each trained code, and then any for unseen ones."""

    def __init__(
        self, network: Runtime, tree: RelationTree, tokenizer: NoteTokenizer, *, several: bool
    ) -> None:
        super().__init__(network, tree, tokenizer)
        self.several = several

    def score(self, notes: Sequence[np.ndarray], batch_tokens: int) -> Scores:
        logits = self.network.logits([self.tokenizer.windows(note) for note in notes], batch_tokens)
        log_probs = log_expit(logits) if self.several else log_softmax(logits, axis=1)
        return Scores(log_probs, self.tree.guesses(log_probs[:, : len(self.tree.paths)]))
