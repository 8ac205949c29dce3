"""Codes as people write them: their system, their one spelling, and their place in its tree."""

import functools
import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

from ontology.editions import CM, exists
from ontology.grammar import (
    ICD9_CODE,
    ICD10_CODE,
    ICDO_CODE,
    ICPC2_CODE,
    PCS_CODE,
    SNOMED_CODE,
    dagger_of,
)
from ontology.resources import read_toml
from ontology.text import fold, name_key

logger = logging.getLogger(__name__)

AUTO = "auto"
ICD10, ICD9, ICPC2, ICDO, SNOMED, OTHER = "icd10", "icd9", "icpc2", "icdo", "snomed", "other"
PCS = "icd10pcs"
DIAGNOSIS, PROCEDURE, MORPHOLOGY = "diagnosis", "procedure", "morphology"

# Headers, HL7's table 0396, FHIR's URIs and OIDs, in lower case and without punctuation.
_SYSTEM_NAMES = {
    ICDO: re.compile(r"(icd|cie)o(\d|$)|morfologia|morphology|^2168401113883643\d?$"),
    PCS: re.compile(r"(icd|cie)10(es)?(pcs|proc)|^i10p$|^pcs$|cmsgov.*icd10$|^216840111388364$"),
    ICD10: re.compile(r"(icd|cie|cid)10|^i10(c|cm|es)?$|^21684011138836(3|90)$"),
    ICD9: re.compile(r"(icd|cie)9|^i9(c|cdx)?$|^21684011138836(2|42|103)$"),
    "icd11": re.compile(r"(icd|cie)11$|icdrelease11|^i11$"),
    ICPC2: re.compile(r"icpc|ciap|^ic2$|^21684011138836139$"),
    SNOMED: re.compile(r"snomed|^sct(id|2)?$|^snm3?$|^2168401113883696$"),
}
# Cancers, in situ ones included. CIAP-2 has no range for them.
_CANCERS = {
    ICD10: re.compile(r"C|D0"),
    ICD9: re.compile(r"1[4-9]|20[0-8]|209\.[0-37]|23[0-4]"),
    ICDO: re.compile(r"\d{4}/[2369]"),
    ICPC2: re.compile(r"A79|B7[2-4]|D7[4-7]|L71|N74|R8[45]|S77|T71|U7[5-7]|W72|X7[5-7]|Y7[78]"),
}
_PCS_CATEGORY, _PCS_LENGTH = 4, 7


def standard_code(written: str, system: str = ICD10) -> str:
    """The one spelling of a code, never cut to an ancestor: `k021` is `K02.1`, `B86X` is `B86`.

    What has not the shape of the system's codes stays as it is written, but for its spacing.
    """
    return _standard(written, _system_for(written, system)) or " ".join(written.split())


def is_code(written: str, system: str = ICD10) -> bool:
    """Whether the text has the shape of one code of the system. A dagger pair is one code."""
    return _standard(written, system) is not None


def system_by_shape(written: str) -> str | None:
    """The system of a code typed among others, or None for what is no code: `ZZZ`, `0`, `KO2`.

    What could be a diagnosis is one: `B020` is B02.0, and `0016` is ICD-9's 001.6.
    """
    if "/" in written and is_code(written, ICDO):
        return ICDO
    return next((system for system in (ICD10, ICD9, ICDO, PCS) if is_code(written, system)), None)


def kind_of(code: str) -> str:
    """Whether a code in its standard spelling is a diagnosis, a procedure or a morphology.

    The dot tells them apart: `B02.0` is zoster, and `B020` a scan of the brain.
    """
    if PCS_CODE.fullmatch(code) and is_code(code, PCS) and not SNOMED_CODE.fullmatch(code):
        return PROCEDURE
    return MORPHOLOGY if code[4:5] in ("/", "") and ICDO_CODE.fullmatch(code) else DIAGNOSIS


def system_of_code(code: str, diagnoses: str = ICD10) -> str:
    """The system of a code in its standard spelling, given the system of the diagnoses."""
    return {PROCEDURE: PCS, MORPHOLOGY: ICDO}.get(kind_of(code), diagnoses)


def is_cancer(code: str, system: str = ICD10) -> bool:
    """Whether the code is of a malignant or in situ tumour. CIAP-2's D01 is not, ICD-10's is."""
    cancers = _CANCERS.get(system)
    return bool(cancers and cancers.match(_standard(code, system) or ""))


def ancestors(code: str, system: str = ICD10) -> tuple[str, ...]:
    """The codes above this one, the nearest first, up to its category.

    A procedure's category is its first four characters: what was done, and to which body part.
    """
    system = _system_for(code, system)
    code = _standard(code, system) or ""
    if system == PCS:
        above = [code[:size] for size in reversed(range(_PCS_CATEGORY, len(code)))]
    elif system == ICDO:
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
    if not code or not is_code(code, system := _system_for(code, system)):
        return None
    head = (category(code, system) or "").replace("QA0", "Q00")
    if system in (ICPC2, PCS):
        return head[: 1 if system == ICPC2 else 2]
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
        `icd10`, `icd10pcs`, `icd9`, `icpc2`, `icdo`, `snomed`, or the name of an opaque system.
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
    # X05.XXXA without its dot has a procedure's shape, and B2111ZZ a diagnosis's.
    is_ambiguous = len(text) == _PCS_LENGTH and PCS_CODE.fullmatch(text)
    if is_ambiguous and system == (PCS if exists(text, CM) else ICD10):
        return None
    if system == PCS:
        return text if PCS_CODE.fullmatch(text) else None
    if system == ICD10 and (match := ICD10_CODE.fullmatch(dagger_of(text))):
        return _dotted(match["category"].replace(" ", ""), match["detail"] or "")
    if system == ICD9 and (match := ICD9_CODE.fullmatch(text.rstrip("."))):
        return _dotted(match["category"].zfill(3), match["detail"])
    if system == ICDO and (match := ICDO_CODE.fullmatch(text)):
        return "/".join(filter(None, match.groups()))
    if system == ICPC2 and re.fullmatch(r"[A-Z][ .-]?\d\d", text):
        return text[0] + text[-2:]
    return text if system == SNOMED and SNOMED_CODE.fullmatch(text) else None


def _system_for(written: str, system: str) -> str:
    """ICD-10's procedures come among its diagnoses, and keep their own spelling and tree."""
    is_mixed = system == ICD10 and "." not in written
    return PCS if is_mixed and system_by_shape(written) == PCS else system


def _dotted(head: str, detail: str) -> str:
    # A final X fills a column of fixed width; it is no subcategory.
    return f"{head}.{detail.rstrip('X')}".rstrip(".")


def _system_by_shape(codes: set[str]) -> tuple[str, str | None]:
    """The system that most of the codes fit, and what makes that doubtful."""
    if not codes:
        return ICD10, None
    if all(ICPC2_CODE.fullmatch(code.upper()) for code in codes):
        system = ICD10 if all(map(is_exact, codes)) else ICPC2
        return system, f"The codes could be ICD-10 categories or CIAP-2, and are read as {system}."
    fits = {s: sum(is_code(code, s) for code in codes) for s in (ICD10, ICDO, ICD9, SNOMED, PCS)}
    # Bare numbers could be anything, a hospital's own list included.
    if not any("/" in code for code in codes):
        fits[ICDO] = 0
    if all(code.isdigit() for code in codes if is_code(code, ICD9)):
        fits[ICD9] = 0
    if all(code.isdigit() for code in codes if is_code(code, PCS)):
        fits[PCS] = 0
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
