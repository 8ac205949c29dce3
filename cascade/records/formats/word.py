"""The text of a Word (.docx) document, as its page shows it.

The XML is walked here, since the libraries that convert it show hidden text, and drop merge fields,
form fields and embedded documents.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from cascade.records import limits
from cascade.records.formats import forms
from cascade.records.formats.markup import RAISED, tidy
from cascade.records.rows import Notices, RecordError

_MAIN_PART = re.compile(r"word/document\d*\.xml")
_MARGIN_PART = re.compile(r"word/(?:header|footer|comments)\d*\.xml")
_NOTE_PARTS = ("word/footnotes.xml", "word/endnotes.xml")
# What an element writes before and after its content.
_EDGES = {
    "p": ("", "\n"),
    "txbxContent": ("\n", ""),
    "tbl": (forms.TABLE_START, forms.TABLE_END),
    "tr": ("", forms.ROW_END),
    "tc": ("", forms.CELL_END),
    **dict.fromkeys(("br", "cr"), ("\n", "")),
    **dict.fromkeys(("tab", "ptab"), (" ", "")),
    "noBreakHyphen": ("-", ""),
}
# Tracked deletions, tab stops, and the copy of a text box that is kept for old programs.
_UNSEEN = ("del", "moveFrom", "pPr", "Fallback")
_PICTURES = "Word documents with pictures or embedded objects, which are not read"
_MARGINS = "Word documents with page headers, footers or comments, which are left out"


def word_text(data: bytes, notices: Notices, embedded_text: Callable[[bytes], str]) -> str:
    """The body, with its tables, forms, text boxes, footnotes and tracked insertions.

    Raises:
        RecordError: It is a scan, damaged, or too large.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            document = _Document(archive, embedded_text)
            text = tidy(document.text())
            has_margins = document.has_margins()
    except (RecordError, MemoryError):
        raise
    except DefusedXmlException:
        raise RecordError(limits.XML_ENTITIES, "Save it again from Word") from None
    except Exception:
        # The libraries raise a dozen kinds of error on a bad file, and some quote it.
        raise RecordError("it is damaged, or not a Word document", "Save it as .docx") from None
    if document.has_pictures and not text:
        raise RecordError("it is a scan: a Word document with only pictures", "Run OCR on it first")
    for what, applies in ((_PICTURES, document.has_pictures), (_MARGINS, has_margins)):
        if applies:
            notices.add(what)
    return text


class _Document:
    def __init__(self, archive: zipfile.ZipFile, embedded_text: Callable[[bytes], str]) -> None:
        self.has_pictures = False
        self._archive = archive
        self._embedded_text = embedded_text
        self._unpacked = 0
        self._main = min(filter(_MAIN_PART.fullmatch, archive.namelist()))
        styles = self._xml("word/styles.xml").iterfind("style")
        self._hidden_styles = {one.get("styleId") for one in styles if _is_on(one, "rPr/vanish")}
        # For each field that is open, whether its result has begun. Before that it is a formula.
        self._fields: list[bool] = []

    def text(self) -> str:
        roots = map(self._xml, (self._main, *_NOTE_PARTS))
        return "".join(piece for root in roots for piece in self._pieces(root))

    def has_margins(self) -> bool:
        parts = filter(_MARGIN_PART.fullmatch, self._archive.namelist())
        return any(one.text for part in parts for one in self._xml(part).iter("t"))

    def _pieces(self, element: Element) -> Iterator[str]:
        if element.tag in _UNSEEN or self._is_hidden(element):
            return
        before, after = _EDGES.get(element.tag, ("", ""))
        yield before + self._own_text(element)
        for child in element:
            yield from self._pieces(child)
        # A merged cell stands for several, which keeps the others under their headers.
        span = _value(element, "tcPr/gridSpan") if element.tag == "tc" else ""
        yield after * min(int(span or 1), 64)

    def _is_hidden(self, element: Element) -> bool:
        if element.tag == "r":
            is_styled = _value(element, "rPr/rStyle") in self._hidden_styles
            return _is_on(element, "rPr/vanish", default=is_styled)
        if element.tag == "p":
            return _value(element, "pPr/pStyle") in self._hidden_styles
        # An unfilled control shows its template's hint.
        return element.tag == "sdt" and _is_on(element, "sdtPr/showingPlcHdr")

    def _own_text(self, element: Element) -> str:
        match element.tag:
            case "t" if all(self._fields):
                return element.text or ""
            case "vertAlign" if element.get("val") == "superscript":
                return RAISED
            case "sym":
                return chr(int(element.get("char", "20"), 16))
            case "fldChar":
                return self._field(element)
            case "altChunk":
                return f"\n{self._embedded(element.get('id'))}\n"
            case "blip" | "imagedata" | "OLEObject":
                self.has_pictures = True
        return ""

    def _field(self, mark: Element) -> str:
        """Follow a field's marks. A check box and a list keep their value in the first."""
        kind = mark.get("fldCharType")
        if kind != "begin":
            self._fields[-1:] = [True] if kind == "separate" else []
            return ""
        self._fields.append(False)
        if (box := mark.find("ffData/checkBox")) is not None:
            is_ticked = _is_on(box, "checked", default=_is_on(box, "default"))
            return forms.TICKED_BOX if is_ticked else forms.EMPTY_BOX
        entries = [one.get("val", "") for one in mark.iterfind("ffData/ddList/listEntry")]
        chosen = _value(mark, "ffData/ddList/result") or _value(mark, "ffData/ddList/default")
        return "".join(entries[int(chosen or 0) :][:1])

    def _embedded(self, link: str | None) -> str:
        links = self._xml(f"word/_rels/{posixpath.basename(self._main)}.rels")
        target = next(one.get("Target", "") for one in links if one.get("Id") == link)
        path = posixpath.normpath(posixpath.join("/word", target))
        return self._embedded_text(self._read(path.lstrip("/")))

    def _xml(self, part: str) -> Element:
        """Without namespaces, which differ between Word's two kinds of .docx."""
        if part not in self._archive.namelist():
            return Element("missing")
        root = fromstring(self._read(part))
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
        return root

    def _read(self, part: str) -> bytes:
        self._unpacked += self._archive.getinfo(part).file_size
        if self._unpacked > limits.WORD_UNPACKED_BYTES:
            limit = f"the limit of {limits.WORD_UNPACKED_BYTES:,} bytes"
            raise RecordError(f"it unpacks to more than {limit}", "Split it")
        return self._archive.read(part)


def _value(element: Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else found.get("val", "")


def _is_on(element: Element, path: str, default: bool = False) -> bool:
    found = element.find(path)
    return default if found is None else found.get("val") not in ("0", "false", "off")
