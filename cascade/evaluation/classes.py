"""A model's diseases, and which of them a note's diagnosis is."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from cascade.labels.spelling import label_key
from cascade.models.manifest import Manifest
from cascade.models.tree import Disease
from cascade.note import Diagnosis
from ontology.codes import ICD10, ancestors, is_code, standard_code


class Classes:
    """A disease's column is its position in `diseases`, as in a model's scores."""

    def __init__(
        self,
        diseases: Sequence[Disease],
        system: str | None = None,
        label_from: str = "label",
        label_codes: Mapping[str, str] | None = None,
        label_map: Mapping[str, str] | None = None,
        *,
        has_catalogue: bool = False,
    ) -> None:
        self.diseases = diseases
        self.system = system or ICD10
        self.training_notes = np.array([disease.notes for disease in diseases])
        self._from_codes = label_from != "label"
        # Whether each class is a code, and its label a title. Otherwise the label is the class.
        self.are_codes = self._from_codes or has_catalogue
        self.codes = [self.standard(disease.code) for disease in diseases]
        self._by_label: dict[str, list[int]] = defaultdict(list)
        self._by_code: dict[str, list[int]] = defaultdict(list)
        for column, (disease, code) in enumerate(zip(diseases, self.codes, strict=True)):
            self._by_label[label_key(disease.label)].append(column)
            if code:
                self._by_code[code.casefold()].append(column)
        # With a catalogue, titles took the place of the labels that the training notes had.
        self._label_codes = {label_key(label): code for label, code in (label_codes or {}).items()}
        self._mapped = {label_key(label) for label in (label_map or {}).values()}
        self._found: dict[Diagnosis, int | None] = {}

    @classmethod
    def of(cls, manifest: Manifest) -> "Classes":
        return cls(
            manifest.diseases,
            manifest.code_system,
            manifest.label_from,
            manifest.label_codes,
            manifest.label_map,
            has_catalogue=bool(manifest.settings.get("catalogue")),
        )

    def __len__(self) -> int:
        return len(self.diseases)

    def standard(self, code: str | None) -> str | None:
        return standard_code(code, self.system) if code else None

    @cached_property
    def names(self) -> list[str]:
        """Each disease's label, with its code where another has the same label."""
        uses = Counter(disease.label for disease in self.diseases)
        return [d.label if uses[d.label] == 1 else f"{d.label} ({d.code})" for d in self.diseases]

    def find(self, diagnosis: Diagnosis) -> int | None:
        """The column of a relabelled note's diagnosis, or None if the model lacks it."""
        if diagnosis not in self._found:
            self._found[diagnosis] = self._match(*diagnosis)
        return self._found[diagnosis]

    def identity(self, diagnosis: Diagnosis) -> str:
        """A key that diagnoses share if they would be one class of this model."""
        label, code = diagnosis
        is_code = self.are_codes and code and label_key(label or "") not in self._mapped
        return label_key((code if is_code else label or code) or "")

    def missing_from(self, other: "Classes") -> list[str]:
        """The names of the diseases that only these classes have, at any depth of coding."""
        theirs = set(zip(other.names, other.codes, strict=True))
        ours = enumerate(zip(self.names, self.codes, strict=True))
        # Two models of one catalogue share 100,000 codes, which need no closer look.
        if not (differing := [column for column, own in ours if own not in theirs]):
            return []
        divided = {above for code in other.codes if code for above in ancestors(code, other.system)}

        def has(column: int) -> bool:
            code, label = self.codes[column], self.diseases[column].label
            sole = code is not None and len(self._by_code[code.casefold()]) == 1
            by_code = sole and self.are_codes and other.are_codes
            diagnosis = Diagnosis(None if by_code else label, code if sole else None)
            return (by_code and code in divided) or other.find(diagnosis) is not None

        return [self.names[column] for column in differing if not has(column)]

    def _match(self, label: str | None, code: str | None) -> int | None:
        key = label_key(label or "")
        named = self._by_label.get(key, [])
        if not code or key in self._mapped:
            code = self._label_codes.get(key, code)
        # Several codes may have one title, so a title counts only where a code is lacking. A
        # model trained on codes meets no titles: its notes' labels are codes, or a label map's.
        by_code = self.are_codes and not self._from_codes and code
        unambiguous = len(named) == 1 or (named and not self.are_codes)
        if unambiguous and not (by_code and self.codes[named[0]]):
            return named[0]
        # A label may itself be a code, and then it is the one that a label map has changed.
        for written in filter(None, (label, code)):
            columns = self._with_code(written)
            if len(columns) > 1:
                columns = [column for column in columns if column in named]
            if columns:
                return columns[0]
        return None

    def _with_code(self, written: str) -> list[int]:
        code = standard_code(written, self.system)
        above = ancestors(code, self.system)
        # A model that tells K02.1 from K02.2 is not right with K02 for a K02.3.
        if self.are_codes and len(above) <= self.depth:
            above = ()
        found = (self._by_code.get(each.casefold()) for each in (code, *above))
        return next(filter(None, found), [])

    @cached_property
    def depth(self) -> int:
        """How many levels below their category the deepest codes lie, of those it was taught."""
        taught = list(compress(self.codes, self.training_notes)) or self.codes
        return len(ancestors(max(filter(None, taught), key=len, default=""), self.system))

    def titles(self, names: Iterable[str]) -> dict[str, str]:
        """The title of each of these names that is a bare ICD-10 code, for pages to show."""
        codes = [name for name in names if self.system == ICD10 and is_code(name)]
        if not codes:
            return {}
        # Imported late, as most models have titles of their own.
        from ontology import cie10es
        from ontology.catalogue import cie10_catalogue

        listed = cie10_catalogue(codes).titles
        found = {c: listed[c][0] if c in listed else cie10es.title(c) for c in codes}
        return {code: title for code, title in found.items() if title}
