"""A catalogue: the codes that a model may suggest, each with its title and synonyms."""

import functools
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from ontology import cie10es
from ontology.codes import ICD10, ancestors, standard_code, system_of_code
from ontology.editions import CM, WHO, edition_of, exists
from ontology.synonyms import broader_codes, synonyms_of
from ontology.titles import listed_titles, subcode_title, title_of, who_titles, with_whole_titles

NOT_FINAL = "not_final"


@dataclass(frozen=True)
class Catalogue:
    """Codes of one system, with any procedures beside them.

    Attributes:
        system: the system of its diagnoses.
        titles: each standard code's title, and then its synonyms.
        edition: the release of CIE-10-ES, if the catalogue is one.
        flags: what the Ministry's tables mark each code with, such as `female` or `poa_exempt`.
    """

    system: str
    titles: Mapping[str, tuple[str, ...]]
    edition: str | None = None
    flags: Mapping[str, frozenset[str]] = field(default_factory=dict)

    def title(self, code: str) -> str | None:
        """The code's title, in any spelling of the code. None if nothing is known of it."""
        system = system_of_code(code, self.system)
        code = standard_code(code, system)
        if code in self.titles:
            return self.titles[code][0]
        return _missing_title(code, self.titles, system, self._icd10_edition) or None

    def is_final(self, code: str) -> bool:
        """Whether the catalogue has the code, and none below it."""
        is_marked = NOT_FINAL in self.flags.get(code, ())
        return code in self.titles and not is_marked and code not in self._parents

    @functools.cached_property
    def _parents(self) -> frozenset[str]:
        if self.edition:
            # Standard spellings nest, and cutting them is many times quicker than parsing them.
            cut = {code[:-1].rstrip("X.") for code in self.titles if "." in code}
            return frozenset(cut)
        return frozenset(up for code in self.titles for up in ancestors(code, self.system))

    @functools.cached_property
    def _icd10_edition(self) -> str:
        return CM if self.edition else edition_of(self.titles) or WHO


def build_catalogue(
    rows: Iterable[tuple[str, str]], system: str, in_use: Collection[str] = ()
) -> Catalogue:
    """A catalogue of these codes and titles, with our synonyms.

    Args:
        rows: a code and a title each. A code's further rows are synonyms, and ranges are ignored.
        system: the system of the codes.
        in_use: the codes of the training notes. They tell which edition of ICD-10 is meant, and
            those that `rows` lacks are added if they or an ancestor have a name.
    """
    titles = with_whole_titles(listed_titles(rows, system), system)
    used = {standard_code(code, system) for code in in_use}
    edition = (edition_of(used) or edition_of(titles) or WHO) if system == ICD10 else WHO
    return Catalogue(system, with_synonyms(titles, system, edition, used))


def cie10_catalogue(in_use: Collection[str] = ()) -> Catalogue:
    """The commoner codes of ICD-10: WHO's, unless the codes `in_use` are ICD-10-CM's."""
    used = set(map(standard_code, in_use))
    edition = edition_of(used) or WHO
    codes = [code for code in who_titles() if edition == WHO or cie10es.exists(code)]
    # A hospital that writes R51 is on a release from before R51.9.
    deepest = _deepest(used, ICD10)
    named = (code for code in synonyms_of(ICD10, edition) if exists(code, edition))
    codes += (code for code in named if deepest.isdisjoint(ancestors(code)))
    titles = {code: [title] for code in codes if (title := title_of(code, edition))}
    return Catalogue(ICD10, with_synonyms(titles, ICD10, edition, used))


def cie10es_catalogue(in_use: Collection[str] = ()) -> Catalogue:
    """All the diagnoses of CIE-10-ES, under our own titles."""
    titles = {code: [cie10es.title(code)] for code in cie10es.codes()}
    used = set(map(standard_code, in_use))
    return Catalogue(ICD10, with_synonyms(titles, ICD10, CM, used), cie10es.EDITION)


def with_synonyms(
    titles: dict[str, list[str]], system: str, edition: str, used: set[str]
) -> dict[str, tuple[str, ...]]:
    """The titles in order of code, with our synonyms and the codes `used` that they lack."""
    missing = {code: _missing_title(code, titles, system, edition) for code in used - titles.keys()}
    titles |= {code: [title] for code, title in missing.items() if title}
    # Where the notes stop at a code, it stands for the codes below it too.
    deepest = _deepest(used, system)
    older = _older_codes(used) if (system, edition) == (ICD10, CM) else {}
    for code, ours in synonyms_of(system, edition).items():
        line = [each for each in (code, *ancestors(code, system)) if each in titles]
        also = [each for each in (f"{code}.9", older.get(code, "")) if each in titles]
        for each in {*line[:1], *deepest.intersection(line), *also}:
            titles[each].extend(ours)
    return {code: _distinct(titles[code]) for code in sorted(titles)}


def _older_codes(used: set[str]) -> dict[str, str]:
    """What the notes have in place of a subcategory that they never use: F32.9 for F32.A."""
    subcategories = {code[:5] for code in used}
    return {
        code: older
        for code, older in broader_codes().items()
        if older in used and code[:5] not in subcategories
    }


def _missing_title(
    code: str, titles: Mapping[str, Collection[str]], system: str, edition: str
) -> str:
    """The title of a code that a catalogue lacks. Only ICD-O's names are as exact as titles."""
    if system == ICD10:
        known = title_of(code, edition)
    else:
        known = next(iter(synonyms_of(system, edition).get(code, ())), "")
    above = next((titles[up] for up in ancestors(code, system) if up in titles), ())
    if known or not above:
        return known[:1].upper() + known[1:]
    return subcode_title(code, next(iter(above)))


def _deepest(codes: set[str], system: str) -> set[str]:
    return codes - {up for code in codes for up in ancestors(code, system)}


def _distinct(names: list[str]) -> tuple[str, ...]:
    if len(names) == 1:
        return (names[0],)
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(name.casefold(), name)
    return tuple(first.values())
