"""A code's true title in either edition of ICD-10: never a synonym's, nor an ancestor's."""

import csv
import functools
import io
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from importlib.resources import files

from ontology import cie10es
from ontology.codes import ICD9, ICD10, ICDO, ancestors, is_code, standard_code
from ontology.composing import spanish
from ontology.editions import CM, WHO, exists
from ontology.glossary import spanish_words
from ontology.resources import read_names
from ontology.text import fold

_RANGE = re.compile(r"\(?([A-Z]?\d[\d.AB]+)\s*[-–—]\s*([A-Z]?\d[\d.AB]+)\)?", re.IGNORECASE)
_CONTINUES_PARENT = re.compile(r"(con|sin|de|del|en|por|debid[oa]s?|with|without|of|due)\s", re.I)
_NAMES_A_TUMOUR = re.compile(r"tumor|neoplas|c[aá]ncer|om[ae]s?\b|leu[ck]|nev[ou]|situ", re.I)
_LONG_WORD = re.compile(r"[^\W\d_]{4,}")
_BRITISH = re.compile(r"[ao](?=e[mds])|(?<=io)u(?=r)")


def title_of(code: str, edition: str | None = None) -> str:
    """The title in this edition, by default WHO's, or else in the other. "" if neither has it."""
    first, second = (cie10es.title, _who_title) if edition == CM else (_who_title, cie10es.title)
    return first(code) or second(code)


def subcode_title(code: str, above: str) -> str:
    """For a nation's own subcategory, of which we know only the title of the code above it."""
    return f"{above} (subcódigo {code})"


def corrected_title(code: str, label: str, system: str, edition: str | None) -> str:
    """The true title in place of one that we gave a stored model. A hospital's own label stays.

    Models of formats 1 and 2 hold WHO's titles in either edition. Where WHO lacks the code, they
    hold an ancestor's title, a synonym, both, or the bare code.
    """
    if system != ICD10 or not _was_ours(code, label.removesuffix(f" ({code})")):
        return label
    above = next(filter(None, (title_of(up, edition) for up in ancestors(code))), "")
    return title_of(code, edition) or (subcode_title(code, above) if above else label)


def _was_ours(code: str, label: str) -> bool:
    published = _published()
    if label in (code, published.get(code)):
        return True
    heads = [published[up] for up in ancestors(code) if up in published]
    heads += _former_titles().get(code[:3], ())
    is_made = code not in published or not exists(code)
    return is_made and any(label == head or label.startswith(f"{head}: ") for head in heads)


@functools.cache
def _former_titles() -> dict[str, list[str]]:
    titles = defaultdict(list)
    for category, title in read_names("former_titles.txt"):
        titles[category].append(title)
    return titles


@functools.cache
def who_titles() -> Mapping[str, str]:
    """The Spanish titles of the `cie` package, with the accents that a fifth of them lack."""
    published = _published()
    words = {word.lower() for word in _LONG_WORD.findall(" ".join(published.values()))}
    known = spanish_words()
    usual = {fold(word): word for word in sorted(words | known) if not word.isascii()}
    del usual["esta"]  # Both "esta" and "está" are right.
    mended = {word: usual[word] for word in words - known if word in usual}
    mended |= {word.capitalize(): accented.capitalize() for word, accented in mended.items()}
    return {
        code: _LONG_WORD.sub(lambda word: mended.get(word[0], word[0]), title)
        for code, title in published.items()
    }


def _who_title(code: str) -> str:
    """WHO has added some 200 codes since its Spanish titles were published."""
    if code in who_titles() or not exists(code, WHO):
        return who_titles().get(code, "")
    import simple_icd_10

    if not simple_icd_10.is_valid_item(code):
        return ""
    english: str = simple_icd_10.get_description(code)
    title = spanish(_BRITISH.sub("", english)) or english
    return title[0].upper() + title[1:]


@functools.cache
def _published() -> dict[str, str]:
    """The package's own reader unpacks its table into site-packages, which may be read-only."""
    with (
        (files("cie") / "data" / "cie-10.zip").open("rb") as packed,
        zipfile.ZipFile(packed).open("cie-10.csv") as table,
    ):
        rows = csv.DictReader(io.TextIOWrapper(table, "utf-8", newline=""))
        titles = listed_titles(((row["code"], row["description"]) for row in rows), ICD10)
    return {code: names[0] for code, names in with_whole_titles(titles, ICD10).items()}


def listed_titles(rows: Iterable[tuple[str, str]], system: str) -> dict[str, list[str]]:
    """Each standard code's titles, from a table's rows. Ranges are left out."""
    titles = defaultdict(list)
    for code, title in rows:
        if not is_range(code):
            titles[standard_code(code, system)].append(_tidy(title))
    return dict(titles)


def with_whole_titles(titles: dict[str, list[str]], system: str) -> dict[str, list[str]]:
    """Join each title that only goes on from its parent's, such as "Con coma", to the parent's."""
    uses = Counter(names[0].casefold() for names in titles.values())
    for code in sorted(titles):
        title = titles[code][0]
        parent = next((titles[up][0] for up in ancestors(code, system) if up in titles), title)
        if parent != title and (uses[title.casefold()] > 1 or _is_fragment(code, title, parent)):
            titles[code][0] = f"{parent}: {title}"
    return titles


def is_range(code: str) -> bool:
    """Whether this is a chapter or a block, such as A00-B99, and so no code."""
    ends = _RANGE.fullmatch(code.strip())
    return ends is not None and any(
        is_code(ends[1], system) and is_code(ends[2], system) for system in (ICD10, ICD9, ICDO)
    )


def _tidy(title: str) -> str:
    """Without soft hyphens and the other invisible characters, which would split its words."""
    text = " ".join(title.split())
    return (text if text.isprintable() else "".join(filter(str.isprintable, text))).rstrip(": ")


def _is_fragment(code: str, title: str, parent: str) -> bool:
    by_site = "C00" <= code < "C81" or "D00" <= code < "D45"
    if by_site and _NAMES_A_TUMOUR.search(parent) and not _NAMES_A_TUMOUR.search(title):
        return True
    return _CONTINUES_PARENT.match(title) is not None
