"""RTF and HTML as the text that they show."""

import html
import html.entities
import re
import warnings
from collections.abc import Sequence

from cascade.records.rows import RecordError

_BLOCKS = (
    "address article aside blockquote body br caption center dd div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hr html legend li main nav ol p pre section "
    "table tr ul"
)
_HIDDEN = "del script style svg title xml"
_OTHERS = (
    "a abbr b base big button cite code col colgroup em font head i iframe img input ins kbd "
    "label link mark meta nobr noscript q s samp small span strike strong sub sup tbody td tfoot "
    "th thead time tt u var wbr"
)
_TAG = "|".join(f"{_BLOCKS} {_HIDDEN} {_OTHERS}".split())
# Attributes that take no value.
_FLAGS = "checked|compact|contenteditable|disabled|hidden|noshade|nowrap|readonly|selected"
# A lone <script> or <title> formats nothing, and is likelier something that was typed.
_FORMATTING = "|".join(f"{_BLOCKS} {_OTHERS}".split())
_IS_HTML = re.compile(
    rf"</(?:{_FORMATTING})\s*>|<(?:br|hr|p|li|div|html|body)\s*/?>"
    rf"|<(?:br|p|div|span|font)\s+[\w-]+=|<(?:{_FORMATTING})\s+[\w-]+=[\"']",
    re.IGNORECASE,
)
# The sign in "<1 mm" or "<mitad", which a parser would take for a tag, and drop with its words.
_NOT_A_TAG = re.compile(
    rf"<(?![!?]|/?(?:(?:{_TAG}|\w+:\w+)\s*/?>|[a-z][\w:]*(?:\s+[\w-]+)?\s+[\w:-]+\s*=[^<>]*>"
    rf"|(?:{_TAG})(?:\s+(?:{_FLAGS}))+\s*/?>))",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:#\d{2,6};|#[xX][0-9a-fA-F]{2,5};|([A-Za-z]{2,8}\d{0,2};))")
_BREAK = "\ue000"
_RAISED = "\ue001"
_EXPONENT = re.compile(rf"(?<=\d){_RAISED}(?=-?\d)")
_SPACES = re.compile(r"[^\S\n]+")

_RTF_START = re.compile(r"\{\\(?:\\?rtf|urtf)")
# A database's text dump doubles each backslash, and spells out line ends and tabs.
_DUMPED = re.compile(r"\\([\\rnt])")
_UNDUMPED = {"\\": "\\", "r": "\r", "n": "\n", "t": "\t"}
# Hidden text and tracked deletions, which striprtf shows. A literal backslash is passed over.
_RTF_UNSEEN = re.compile(
    r"(\\\\)|\\(v|deleted)1?(?![a-z\d])(?:\\(?!\2[0]|plain).|[^\\{}])*+", re.DOTALL
)
# striprtf reads only \ansicpg, and takes a code page that Python has no number for as UTF-8.
_RTF_PAGE = re.compile(r"\\(mac|pca?|ansicpg10000|ansicpg0)(?![a-z\d])")
_RTF_ENCODINGS = {"mac": "mac_roman", "ansicpg10000": "mac_roman", "pc": "cp437", "pca": "cp850"}
_RTF_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_RTF_HEADER = 40
_FIXED_PIECE = 60


def is_html(text: str) -> bool:
    return bool(_IS_HTML.search(text))


def is_rtf(text: str) -> bool:
    return bool(_RTF_START.search(text))


def without_entities(text: str, *, only_letters: bool = False) -> str:
    """Decode only whole entities: `html.unescape` would also change "a&not b"."""

    def character(entity: re.Match[str]) -> str:
        is_known = not entity[1] or entity[1] in html.entities.html5
        decoded = html.unescape(entity[0]) if is_known else entity[0]
        return decoded if decoded.isalpha() or not only_letters else entity[0]

    return _ENTITY.sub(character, text)


def html_text(markup: str) -> str:
    """A line for each paragraph, item and table row. Nothing that it links to is fetched."""
    import bs4

    try:
        with warnings.catch_warnings(action="ignore"):
            page = bs4.BeautifulSoup(_NOT_A_TAG.sub("&lt;", markup), "html.parser")
    except (bs4.ParserRejectedMarkup, ValueError):
        raise RecordError("its HTML is damaged", "Export it as plain text") from None
    blocks, hidden = set(_BLOCKS.split()), set(_HIDDEN.split())
    pieces: list[str] = []
    # Each node, and whether its line ends show: they do in <pre>, and outside every tag.
    pending: list[tuple[object, bool]] = [(node, True) for node in reversed(page.contents)]
    while pending:
        node, keeps_lines = pending.pop()
        if isinstance(node, bs4.Tag) and node.name not in hidden:
            edge = _BREAK if node.name in blocks else " " if node.name in ("td", "th") else ""
            keeps_lines = node.name == "pre" or (keeps_lines and not edge)
            opening = _RAISED if node.name == "sup" else edge
            pending += [(one, keeps_lines) for one in (edge, *reversed(node.contents), opening)]
        elif type(node) in (str, bs4.NavigableString, bs4.CData):
            pieces.append(str(node) if keeps_lines else str(node).replace("\n", " "))
    # Ten to the third is not 103.
    text = _EXPONENT.sub("^", "".join(pieces)).replace(_RAISED, "")
    return _tidy(text.replace(_BREAK, "\n"))


def rtf_text(text: str) -> str:
    """Convert each RTF document in a text, and keep what stands between them."""
    if "{\\\\rtf" in text:
        text = _DUMPED.sub(lambda escape: _UNDUMPED[escape[1]], text)
    pieces, position = [], 0
    while start := _RTF_START.search(text, position):
        end = _group_end(text, start.start())
        pieces += [text[position : start.start()], _one_rtf(text[start.start() : end])]
        position = end
    return _tidy("\n".join([*pieces, text[position:]]))


def _one_rtf(document: str) -> str:
    from striprtf.striprtf import rtf_to_text

    page = _RTF_PAGE.search(document, 0, _RTF_HEADER)
    encoding = _RTF_ENCODINGS.get(page[1] if page else "", "cp1252")
    header = _RTF_PAGE.sub(r"\\ansi", document[:_RTF_HEADER])
    shown = _RTF_UNSEEN.sub(r"\1", header + document[_RTF_HEADER:])
    try:
        plain = rtf_to_text(shown, encoding, errors="replace")
    except (ValueError, LookupError, OverflowError, TypeError):
        raise RecordError("its RTF is damaged", "Export it as plain text") from None
    # RTF writes a character beyond 16 bits as two halves.
    return plain.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def join_pieces(pieces: Sequence[str]) -> str:
    """A line for each piece, unless they are markup that was cut at a fixed length."""
    lengths = {len(piece) for piece in pieces[:-1]}
    if len(lengths) == 1 and lengths.pop() >= max(_FIXED_PIECE, len(pieces[-1])):
        first = pieces[0].lstrip()
        if _RTF_START.match(first) or (first.startswith("<") and is_html("".join(pieces))):
            return "".join(pieces)
    return "\n".join(pieces)


def _group_end(text: str, start: int) -> int:
    depth = 0
    for sign in _RTF_BRACE.finditer(text, start):
        depth += (sign[0] == "{") - (sign[0] == "}")
        if not depth:
            return sign.end()
    return len(text)


def _tidy(text: str) -> str:
    """A soft hyphen or an odd space inside a name would hide it from the anonymizer."""
    lines = _SPACES.sub(" ", text.replace("\xad", "")).split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))
