"""A catalogue: the codes that a model may suggest, each with its title and synonyms."""

import csv
import functools
import io
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib.resources import files

from ontology import cie10es
from ontology.codes import ICD9, ICD10, ICDO, ancestors, is_code, standard_code
from ontology.editions import CM, WHO, edition_of, exists
from ontology.synonyms import synonyms_of

_RANGE = re.compile(r"\(?([A-Z]?\d[\d.AB]+)\s*[-–—]\s*([A-Z]?\d[\d.AB]+)\)?", re.IGNORECASE)
_CONTINUES_PARENT = re.compile(r"(con|sin|de|del|en|por|debid[oa]s?|with|without|of|due)\s", re.I)
_NAMES_A_TUMOUR = re.compile(r"tumor|neoplas|c[aá]ncer|om[ae]s?\b|leu[ck]|nev[ou]|situ", re.I)


@dataclass(frozen=True)
class Catalogue:
    """Codes of one system. `titles` gives each standard code its title, then its synonyms."""

    system: str
    titles: Mapping[str, tuple[str, ...]]
    edition: str | None = None
    flags: Mapping[str, frozenset[str]] = field(default_factory=dict)

    def is_final(self, code: str) -> bool:
        """Whether the catalogue has the code, and none below it."""
        return code in self.titles and code not in self._parents

    @functools.cached_property
    def _parents(self) -> frozenset[str]:
        return frozenset(up for code in self.titles for up in ancestors(code, self.system))

    def title(self, code: str) -> str | None:
        """The code's title, or else that of its nearest ancestor."""
        code = standard_code(code, self.system)
        line = (code, *ancestors(code, self.system))
        return next((self.titles[each][0] for each in line if each in self.titles), None)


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
    titles = _listed(rows, system)
    used = {standard_code(code, system) for code in in_use}
    edition = (edition_of(used) or edition_of(titles) or WHO) if system == ICD10 else WHO
    return _with_synonyms(titles, system, edition, used)


def cie10_catalogue(in_use: Collection[str] = ()) -> Catalogue:
    """ICD-10 in Spanish. It is WHO's edition, unless the codes `in_use` are ICD-10-CM's."""
    used = {standard_code(code) for code in in_use}
    edition = edition_of(used) or WHO
    titles = _listed(_cie_rows(), ICD10)
    if edition == CM:
        titles = {code: names for code, names in titles.items() if exists(code, CM) or code in used}
    # A hospital that writes R51 is on a release from before R51.9.
    deepest = _deepest(used, ICD10)
    titles |= {
        code: [_made_title(code, names[0], titles, ICD10)]
        for code, names in synonyms_of(ICD10, edition).items()
        if code not in titles and exists(code, edition) and deepest.isdisjoint(ancestors(code))
    }
    return _with_synonyms(titles, ICD10, edition, used)


def cie10es_catalogue(in_use: Collection[str] = ()) -> Catalogue:
    """All the diagnoses of CIE-10-ES, under our own titles."""
    titles = {code: [cie10es.title(code)] for code in cie10es.codes()}
    used = {standard_code(code) for code in in_use}
    return replace(_with_synonyms(titles, ICD10, CM, used), edition=cie10es.EDITION)


def is_range(code: str) -> bool:
    """Whether this is a chapter or a block, such as A00-B99, and so no code."""
    ends = _RANGE.fullmatch(code.strip())
    return ends is not None and any(
        is_code(ends[1], system) and is_code(ends[2], system) for system in (ICD10, ICD9, ICDO)
    )


def _cie_rows() -> list[tuple[str, str]]:
    """The package's own reader unpacks its table into site-packages, which may be read-only."""
    with (
        (files("cie") / "data" / "cie-10.zip").open("rb") as packed,
        zipfile.ZipFile(packed).open("cie-10.csv") as table,
    ):
        rows = csv.DictReader(io.TextIOWrapper(table, "utf-8", newline=""))
        return [(row["code"], row["description"]) for row in rows]


def _listed(rows: Iterable[tuple[str, str]], system: str) -> dict[str, list[str]]:
    titles = defaultdict(list)
    for code, title in rows:
        if not is_range(code):
            titles[standard_code(code, system)].append(_tidy(title))
    uses = Counter(names[0].casefold() for names in titles.values())
    for code in sorted(titles):
        title = titles[code][0]
        parent = next((titles[up][0] for up in ancestors(code, system) if up in titles), title)
        if parent != title and (uses[title.casefold()] > 1 or _is_fragment(code, title, parent)):
            titles[code][0] = f"{parent}: {title}"
    return dict(titles)


def _tidy(title: str) -> str:
    """Without soft hyphens and the other invisible characters, which would split its words."""
    text = " ".join(title.split())
    return (text if text.isprintable() else "".join(filter(str.isprintable, text))).rstrip(": ")


def _is_fragment(code: str, title: str, parent: str) -> bool:
    """Whether a title goes on from its parent's, as "Con coma" or a tumour's "Labio" do."""
    by_site = "C00" <= code < "C81" or "D00" <= code < "D45"
    if by_site and _NAMES_A_TUMOUR.search(parent) and not _NAMES_A_TUMOUR.search(title):
        return True
    return _CONTINUES_PARENT.match(title) is not None


def _with_synonyms(
    titles: dict[str, list[str]], system: str, edition: str, used: set[str]
) -> Catalogue:
    synonyms = synonyms_of(system, edition)
    names = {code: synonyms.get(code, [""])[0] for code in used - titles.keys()}
    made = {code: _made_title(code, name, titles, system) for code, name in names.items()}
    titles |= {code: [title] for code, title in made.items() if title}
    # Where the notes stop at a code, it stands for the codes below it too.
    deepest = _deepest(used, system)
    for code, ours in synonyms.items():
        line = [each for each in (code, *ancestors(code, system)) if each in titles]
        unspecified = [f"{code}.9"] if f"{code}.9" in titles else []
        for each in {*line[:1], *deepest.intersection(line), *unspecified}:
            titles[each].extend(ours)
    return Catalogue(system, {code: _distinct(titles[code]) for code in sorted(titles)})


def _deepest(codes: set[str], system: str) -> set[str]:
    return codes - {up for code in codes for up in ancestors(code, system)}


def _distinct(names: list[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(name.casefold(), name)
    return tuple(first.values())


def _made_title(code: str, name: str, titles: Mapping[str, list[str]], system: str) -> str:
    """Our name may be only the commonest thing that a code holds, so its ancestor's title leads."""
    above = next((titles[up][0] for up in ancestors(code, system) if up in titles), "")
    if above.casefold() == name.casefold():
        return above
    return ": ".join(filter(None, (above, name))) if above else name[:1].upper() + name[1:]
