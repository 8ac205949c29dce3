"""The names of a model's codes, arranged so that a look-up costs the same however many they are."""

import json
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from cascade.analysis.tokens import tokenize
from cascade.coding.lexicon import SIDES, broader_terms, listed, same_terms, table, terms_listed
from cascade.coding.terms import AND, LINK, NoteTerms, name_terms, read_terms
from cascade.coding.typos import Speller
from cascade.errors import CascadeError
from ontology.editions import CM, exists
from ontology.resources import expand
from ontology.text import unaccented

FORMAT = 1
# The key, in a node of the trie, of the names that end there.
NAMES = ""

_MOST_TERMS = 7
# What a title says and no note does.
_ASIDE = re.compile(
    r"\([^()]*\)|\[[^][]*\]|,? *\b(?:(?:de |en )?(?:sitio|parte|tipo|lado|causa|organismo|"
    r"microorganismo|agente|forma|localizaci[oó]n) )?(?:no especificad[oa]s?|sin especificar|"
    r"sin otra especificaci[oó]n|no clasificad[oa]s? (?:en otra parte|bajo otro concepto)|"
    r"SAI|NCOC|NEOM)\b",
    re.IGNORECASE,
)
_RESIDUAL = re.compile(r"otr[oa]s?\b|other\b", re.IGNORECASE)
_GRADED = re.compile(r"\d{4}/\d\d")
_CODE = re.compile(r"[A-Z]\d[\dA-Z](?:\.[\dA-Z]{1,4})?")


class Name(NamedTuple):
    """`crosses` is the strongest joint within it, and `spellings` its words as they were given."""

    number: int
    code: str
    crosses: int
    spellings: list[str]


class Opening(NamedTuple):
    """The names with one first term, unpacked when a note first has it. `followers` may be next."""

    trie: dict[str, Any]
    is_own: bool
    followers: set[str]


class NameIndex:
    """Names by their first term, then by their other terms in any order.

    Attributes:
        codes: Each name's code, by its number. It is "" for a phrase that names nothing.
        clinical: Whether the diagnoses are ICD-10-CM's, which can be specified.
    """

    def __init__(self, codes: list[str], heads: dict[str, str], words: str, clinical: bool) -> None:
        self.codes, self.clinical = codes, clinical
        self.heads, self._words = heads, words
        self._openings: dict[str, list[Opening]] = {}

    @classmethod
    def build(cls, names: Mapping[str, Sequence[str]]) -> "NameIndex":
        """An index of each code's title and synonyms, in any system or mix of systems."""
        clinical = _is_clinical(names)
        found: dict[tuple[str, ...], dict[str, Name]] = defaultdict(dict)
        codes: list[str] = []
        for code, text in _sayable({**names, "": list(expand(table()["not_names"]))}, clinical):
            read = terms_of(text)
            terms = name_terms(read.terms)
            if _opens_with_verb(text):
                continue
            if not 0 < len(terms) <= _MOST_TERMS or (len(terms) == 1 and _is_empty(terms[0], code)):
                continue
            named = found[terms[0], *sorted(set(terms[1:]) - {terms[0]})]
            crosses = max((j for j in read.joints[1:] if j in (LINK, AND)), default=0)
            if code not in named:
                named[code] = Name(len(codes), code, crosses, [])
                codes.append(code)
            named[code] = named[code]._replace(crosses=max(crosses, named[code].crosses))
            named[code].spellings.append(unaccented(text))
        words = " ".join(sorted({term for terms in found for term in terms}))
        return cls(codes, _by_head(found), words, clinical)

    def save(self, path: Path) -> None:
        stored = {"codes": self.codes, "heads": self.heads, "words": self._words}
        text = json.dumps({"format": FORMAT, "clinical": self.clinical} | stored)
        Path(path).write_text(text, encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "NameIndex":
        try:
            stored = json.loads(Path(path).read_text(encoding="utf-8"))
            if stored.pop("format") == FORMAT:
                return cls(**stored)
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            pass
        raise CascadeError(
            f"{path} is missing, damaged or from a later release. Copy the model again, or upgrade."
        )

    def __len__(self) -> int:
        return len(self.codes)

    def openings(self, term: str) -> list[Opening]:
        """The names that begin with this term, then those that begin with a broader one."""
        if term not in self._openings:
            heads = filter(self.heads.__contains__, (term, *broader_terms("broader").get(term, ())))
            self._openings[term] = [self._unpacked(head, head == term) for head in heads]
        return self._openings[term]

    def _unpacked(self, head: str, is_own: bool) -> Opening:
        if not is_own:
            return self.openings(head)[0]._replace(is_own=False)
        root: dict[str, Any] = {}
        for line in self.heads[head].split("\n"):
            terms, number, crosses, *spellings = line.split("\t")
            node = root
            for term in terms.split():
                node = node.setdefault(term, {})
            name = Name(int(number), self.codes[int(number)], int(crosses), spellings)
            node.setdefault(NAMES, []).append(name)
        broader = broader_terms("broader").items()
        return Opening(root, True, {*root, *(t for t, above in broader if root.keys() & above)})

    @cached_property
    def speller(self) -> Speller:
        listed_terms = terms_listed("qualifiers", "no_slips")
        return Speller(sorted({*self._words.split(), *same_terms(), *listed_terms}))


def terms_of(name: str) -> NoteTerms:
    return read_terms(name, tokenize(name), lambda _: False)


def _is_clinical(codes: Iterable[str]) -> bool:
    """Whether more diagnoses have ICD-10-CM's extra characters than are unknown to it."""
    diagnoses = [code for code in codes if "." in code and _CODE.fullmatch(code)]
    unknown = sum(not exists(code, CM) for code in diagnoses)
    return sum(len(code) > len("A00.0") for code in diagnoses) > 2 * unknown


def _sayable(names: Mapping[str, Iterable[str]], clinical: bool) -> Iterator[tuple[str, str]]:
    """The names that a note could say. A side, an encounter or a grade is reached by specifying."""
    for code, own in names.items():
        for place, name in enumerate(() if _is_graded(code, names) else own):
            is_title = place == 0 and _CODE.fullmatch(code)
            if is_title and (_RESIDUAL.match(name) or code in listed("untitled")):
                continue
            if is_title and clinical and _is_detail(code, name):
                continue
            yield code, " ".join((_ASIDE.sub(" ", name) if place == 0 else name).split())


def _opens_with_verb(name: str) -> bool:
    """Without the verb, which is no term, "consulta de diabetes" would be the disease."""
    return name.partition(" ")[0].lower() in listed("breaks")


def _is_empty(term: str, code: str) -> bool:
    """Whether one word says too little to name a code, as the title "Enfermedad" does."""
    return len(term) < 2 or bool(_CODE.fullmatch(code) and term in terms_listed("no_names"))


def _is_graded(code: str, names: Container[str]) -> bool:
    """As a name, "grado IV" would match "estadio IV"."""
    return bool(_GRADED.fullmatch(code)) and code[:-1] in names


def _is_detail(code: str, title: str) -> bool:
    return len(code) == 8 or (len(code) > 5 and not SIDES.isdisjoint(terms_of(title).terms))


def _by_head(found: Mapping[tuple[str, ...], Mapping[str, Name]]) -> dict[str, str]:
    """A line for each name. Spellings are kept where they may tell two things apart."""
    lines = defaultdict(list)
    for (head, *terms), named in found.items():
        for name in named.values():
            spellings = dict.fromkeys(name.spellings) if len(named) > 1 or not terms else ()
            fields = (" ".join(terms), str(name.number), str(name.crosses), *spellings)
            lines[head].append("\t".join(fields))
    return {head: "\n".join(own) for head, own in lines.items()}
