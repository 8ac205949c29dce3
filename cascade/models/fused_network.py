"""The whole cascade in one encoder pass, with a query token for each fork of the tree."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from cascade.models.batches import Batch
from cascade.models.encoders import WORD_EMBEDDINGS
from cascade.models.network import Network, grouped_logsumexp, mean_of_tokens
from cascade.models.tokens import NoteTokenizer
from cascade.models.tree import Prefix, RelationTree, describe


class FusedNetwork(Network):
    """Its logits are the flat head's, one a disease, then one for each branch of each fork."""

    query_of_branch: Tensor
    fork_of_branch: Tensor
    # For each disease, the branches on its path. A node with one child has no branch, and gets
    # the index after the last, which stands for a probability of 1.
    branches_of_disease: Tensor

    def __init__(self, encoder: PreTrainedModel, tree: RelationTree, max_queries: int) -> None:
        super().__init__(encoder, len(tree.paths))
        # The forks with the most notes get a query. A parent has at least its child's notes, so
        # each of the others can use an ancestor's.
        self.queried = tree.forks[:max_queries]
        self.fork_count = len(tree.forks)
        branches = tree.branches
        fork_index = {fork: index for index, fork in enumerate(tree.forks)}
        branch_index = {branch: index for index, branch in enumerate(branches)}

        hidden = encoder.config.hidden_size
        self.queries = nn.Parameter(torch.zeros(len(self.queried), hidden))
        self.branch_head = nn.Linear(hidden, len(branches))
        for name, table in {
            "branches_of_disease": [
                [branch_index.get(path[: depth + 1], len(branches)) for depth in range(len(path))]
                for path in tree.paths
            ],
            "fork_of_branch": [fork_index[branch[:-1]] for branch in branches],
            "query_of_branch": [self._query_for(branch[:-1], fork_index) for branch in branches],
        }.items():
            self.register_buffer(name, torch.tensor(table), persistent=False)

    @torch.no_grad()
    def start_queries(self, tokenizer: NoteTokenizer) -> None:
        """Start each query as the mean embedding of its prefix's words."""
        words = tokenizer.encode([describe(node) or "diagnóstico" for node in self.queried])
        table = self.encoder.get_parameter(WORD_EMBEDDINGS)
        self.queries.copy_(torch.stack([table[ids.tolist()].mean(dim=0) for ids in words]))

    def states(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The states of the note's tokens, and those of the queries."""
        rows, width = batch.ids.shape
        count = len(self.queries)
        words = self.encoder.get_input_embeddings()(batch.ids)
        positions = self._positions(batch)
        # Everything sees the note, and a query is seen by itself alone.
        sees_note = nn.functional.pad(batch.mask, (0, count))[:, None, None, :]
        is_query = torch.arange(width + count, device=words.device) >= width
        states = self._encode(
            sees_note | torch.diag(is_query),
            inputs_embeds=torch.cat([words, self.queries.to(words).expand(rows, -1, -1)], dim=1),
            token_type_ids=batch.ids.new_zeros(1, width + count),
            # Queries share the first token's position, which no padding can move.
            position_ids=torch.cat([positions, positions[:, :1].expand(1, count)], dim=1),
        )
        return states[:, :width], states[:, width:]

    def forward(self, batch: Batch) -> Tensor:
        note, queries = self.states(batch)
        with torch.autocast(note.device.type, enabled=False):
            flat = self.head(mean_of_tokens(note, batch.mask))
            by_query = self.branch_head(queries.float())
            own = by_query.gather(1, self.query_of_branch.expand(len(flat), 1, -1))
            return torch.cat([flat, own[:, 0]], dim=1)

    def flat_and_paths(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """Each disease's log-probability by the flat head, and along its own path."""
        flat, branches = logits.tensor_split([self.head.out_features], dim=1)
        forks = self.fork_of_branch.to(logits.device)
        steps = branches.T - grouped_logsumexp(branches.T, forks, self.fork_count)[forks]
        on_path = nn.functional.pad(steps, (0, 0, 0, 1))[self.branches_of_disease.to(logits.device)]
        return flat.log_softmax(dim=1), on_path.sum(dim=1).T

    def log_probs(self, logits: Tensor) -> Tensor:
        flat, paths = self.flat_and_paths(logits)
        return ((flat + paths) / 2).log_softmax(dim=1)

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        flat, paths = self.flat_and_paths(logits)
        return nn.functional.nll_loss((flat + paths) / 2, targets, reduction="none")

    def _query_for(self, fork: Prefix, fork_index: Mapping[Prefix, int]) -> int:
        while fork_index.get(fork, self.fork_count) >= len(self.queried):
            fork = fork[:-1]
        return fork_index[fork]
