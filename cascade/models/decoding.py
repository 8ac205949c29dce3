"""Ways to turn a chain's stages into probabilities over diseases."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import log_softmax

from cascade.models.scores import Scores
from cascade.models.tree import Prefix, RelationTree

# Given a stage's depth and (note, prefix) pairs, that stage's log-probabilities for each pair.
AskStage = Callable[[int, Sequence[tuple[int, Prefix]]], np.ndarray]


def decode_greedy(tree: RelationTree, ask: AskStage, notes: int) -> Scores:
    """Commit to each stage's best guess, even if no disease has those relations."""
    prefixes: list[Prefix] = [()] * notes
    guesses = {}
    for depth, (target, classes) in enumerate(zip(tree.targets, tree.classes, strict=True)):
        certain = len(classes) == 1
        log_probs = np.zeros((notes, 1)) if certain else ask(depth, list(enumerate(prefixes)))
        guesses[target] = [classes[best] for best in log_probs.argmax(axis=1)]
        prefixes = [(*old, new) for old, new in zip(prefixes, guesses[target], strict=True)]
    return Scores(log_probs, guesses)


def decode_paths(tree: RelationTree, ask: AskStage, notes: int, beam: int) -> Scores:
    """Give each disease the product of the stages' probabilities along its own path.

    At each depth a note's beam holds its likeliest nodes, and the stage is asked at those that
    fork. Outside the beam, children share their parent's probability as they shared the training
    notes, so the result always sums to one.
    """
    log_probs = np.zeros((notes, len(tree.paths)))
    for depth, classes in enumerate(tree.classes):
        nodes = [node for node in tree.children if len(node) == depth]
        forks = [index for index, node in enumerate(nodes) if len(tree.children[node]) > 1]
        reached = log_probs[:, [tree.members[node][0] for node in nodes]]
        in_beam = np.argsort(-reached, axis=1, kind="stable")[:, :beam]
        is_fork = np.isin(in_beam, forks)
        rows, asked_nodes = is_fork.nonzero()[0], in_beam[is_fork]
        questions = [(int(row), nodes[index]) for row, index in zip(rows, asked_nodes, strict=True)]
        answers = ask(depth, questions) if questions else np.empty((0, len(classes)))
        column = {value: index for index, value in enumerate(classes)}
        for index in forks:
            children = tree.children[nodes[index]]
            below = [tree.members[(*nodes[index], child)] for child in children]
            steps = np.tile(np.log([tree.counts[members].sum() for members in below]), (notes, 1))
            asked = asked_nodes == index
            steps[rows[asked]] = answers[asked][:, [column[child] for child in children]]
            for step, members in zip(log_softmax(steps, axis=1).T, below, strict=True):
                log_probs[:, members] += step[:, None]
    return Scores(log_probs, tree.guesses(log_probs))
