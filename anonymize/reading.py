"""A note as a reader sees it, whatever a PDF or a wrong encoding did to its characters."""

import re
import unicodedata
from collections.abc import Iterator

from anonymize.alignment import Edit, Rewritten
from anonymize.spans import KIND_MASKS, MASK
from anonymize.vocabulary import Vocabulary

# Accents stored apart from their letter, and characters that can't be seen.
_UNSEEN = "\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff"
_LIGATURES = "\u0132\u0133\ufb00-\ufb06"
_LOOK_ALIKES = {
    **dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f", " "),
    **dict.fromkeys("\u00ac\u2010\u2011\u2012\u2013\u2212", "-"),
    **dict.fromkeys("\u2019\u00b4`", "'"),
    **dict.fromkeys("\r\u2028\u2029\x0b\x0c\x85", "\n"),
    # Arabic-Indic, Persian and full-width digits.
    **{chr(zero + digit): str(digit) for zero in (0x660, 0x6F0, 0xFF10) for digit in range(10)},
}
_ODD = f"[{_UNSEEN}{_LIGATURES}{''.join(_LOOK_ALIKES)}]"
_ODD_RUN = re.compile(f"{_ODD}(?:(?<=[{_UNSEEN}])[{_UNSEEN}]*)?")
_HAS_UNSEEN = re.compile(f"[{_UNSEEN}]")
_DECOMPOSED = re.compile(".[\u0300-\u036f]{1,3}")
# What UTF-8's two bytes of a Latin letter, or three of a sign, look like in cp1252 or Latin-1.
_SECOND_BYTE = "\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ"
_MOJIBAKE = re.compile(f"(?:[ÂÃÄÅÈ][{_SECOND_BYTE}]|[âï][{_SECOND_BYTE}]{{2}}|Ã[?\ufffd]){{1,40}}")
# cp1252 lacks the second bytes of Á and Í, so readers often put a sign of their own there.
_LOST_BYTE = re.compile("Ã[?\ufffd]")
# A letter that its encoding could not hold: "Mu?oz". Only inside a word is "?" no question.
_LOST_LETTER = re.compile(r"[\ufffd?](?:(?<=\ufffd)|(?<=[^\W\d_].)(?=[^\W\d_]))")
_LETTERS = re.compile(r"[^\W\d_]{0,30}")
# An accent that a PDF drew before or after its letter, and the letters that it can be on.
_LOOSE_ACCENTS = {"´": ("\u0301", "aeiouı"), "˜": ("\u0303", "n"), "¨": ("\u0308", "u")}
_LOOSE_ACCENT = re.compile("[´˜¨]")
# Here it is an apostrophe: d´abril, L´Anna, O´Neill.
_ELISION = re.compile(r"\b(?:[dl]´[^\Wı]|[DLO]´[A-Z][a-z]|O´[A-Z])")
_STRESSED_I = re.compile("i´a(?!n)", re.IGNORECASE)
_MIDDLE_DOT = re.compile("·(?<=[lL]·)(?=[lL])")
_LOWER_CASE_WORD = re.compile(r" [a-z]{2}")
# Not before "i" and a word, which joins two surnames, nor before an age.
_CATALAN_GRADE = re.compile(
    r"grau(?= (?:(?:II+|IV|lleu|moderat|greu)\b|[I1-5] ?(?:[.,;)](?!\d)|$|dret|esquerr)))",
    re.MULTILINE,
)
_CAPITALISED_LINK = re.compile(r" (?<=[\w\]] )(?:Con|Por|Que|Se|En|Sin|Para|Una?) ")
_KIND_MASK = re.compile("|".join(map(re.escape, KIND_MASKS.values())))


def mended(source: str) -> Rewritten:
    """The text with the accented letters that a wrong encoding or a PDF took apart."""
    reading = Rewritten(source)
    if source.isascii():
        return reading
    if not unicodedata.is_normalized("NFC", source):
        reading.apply(_composed(source))
    if any(lead in reading.text for lead in "ÂÃÄÅÈâï"):
        reading.apply(_decoded(reading.text))
    if any(accent in source for accent in "´˜¨"):
        reading.apply(_attached(reading.text))
    return reading


def as_read(source: str) -> Rewritten:
    """A character for each letter, plain spaces and hyphens, and one mask for every kind."""
    reading = mended(source)
    if _ODD_RUN.search(reading.text):
        reading.apply(_plain_characters(reading.text))
    if "·" in source:  # Catalan's "penicil·lina" is one word
        reading.apply((*dot.span(), "") for dot in _MIDDLE_DOT.finditer(reading.text))
    if "[" in source:
        reading.apply((*mask.span(), MASK) for mask in _KIND_MASK.finditer(reading.text))
    return reading


def lost_letters(text: str, vocabulary: Vocabulary) -> Iterator[Edit]:
    """The accented letters that make known words of those with a sign in their place."""
    for lost in _LOST_LETTER.finditer(text):
        start, end = lost.span()
        left = _letters_at(text[max(start - 30, 0) : start][::-1], 0)[::-1]
        right = _letters_at(text, end)
        is_upper = (left + right).isupper() and len(left + right) > 1
        for letter in "ÑÍÓÉÁÚÜÇ" if is_upper or not left else "ñíóéáúüç":
            if len(left + right) > 2 and vocabulary[left + letter + right].lists:
                yield start, end, letter
                break


def without_idle_capitals(text: str) -> str:
    """Where Every Word Has A Capital, none marks a name, so the note is read as if all were."""
    if _LOWER_CASE_WORD.search(text) or not _CAPITALISED_LINK.search(text):
        return text
    return upper if len(upper := text.upper().replace(MASK.upper(), MASK)) == len(text) else text


def without_catalan_grades(text: str) -> str:
    """Before a grade, a lower-case "grau" is no surname. What stands in has its length."""
    return _CATALAN_GRADE.sub("tipo", text)


def _letters_at(text: str, start: int) -> str:
    letters = _LETTERS.match(text, start)
    return letters[0] if letters else ""


def _composed(text: str) -> Iterator[Edit]:
    for letter in _DECOMPOSED.finditer(text):
        if (composed := unicodedata.normalize("NFC", letter[0])) != letter[0]:
            yield *letter.span(), composed


def _attached(text: str) -> Iterator[Edit]:
    done = 0
    for loose in _LOOSE_ACCENT.finditer(text):
        at = loose.start()
        accent, letters = _LOOSE_ACCENTS[loose[0]]
        # The letter is the next one, as TeX writes it, or the last one, or past a stray space.
        sides = [-1] if _STRESSED_I.match(text, at - 1) else [1, -1]
        sides += [2] * (text[at - 1 : at].isalpha() and text[at + 1 : at + 2] == " ")
        places = (at + side for side in sides if done <= at + side < len(text))
        place = next((place for place in places if text[place].lower() in letters), None)
        if place is not None and not _ELISION.match(text, at - 1):
            done = max(at, place) + 1
            letter = text[place].replace("ı", "i")
            yield min(at, place), done, unicodedata.normalize("NFC", letter + accent)


def _decoded(text: str) -> Iterator[Edit]:
    for run in _MOJIBAKE.finditer(text):
        import ftfy

        # ftfy leaves a very short run alone, so unmistakable mojibake is put before it.
        repaired = ftfy.fix_encoding("Ã³" + _LOST_BYTE.sub("Ã\x81", run[0]))
        if repaired.startswith("ó"):
            yield *run.span(), repaired[1:]


def _plain_characters(text: str) -> Iterator[Edit]:
    done = 0
    for odd in _ODD_RUN.finditer(text):
        start, end = odd.span()
        if odd[0] in _LOOK_ALIKES:
            plain = "" if text.startswith("\r\n", start) else _LOOK_ALIKES[odd[0]]
        elif _HAS_UNSEEN.match(odd[0]):
            start = max(start - 1, done)
            plain = _HAS_UNSEEN.sub("", text[start:end])
        else:
            plain = unicodedata.normalize("NFKC", odd[0])
        done = end
        yield start, end, plain
