"""Codes as people write them: their system, their one spelling, and their place in its tree."""

import functools
import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

from ontology.editions import exists
from ontology.resources import read_toml
from ontology.text import fold, name_key

logger = logging.getLogger(__name__)

AUTO = "auto"
ICD10, ICD9, ICPC2, ICDO, SNOMED, OTHER = "icd10", "icd9", "icpc2", "icdo", "snomed", "other"

# Headers, HL7's table 0396, FHIR's URIs and OIDs, in lower case and without punctuation.
_SYSTEM_NAMES = {
    ICDO: re.compile(r"(icd|cie)o(\d|$)|morfologia|morphology|^2168401113883643\d?$"),
    ICD10: re.compile(r"(icd|cie|cid)10(?!pcs)|^i10(c|cm|es)?$|^21684011138836(3|90)$"),
    ICD9: re.compile(r"(icd|cie)9|^i9(c|cdx)?$|^21684011138836(2|42|103)$"),
    "icd11": re.compile(r"(icd|cie)11$|icdrelease11|^i11$"),
    ICPC2: re.compile(r"icpc|ciap|^ic2$|^21684011138836139$"),
    SNOMED: re.compile(r"snomed|^sct(id|2)?$|^snm3?$|^2168401113883696$"),
}
_ICD10 = re.compile(
    r"""
    (?:(?:CIE|ICD)[- ]?10(?:[- ]?(?:CM|ES|MC))?\s*:?\s*)?
    [†‡+*]?\s*
    (?P<category>[A-Z]\ ?[0-9][0-9AB]|QA0)
    (?:\s*\.\s*|,(?=[0-9X])|[\ -](?=[0-9X](?![0-9])))?    # "L40-45" and "L40 L45" are not one code
    (?P<detail>[0-9A-Z]{1,4})?
    [.-]*\s*[†‡+*!]?
    """,
    re.VERBOSE,
)
# A dagger code, which is the underlying disease, and its asterisk code, in either order.
_PAIRS = (
    re.compile(r"(?P<dagger>.+?)\s*[†‡+][\s,;/]*\(?(?P<asterisk>\*?[A-Z][^()†‡+]+)\)?"),
    re.compile(r"(?P<dagger>[^*]+?)[\s/(]+(?P<asterisk>[A-Z][^()*]+\*|\*[A-Z][^()*]+)\)?"),
    re.compile(r"(?P<asterisk>[^*]+\*)[\s,;/]*\(?(?P<dagger>[A-Z][^()]+[†‡+])\)?"),
)
# A spreadsheet takes 053.9 for a number, and drops its zero.
_ICD9 = re.compile(r"(?P<category>E\d{3}|V\d\d|\d{3}|\d\d?(?=[.,]\d))[.,]?(?P<detail>\d{0,2})X*")
_ICDO = re.compile(r"(?:M[- ]?)?(?P<cells>[89]\d{3})\s*(?:/?\s*(?P<kind>\d\d?(?:/H)?))?")
# Rubrics 30 to 69 are procedures, and no diagnosis.
_ICPC2 = re.compile(r"[ABDFHKLNPRSTUWXYZ](?:0[1-9]|[12789]\d)")
_SNOMED = re.compile(r"[1-9]\d{2,14}[01]0\d")


def standard_code(written: str, system: str = ICD10) -> str:
    """The one spelling of a code, never cut to an ancestor: `k021` is `K02.1`, `B86X` is `B86`.

    What has not the shape of the system's codes stays as it is written, but for its spacing.
    """
    return _standard(written, system) or " ".join(written.split())


def is_code(written: str, system: str = ICD10) -> bool:
    """Whether the text has the shape of one code of the system. A dagger pair is one code."""
    return _standard(written, system) is not None


def ancestors(code: str, system: str = ICD10) -> tuple[str, ...]:
    """The codes above this one, the nearest first, up to its category."""
    code = _standard(code, system) or ""
    if system == ICDO:
        above = [code.removesuffix("/H"), code[:6], code[:4]]
    elif system in (ICD10, ICD9):
        head, _, detail = code.partition(".")
        above = [_dotted(head, detail[:size]) for size in reversed(range(len(detail)))]
    else:
        above = []
    return tuple(each for each in dict.fromkeys(above) if each != code)


def category(code: str | None, system: str = ICD10) -> str | None:
    """The highest code above this one, or else the code itself."""
    if not code:
        return None
    above = ancestors(code, system)
    return above[-1] if above else standard_code(code, system)


def chapter(code: str | None, system: str = ICD10) -> str | None:
    """The range of the code's chapter, such as `K00-K95`, or None if the system has no chapters."""
    if not code or not is_code(code, system):
        return None
    head = (category(code, system) or "").replace("QA0", "Q00")
    if system == ICPC2:
        return head[0]
    spans = _chapters().get(system, ())
    return next((f"{first}-{last}" for first, last in spans if first <= head <= last), None)


def system_named(name: str) -> str | None:
    """The system that a header, a setting, HL7 or FHIR names: `CIAP-2` is `icpc2`."""
    key = re.sub(r"[^a-z0-9]", "", fold(name).removeprefix("urn:oid:"))
    return next((system for system, names in _SYSTEM_NAMES.items() if names.search(key)), None)


def settle_system(
    codes: Iterable[str | None],
    setting: str = AUTO,
    declared: Iterable[str | None] = (),
    *,
    quiet: bool = False,
) -> str:
    """The code system of a corpus, with a warning where that is doubtful.

    Args:
        codes: its codes, as written.
        setting: the user's `code_system`, which decides unless it is `auto`.
        declared: the system that the source names for each note, which decides next.
        quiet: whether to leave the warning out.

    Returns:
        `icd10`, `icd9`, `icpc2`, `icdo`, `snomed`, or another name for a system that is opaque.
    """
    named = Counter(system_named(name) or name for name in declared if name)
    if setting != AUTO:
        system = system_named(setting) or setting
    elif named:
        system = min(named, key=lambda name: (-named[name], name))
    else:
        system, doubt = _system_by_shape({code.strip() for code in codes if code and code.strip()})
        if doubt and not quiet:
            logger.warning("%s Set code_system to icd10, icd9, icpc2, icdo or other.", doubt)
    if (others := named.total() - named[system]) and not quiet:
        logger.warning(
            "The codes are read as %s, but the source names another system for %d of the notes. "
            "Check code_system, or keep to the notes of one system.",
            system,
            others,
        )
    return system


def parse_code(written: str) -> str | None:
    """The nearest real ICD-10 code, such as `L40.0`, or None if there is none.

    A subcategory that neither edition has falls back to an ancestor, since nations add their own.
    """
    code = _standard(written, ICD10)
    if not code or exists(code):
        return code
    return next(filter(exists, ancestors(code)), None)


def is_exact(written: str) -> bool:
    """Whether this is a real ICD-10 code to its last digit."""
    code = _standard(written, ICD10)
    return code is not None and exists(code)


def common_code(codes: Iterable[str | None]) -> str | None:
    """The one code, or else the one category, that all of these share."""
    distinct = set(codes)
    if len(distinct) > 1:
        distinct = {category(code) for code in distinct}
    return distinct.pop() if len(distinct) == 1 else None


def code_of_english_title(name: str) -> str | None:
    """The code whose title in WHO's English edition is this name."""
    return common_code(_english_titles().get(name_key(name), ()))


@functools.lru_cache(maxsize=1 << 16)
def _standard(written: str, system: str) -> str | None:
    text = unicodedata.normalize("NFKC", written).upper().strip()
    if text[:1] + text[-1:] in ("()", "[]"):
        text = text[1:-1].strip()
    if system == ICD10 and (match := _ICD10.fullmatch(text) or _dagger_of_pair(text)):
        return _dotted(match["category"].replace(" ", ""), match["detail"] or "")
    if system == ICD9 and (match := _ICD9.fullmatch(text.rstrip("."))):
        return _dotted(match["category"].zfill(3), match["detail"])
    if system == ICDO and (match := _ICDO.fullmatch(text)):
        return "/".join(filter(None, match.groups()))
    if system == ICPC2 and re.fullmatch(r"[A-Z][ .-]?\d\d", text):
        return text[0] + text[-2:]
    return text if system == SNOMED and _SNOMED.fullmatch(text) else None


def _dagger_of_pair(text: str) -> re.Match[str] | None:
    pairs = filter(None, (pattern.fullmatch(text) for pattern in _PAIRS))
    return next((_ICD10.fullmatch(p["dagger"]) for p in pairs if is_code(p["asterisk"])), None)


def _dotted(head: str, detail: str) -> str:
    # A final X fills a column of fixed width; it is no subcategory.
    return f"{head}.{detail.rstrip('X')}".rstrip(".")


def _system_by_shape(codes: set[str]) -> tuple[str, str | None]:
    """The system that most of the codes fit, and what makes that doubtful."""
    if not codes:
        return ICD10, None
    if all(_ICPC2.fullmatch(code.upper()) for code in codes):
        system = ICD10 if all(map(is_exact, codes)) else ICPC2
        return system, f"The codes could be ICD-10 categories or CIAP-2, and are read as {system}."
    fits = {s: sum(is_code(code, s) for code in codes) for s in (ICD10, ICDO, ICD9, SNOMED)}
    # Bare numbers could be anything, a hospital's own list included.
    if not any("/" in code for code in codes):
        fits[ICDO] = 0
    if all(code.isdigit() for code in codes if is_code(code, ICD9)):
        fits[ICD9] = 0
    system = max(fits, key=lambda name: fits[name])
    if 2 * fits[system] < len(codes):
        return OTHER, "The codes are of no known system, so they give no relations or titles."
    if misfits := len(codes) - fits[system]:
        return system, f"The codes are read as {system}, but {misfits} of {len(codes)} don't fit."
    if system == ICD10 and fits[ICD9] == len(codes) and any(c[0] in "Vv" for c in codes):
        return system, "The codes could be ICD-10 or ICD-9's V and E codes, and are read as icd10."
    return system, None


@functools.cache
def _chapters() -> dict[str, list[list[str]]]:
    tables = read_toml("chapters.toml").items()
    return {system: [span.split("-") for span in spans.split()] for system, spans in tables}


@functools.cache
def _english_titles() -> dict[str, list[str]]:
    import simple_icd_10 as icd

    # In some chapters a subcategory's title means nothing without its category's: "Lip".
    titles = defaultdict(list)
    for code in icd.get_all_codes():
        title = icd.get_description(code)
        if icd.is_category(code) or (icd.is_subcategory(code) and code[0] not in "CDVWXYZ"):
            titles[name_key(re.sub(r"\[.*?\]", "", title))].append(code)
    return titles
