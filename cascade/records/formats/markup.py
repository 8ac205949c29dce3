"""RTF and HTML as the text that they show."""

import html
import html.entities
import re
import warnings
from collections.abc import Sequence
from typing import Any

from cascade.records.formats import forms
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
    "th thead time tt u var wbr option select textarea sdfield"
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
# What a tag writes before and after its content.
_EDGES = {
    **dict.fromkeys(_BLOCKS.split(), ("\ue000", "\ue000")),
    "table": (forms.TABLE_START, forms.TABLE_END),
    "tr": ("", forms.ROW_END),
    **dict.fromkeys(("td", "th"), ("", forms.CELL_END)),
}
_HIDDEN_TAGS = frozenset(_HIDDEN.split())
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
RAISED = "\ue001"
_EXPONENT = re.compile(rf"(?<=\d){RAISED}(?=-?\d)")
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
# A check box's result is 0 or 1, or else 25 for its default.
_RTF_BOX = re.compile(r"\{\\field(?:(?!\\field).){0,400}?\\fftype1(?!\d)[^{}]*+", re.DOTALL)
_RTF_TICKED = re.compile(r"\\ffres1(?!\d)|^(?!.*\\ffres0).*\\ffdefres1", re.DOTALL)
_RTF_TABLE = re.compile(r"\\(\\|cell(?![a-z]) ?|row(?![a-z]) ?)")
_RTF_MARKS = {"cell": forms.CELL_END, "row": forms.ROW_END, "\\": "\\\\"}
_RTF_ROWS = re.compile(f"^(?:[^\n{forms.ROW_END}]*+{forms.ROW_END}\\s*+)++", re.MULTILINE)
_RTF_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_RTF_HEADER = 40
_FIXED_PIECE = 60


def is_html(text: str) -> bool:
    return bool(_IS_HTML.search(text))


def is_rtf(text: str) -> bool:
    return bool(_RTF_START.search(text))


def has_unread_boxes(rtf: str) -> bool:
    """LibreOffice saves a check box in RTF without its state."""
    return "FORMCHECKBOX" in rtf and "fftype1" not in rtf


def without_entities(text: str, *, only_letters: bool = False) -> str:
    """Decode only whole entities: `html.unescape` would also change "a&not b"."""

    def character(entity: re.Match[str]) -> str:
        is_known = not entity[1] or entity[1] in html.entities.html5
        decoded = html.unescape(entity[0]) if is_known else entity[0]
        return decoded if decoded.isalpha() or not only_letters else entity[0]

    return _ENTITY.sub(character, text)


def html_rows(markup: str) -> list[list[str]]:
    """The cells of a page's longest table."""
    tables = _parsed(markup).find_all("table")
    rows = ([r for r in one.find_all("tr") if r.find_parent("table") is one] for one in tables)
    cells = (row.find_all(("td", "th"), recursive=False) for row in max(rows, key=len, default=[]))
    return [list(map(_text, row)) for row in cells]


def html_text(markup: str) -> str:
    """A line for each paragraph, item and table row. Nothing that it links to is fetched."""
    return _text(_parsed(markup))


def _parsed(markup: str) -> Any:
    import bs4

    try:
        with warnings.catch_warnings(action="ignore"):
            return bs4.BeautifulSoup(_NOT_A_TAG.sub("&lt;", markup), "html.parser")
    except (bs4.ParserRejectedMarkup, ValueError):
        raise RecordError("its HTML is damaged", "Export it as plain text") from None


def _text(page: Any) -> str:
    import bs4

    pieces: list[str] = []
    # Each node, and whether its line ends show: they do in <pre>, and outside every tag.
    pending: list[tuple[object, bool]] = [(node, True) for node in reversed(page.contents)]
    while pending:
        node, keeps_lines = pending.pop()
        if isinstance(node, bs4.Tag) and not _is_hidden(node):
            before, after = _EDGES.get(node.name, (_shown_by(node), ""))
            keeps_lines = node.name in ("pre", "textarea") or (keeps_lines and not after)
            pending += [(one, keeps_lines) for one in (after, *reversed(node.contents), before)]
        elif type(node) in (str, bs4.NavigableString, bs4.CData):
            pieces.append(str(node) if keeps_lines else str(node).replace("\n", " "))
    return tidy("".join(pieces).replace("\ue000", "\n"))


def _is_hidden(tag: Any) -> bool:
    is_unchosen = tag.name == "option" and not tag.has_attr("selected")
    is_styled = tag.has_attr("hidden") or _HIDING_STYLE.search(tag.get("style", ""))
    return bool(tag.name in _HIDDEN_TAGS or is_unchosen or is_styled)


def _shown_by(tag: Any) -> str:
    """What a tag shows of itself, as a form's field does."""
    kind = tag.get("type", "text").lower() if tag.name == "input" else None
    if kind in ("checkbox", "radio"):
        return forms.TICKED_BOX if tag.has_attr("checked") else forms.EMPTY_BOX
    return tag.get("value", "") if kind == "text" else RAISED if tag.name == "sup" else ""


def rtf_text(text: str) -> str:
    """Convert each RTF document in a text, and keep what stands between them."""
    if "{\\\\rtf" in text:
        text = _DUMPED.sub(lambda escape: _UNDUMPED[escape[1]], text)
    pieces, position = [], 0
    while start := _RTF_START.search(text, position):
        end = _group_end(text, start.start())
        pieces += [text[position : start.start()], _one_rtf(text[start.start() : end])]
        position = end
    return tidy("\n".join([*pieces, text[position:]]))


def _one_rtf(document: str) -> str:
    from striprtf.striprtf import rtf_to_text

    page = _RTF_PAGE.search(document, 0, _RTF_HEADER)
    encoding = _RTF_ENCODINGS.get(page[1] if page else "", "cp1252")
    header = _RTF_PAGE.sub(r"\\ansi", document[:_RTF_HEADER])
    shown = _RTF_UNSEEN.sub(r"\1", header + document[_RTF_HEADER:])
    shown = _RTF_TABLE.sub(lambda mark: _RTF_MARKS[mark[1].strip()], _RTF_BOX.sub(_rtf_box, shown))
    try:
        plain = rtf_to_text(shown, encoding, errors="replace")
    except (ValueError, LookupError, OverflowError, TypeError):
        raise RecordError("its RTF is damaged", "Export it as plain text") from None
    plain = _RTF_ROWS.sub(rf"{forms.TABLE_START}\g<0>{forms.TABLE_END}", plain)
    # RTF writes a character beyond 16 bits as two halves.
    return plain.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _rtf_box(field: re.Match[str]) -> str:
    return (forms.TICKED_BOX if _RTF_TICKED.search(field[0]) else forms.EMPTY_BOX) + field[0]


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


def tidy(text: str) -> str:
    """A document's text as plain lines, from what its format's reader has gathered."""
    # Ten to the third is not 103.
    text = _EXPONENT.sub("^", text).replace(RAISED, "")
    # A soft hyphen or an odd space inside a name would hide it from the anonymizer.
    text = _SPACES.sub(" ", text.replace("\xad", ""))
    lines = forms.with_boxes_answered(forms.with_tables_as_lines(text)).split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))
