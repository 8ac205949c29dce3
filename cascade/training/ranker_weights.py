"""The ranker's weights: those of the first day, and what held-out notes change in them."""

from collections.abc import Collection

import numpy as np

from cascade.console import progress
from cascade.models.logistic import fit_weights
from cascade.models.ranking.network import RankerNetwork
from cascade.models.ranking.ranker import Weights
from cascade.models.ranking.shortlist import PROPOSAL, Candidates
from cascade.models.task import OneDiagnosis, Task

# With several diagnoses, the guidelines' record is selected and the rest follows by its evidence.
# A note of one diagnosis often names others in passing, so there a mention counts for less.
_PRIORS = {
    "one": (
        {PROPOSAL: 5.0, "record": -2.2, "record_principal": 0.6, "name_said": -1.2}
        | {"name_in_principal": 0.8, "profile_block": 3.0, "prevalence": 1.0, "is_disease": 1.4},
        -8.6,
    ),
    "several": ({PROPOSAL: 2.0, "record": 3.7, "record_principal": 0.5}, -4.2),
}
# What a likely candidate would have had of the features that a model may lack.
_USUAL = {"profile_block": 0.8, "prevalence": 0.5, "is_disease": 1.0}
_PRINCIPAL = {
    "record_principal": 4.0,
    "name_in_principal": 1.5,
    "name_in_diagnoses": 0.5,
    "name_in_reason": 0.5,
    "name_in_history": -1.0,
    "name_count": 0.3,
    "name_early": 0.0,
    "first_share": 2.0,
    "lexical": 0.0,
}
# How many notes' worth of evidence the starting weights count for.
_PRIOR_STRENGTH, _PRINCIPAL_STRENGTH = 15.0, 2.0
# Labels are in order of importance if the first can be told this much better than by chance.
_LEAST_GAIN = 0.3
_NEVER = -1e4


def prior_for(task: Task, features: Collection[str]) -> Weights:
    weights, bias = _PRIORS[task.name]
    bias += sum(w * _USUAL.get(name, 0) for name, w in weights.items() if name not in features)
    return Weights(weights={n: w for n, w in weights.items() if n in features}, bias=bias)


def fit_network(
    candidates: Candidates,
    prior: np.ndarray,
    truth: np.ndarray,
    labelled: np.ndarray,
    fold: np.ndarray,
    task: Task,
    seed: int,
) -> tuple[RankerNetwork, float, np.ndarray]:
    """The mean of several networks, each of which leaves out the notes that it then scores.

    Args:
        candidates: Of the real notes, and then of synthetic ones, which are never left out.
        prior: Their logits before any learning.
        truth: Which are right.
        labelled: Which are of a kind of code that the notes have.
        fold: Each real note's.
        task: The model's.
        seed: For the networks.

    Returns:
        The network, the weight that the prior keeps beside it, and the real notes' logits.
    """
    start, real = np.where(labelled, prior, _NEVER), len(fold)
    networks, changes = [], np.zeros((real, truth.shape[1]))
    for number in progress(np.unique(fold).tolist(), "Fitting the ranker"):
        own = np.flatnonzero(fold == number)
        rest = np.delete(np.arange(len(truth)), own)
        network = RankerNetwork.fit(
            candidates.select(rest), start[rest], truth[rest], task, seed + number
        )
        changes[own] = network.logits(candidates.select(own))
        networks.append(network)
    # A network counts for as much as it proved on the notes left out, so a few can do no harm.
    prior, labelled = prior[:real], labelled[:real]
    table = np.stack([prior, changes, np.ones_like(changes)], axis=-1)
    offsets = np.where(labelled, 0, _NEVER)
    weights = fit_weights(table, truth[:real], task, [1, 0.2, 0], _PRIOR_STRENGTH, offsets=offsets)
    network = RankerNetwork.mean_of(networks).scaled(*weights[1:])
    return network, weights[0], np.where(labelled, table @ weights, prior)


def usual_principal(task: Task, features: Collection[str], weight: float = 1.0) -> Weights | None:
    """The guidelines' choice. A candidate's log-probability is added to it."""
    own = {name: weight * w for name, w in _PRINCIPAL.items() if name in features}
    return None if task.is_exclusive else Weights(weights=own)


def fit_principal(
    usual: Weights,
    candidates: Candidates,
    log_probs: np.ndarray,
    own: np.ndarray,
    first: np.ndarray,
) -> Weights | None:
    """The hospital's choice, if the order of its labels shows one.

    Of the held-out `candidates`, `own` are the note's diagnoses and `first` its first.
    """
    rows = np.flatnonzero(first.any(axis=1) & (own.sum(axis=1) > 1))
    if not len(rows):
        return None
    table, choice = candidates.table(list(usual.weights))[rows], OneDiagnosis(exhaustive=True)
    offsets, start = np.where(own, log_probs, _NEVER)[rows], list(usual.weights.values())
    weights = fit_weights(table, first[rows], choice, start, _PRINCIPAL_STRENGTH, offsets=offsets)
    loss = choice.losses(table @ weights + offsets, first[rows]).mean()
    chance = np.log(own[rows].sum(axis=1)).mean()
    is_shown = loss <= (1 - _LEAST_GAIN) * chance
    return Weights(weights=dict(zip(usual.weights, weights, strict=True))) if is_shown else None
