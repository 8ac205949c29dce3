"""Proposing codes for each note, and describing each one to the ranker without naming it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cascade.models.experts.base import Evidence, Stored
from cascade.models.ranking.panel import Panel, Statements

PROPOSAL = "proposal"
# A rough sum is enough to propose. Stored rankers depend on it.
_PROPOSAL_WEIGHTS = {
    "lexical": 1.0,
    "phrase_credit": 0.7,
    "phrase_overlap": 0.5,
    "title_strength": 0.6,
    "title_claim": 0.5,
    "title_topic": 0.7,
    "finding_weight": 0.2,
    "finding_topic": 0.4,
    "profile_lead": 0.8,
    "mention_weight": 0.4,
    "mention_record": 0.5,
    "denied_credit": 0.5,
    "denied_record": 0.3,
}
_RELATION_WEIGHT, _NOTES_WEIGHT = 0.08, 0.02
# The measures by which a code's relatives speak for or against it.
_SHARED_IN_FAMILY = (
    *("lexical", "phrase_best_credit", "phrase_sureness", "title_strength", "title_claim"),
    *("mention_weight", "mention_count", PROPOSAL),
)
# Cells of one measure's table, which bounds the memory that a batch of notes takes.
_CELLS_AT_A_TIME = 1_000_000
_WORDS_AT_A_TIME = 20_000


@dataclass(frozen=True)
class Candidates(Stored):
    """`codes` has a row for each note. `features` adds an axis, whose entries `names` names."""

    codes: np.ndarray
    features: np.ndarray
    names: list[str]

    @classmethod
    def joined(cls, parts: Sequence["Candidates"]) -> "Candidates":
        codes, features = zip(*((part.codes, part.features) for part in parts), strict=True)
        return cls(np.concatenate(codes), np.concatenate(features), parts[0].names)

    def select(self, rows: np.ndarray) -> "Candidates":
        return Candidates(self.codes[rows], self.features[rows], self.names)

    def feature(self, name: str) -> np.ndarray:
        return self.features[:, :, self.names.index(name)]


def batches(notes: Statements, codes: int) -> Iterator[Statements]:
    """As many notes at a time as can be weighed together."""
    words = notes.affirmed
    sizes = np.bincount(words.note_of_word, minlength=words.notes)
    batch = np.cumsum(np.maximum(sizes / _WORDS_AT_A_TIME, codes / _CELLS_AT_A_TIME)).astype(int)
    rows = np.split(np.arange(words.notes), np.flatnonzero(np.diff(batch)) + 1)
    yield from map(notes.select, rows) if len(rows) > 1 else [notes]


def propose(panel: Panel, notes: Statements, evidence: Evidence, count: int) -> Candidates:
    """The `count` likeliest codes of each note, and their features."""
    proposal = proposal_scores(evidence) + _NOTES_WEIGHT * np.log1p(panel.notes_with_code)
    codes = np.argpartition(-proposal, count - 1, axis=1)[:, :count]
    features = {
        **_evidence_features(panel, {**evidence, PROPOSAL: proposal}, codes),
        **{name: values[codes] for name, values in _code_features(panel).items()},
    }
    words = notes.affirmed
    features["length"] = (
        np.log1p(np.bincount(words.note_of_word, minlength=words.notes))[:, None] / 4
    )
    table = np.empty((len(features), *codes.shape), np.float32)
    for layer, values in zip(table, features.values(), strict=True):
        layer[:] = values
    return Candidates(codes, np.moveaxis(table, 0, -1), list(features))


def proposal_scores(evidence: Evidence) -> np.ndarray:
    total = np.zeros_like(evidence["lexical"])
    for name, values in evidence.items():
        weight = _RELATION_WEIGHT if name.startswith("relation_") else _PROPOSAL_WEIGHTS.get(name)
        if weight:
            total += weight * values.clip(0, 1.5)
    return total / 3


def _evidence_features(panel: Panel, evidence: Evidence, codes: np.ndarray) -> Evidence:
    """Each measure for the candidate, for its best rival, and for the best of its family."""
    kinship, rows = panel.kinship, np.arange(len(codes))[:, None]
    features = {name: values[rows, codes] for name, values in evidence.items()}
    features |= {f"{name}:best": own.max(axis=1, keepdims=True) for name, own in features.items()}
    if kinship.depths.any():
        for name in _SHARED_IN_FAMILY:
            best = kinship.best_in_family(evidence[name])
            features[f"{name}:family"] = best[rows, kinship.families[codes]]
    return features


def _code_features(panel: Panel) -> dict[str, np.ndarray]:
    """How much there was to learn of each code, and where it stands in its tree."""
    kinship, notes = panel.kinship, panel.notes_with_code
    sizes = kinship.membership.getnnz(axis=0)
    usual = np.log((kinship.membership.T @ notes + 0.5) / sizes) / 3
    relations = zip(kinship.relation_names, kinship.relations.T, strict=True)
    return {
        "notes": np.log1p(notes) / 3,
        "no_notes": notes == 0,
        "one_note": notes == 1,
        "family_notes": np.log1p(np.bincount(kinship.families, notes))[kinship.families] / 3,
        "names": np.log1p(panel.titles.names_of_code) / 3,
        "depth": kinship.depths / 3,
        "has_children": kinship.has_children,
        **{f"relation_{name}:notes": usual[values] for name, values in relations},
    }
