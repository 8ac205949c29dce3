"""All the experts that need no encoder, fitted and asked together."""

import dataclasses
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
from scipy import sparse

from cascade.analysis import affirmed
from cascade.models.experts.base import Evidence, Examples
from cascade.models.experts.findings import FindingExpert
from cascade.models.experts.lexical import LexicalExpert
from cascade.models.experts.mentions import MentionRecord
from cascade.models.experts.phrases import PhraseTable
from cascade.models.experts.privacy import without_private_words
from cascade.models.experts.profiles import ProfileExpert
from cascade.models.experts.terms import count_terms
from cascade.models.experts.titles import TitleExpert
from cascade.models.experts.words import Words
from cascade.models.folder import expert_weights, required_file
from cascade.models.ranking.kinship import Kinship

# Where a scope was blanked out, or the note has spaces of its own.
_BLANK = re.compile(r" {3,}")
_PROFILE_GROUPS = ("site", "chapter", "block")
# A likeness that is the best of a note, and still says nothing.
_FAINT = 0.02


@dataclass(frozen=True)
class Statements:
    """Notes as what they affirm, and apart from it what they deny or say of a relative."""

    affirmed: Words
    denied: Words

    @classmethod
    def of(cls, texts: Iterable[str], *, assertions: bool) -> "Statements":
        pairs = [(text, affirmed(text) if assertions else text) for text in texts]
        return cls(Words.of(kept for _, kept in pairs), Words.of(starmap(_removed, pairs)))

    def select(self, rows: np.ndarray) -> "Statements":
        return Statements(self.affirmed.select(rows), self.denied.select(rows))


@dataclass(frozen=True)
class Panel:
    titles: TitleExpert
    findings: FindingExpert
    kinship: Kinship
    # Its classes are the codes, and then the relations' values.
    lexical: LexicalExpert
    phrases: PhraseTable
    mentions: MentionRecord
    # Some hospitals code "sin fiebre". These two learn whether this one does.
    denied_phrases: PhraseTable
    denied_mentions: MentionRecord
    # Absent from the first ranking models.
    profiles: ProfileExpert | None = None

    @classmethod
    def fit(
        cls,
        examples: Examples,
        denied: Words,
        titles: TitleExpert,
        findings: FindingExpert,
        profiles: ProfileExpert,
        kinship: Kinship,
        names: Words,
    ) -> "Panel":
        """`examples` hold what their notes affirm. `names` has each code's names as one text."""
        denials = dataclasses.replace(examples, words=denied)
        public, public_denials = (
            without_private_words(e, titles.knows) for e in (examples, denials)
        )
        values = (examples.targets @ kinship.membership).sign()
        classes = dataclasses.replace(
            public, targets=sparse.hstack([public.targets, values], "csr")
        )
        return cls(
            titles,
            findings,
            kinship,
            LexicalExpert.learn(classes, names),
            PhraseTable.fit(public),
            MentionRecord.fit(titles, examples),
            PhraseTable.fit(public_denials),
            MentionRecord.fit(titles, denials),
            profiles,
        )

    @classmethod
    def load(cls, folder: Path) -> "Panel":
        kinds: dict[str, Any] = get_type_hints(cls) | {"profiles": ProfileExpert}
        if not (folder / expert_weights("profiles")).is_file():
            del kinds["profiles"]
        files = {name: required_file(folder, expert_weights(name)) for name in kinds}
        return cls(**{name: kind.load(files[name]) for name, kind in kinds.items()})

    def save(self, folder: Path) -> None:
        for name, expert in vars(self).items():
            if expert:
                expert.save(folder / expert_weights(name))

    @property
    def notes_with_code(self) -> np.ndarray:
        return self.phrases.notes_with_code

    def evidence(self, notes: Statements) -> Evidence:
        """Each measure's name starts with that of its expert."""
        words, denied = notes.affirmed, notes.denied
        terms = count_terms(words)
        margins, by_value = np.split(
            self.lexical.of_terms(terms) + 1, [len(self.notes_with_code)], 1
        )
        relations = zip(self.kinship.relation_names, self.kinship.relations.T, strict=True)
        by_family = self.findings.evidence(words)
        against = {
            **self.denied_phrases.evidence(denied),
            **self.denied_mentions.evidence(self.titles, denied),
        }
        return {
            "lexical": margins,
            **{f"relation_{name}": by_value[:, values] for name, values in relations},
            **self.phrases.evidence(words),
            **self.titles.evidence(words),
            **self.mentions.evidence(self.titles, words),
            **{name: values[:, self.kinship.families] for name, values in by_family.items()},
            **self._profile_evidence(terms),
            "denied_credit": against["phrase_best_credit"],
            "denied_proof": against["phrase_proof"],
            "denied_record": against["mention_record"],
            "denied_record_size": against["mention_record_size"],
        }

    def _profile_evidence(self, terms: sparse.csr_matrix) -> Evidence:
        """A category's likeness, and how near it and each group of its kin come to the best."""
        if self.profiles is None:
            return {}
        kinship = self.kinship
        likeness = self.profiles.of_terms(terms)[:, kinship.families]
        shares = likeness**4 / np.bincount(kinship.families)[kinship.families].astype(np.float32)
        of_groups = (shares @ kinship.membership) ** 0.25
        relations = zip(kinship.relation_names, kinship.relations.T, strict=True)
        return {
            "profile": 3 * likeness,
            "profile_lead": _against_best(likeness),
            **{
                f"profile_{name}": _against_best(of_groups[:, values])
                for name, values in relations
                if name in _PROFILE_GROUPS
            },
        }


def _against_best(values: np.ndarray) -> np.ndarray:
    return values / (values.max(axis=1, keepdims=True) + _FAINT)


def _removed(text: str, kept: str) -> str:
    """What was blanked out, with each stretch as a sentence of its own."""
    return ". ".join(text[found.start() : found.end()] for found in _BLANK.finditer(kept))
