"""The text layer of a PDF file and the values of its form, through PDFium."""

import ctypes
import logging
import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from cascade.records import limits
from cascade.records.formats import forms
from cascade.records.formats.layout import Box, Page, pages_text
from cascade.records.formats.markup import tidy
from cascade.records.rows import Notices, RecordError

_LIGATURE = re.compile("[\ufb00-\ufb06]")
# PDFium marks a hyphen at a line's end, and puts no space after it.
_HYPHENS = str.maketrans("\x02\ufffe", "--")
_WORD = re.compile(r"[^\s\0\x02\ufffe]+[\x02\ufffe]?")
_LINE_POINTS = 14
_SMALLEST_BOX, _LARGEST_BOX = 6, 18
_STAMP_CHARACTERS = 400
_SCANNED_PAGES = "PDF files with some pages that have no text layer, which are left out"
_PICTURES = "PDF files with a page that is mostly a picture, such as a scan, which is not read"
_TURNED = "PDF files with text at an angle, such as a stamp or a watermark, which is left out"
_XFA = "PDF files with an XFA form, whose values may be missing"
# PDFium serves one thread at a time.
_LOCK = threading.Lock()

logging.getLogger("pypdfium2").setLevel(logging.ERROR)

# Left, bottom, right and top, as PDF counts them.
_Edges = tuple[float, float, float, float]


class _PlacedWord(NamedTuple):
    text: str
    edges: _Edges
    angle: int
    run: int | None


def pdf_text(data: bytes, notices: Notices) -> str:
    """Raises RecordError for a scan, a damaged file or one that needs a password."""
    left_out: set[str] = set()
    try:
        with _LOCK, closing(pypdfium2.PdfDocument(data)) as document:
            pages = list(_pages(document, left_out))
    except pypdfium2.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise RecordError("it is a PDF file with a password", "Save it with none") from None
        raise RecordError("it is a PDF file that is damaged", "Export it again") from None
    if not pages:
        raise RecordError("it is a scan: a PDF file with no text layer", "Run OCR on it first")
    for what in sorted(left_out):
        notices.add(what)
    text = tidy(pages_text(pages))
    return _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def _pages(document: Any, left_out: set[str]) -> Iterator[Page]:
    if document.get_formtype() in (raw.FORMTYPE_XFA_FULL, raw.FORMTYPE_XFA_FOREGROUND):
        left_out.add(_XFA)
    document.init_forms()
    size = 0
    for drawn in document:
        with closing(drawn):
            page = _page(drawn, document.formenv, left_out)
            length = sum(len(word.text) + 1 for word in page.words)
            is_picture = length < _STAMP_CHARACTERS and _is_picture(drawn)
        if not page.words or (is_picture and all(map(page.in_margin, page.words))):
            left_out.add(_SCANNED_PAGES)
            continue
        if is_picture:
            left_out.add(_PICTURES)
        yield page
        size += length
        # The note will be refused as too long.
        if size > 2 * limits.NOTE_CHARACTERS:
            break


def _page(drawn: Any, form: Any, left_out: set[str]) -> Page:
    """The page turned so that most of its text is upright."""
    words = list(_words(drawn.get_textpage()))
    angles = Counter(word.angle for word in words)
    usual = max(angles, key=angles.__getitem__, default=0)
    if len(angles) > 1:
        left_out.add(_TURNED)
    sheet = _turned(drawn.get_bbox(), usual, "")
    boxes = [
        _turned(word.edges, usual, word.text)._replace(order=order, run=word.run)
        for order, word in enumerate(words)
        if word.angle == usual
    ]
    filled = list(_filled_in(drawn, form))
    has_fields = any(text in (forms.TICKED_BOX, forms.EMPTY_BOX) for _, text in filled)
    if not has_fields and _draws_check_boxes(drawn, words):
        left_out.add(forms.UNREAD_BOXES.format("PDF files"))
    for edges, text in filled:
        box = _turned(edges, usual, text)
        boxes.append(box._replace(bottom=min(box.bottom, box.top + _LINE_POINTS)))
    boxes = [box._replace(top=box.top - sheet.top, bottom=box.bottom - sheet.top) for box in boxes]
    return Page(boxes, sheet.bottom - sheet.top)


def _words(layer: Any) -> Iterator[_PlacedWord]:
    points = (raw.FPDFText_GetUnicode(layer.raw, at) for at in range(layer.count_chars()))
    text = "".join(chr(point) if point <= 0x10FFFF else " " for point in points)
    matrix = raw.FS_MATRIX()
    for word in _WORD.finditer(text):
        boxes = (layer.get_charbox(at, loose=True) for at in (word.start(), word.end() - 1))
        left, bottom, right, top = zip(*boxes, strict=True)
        raw.FPDFText_GetMatrix(layer.raw, word.start(), matrix)
        # To the nearest 15 degrees, since the lines of a scan are never quite level.
        angle = round(math.degrees(math.atan2(matrix.b, matrix.a)) / 15) * 15 % 360
        letters = word[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        edges = min(left), min(bottom), max(right), max(top)
        run = ctypes.cast(raw.FPDFText_GetTextObject(layer.raw, word.start()), ctypes.c_void_p)
        yield _PlacedWord(letters.translate(_HYPHENS), edges, angle, run.value)


def _turned(edges: _Edges, angle: int, text: str) -> Box:
    left, bottom, right, top = edges
    for _ in range(round(angle / 90)):
        left, bottom, right, top = bottom, -right, top, -left
    return Box(left, right, -top, -bottom, text)


def _filled_in(drawn: Any, form: Any) -> Iterator[tuple[_Edges, str]]:
    """What was entered in a form's fields, or typed onto the page."""
    for number in range(raw.FPDFPage_GetAnnotCount(drawn)):
        annotation, edges = raw.FPDFPage_GetAnnot(drawn, number), raw.FS_RECTF()
        is_shown = not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
        text = _value(annotation, form).strip() if is_shown else ""
        raw.FPDFAnnot_GetRect(annotation, edges)
        raw.FPDFPage_CloseAnnot(annotation)
        if text:
            bottom, top = sorted((edges.bottom, edges.top))
            yield (edges.left, bottom, edges.right, top), re.sub("\r\n?", "\n", text)


def _value(annotation: Any, form: Any) -> str:
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if kind != raw.FPDF_ANNOT_WIDGET or not form:
        return ""
    field = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if field in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return forms.TICKED_BOX if raw.FPDFAnnot_IsChecked(form, annotation) else forms.EMPTY_BOX
    # A list shows its option's label, and stores a key.
    options = range(raw.FPDFAnnot_GetOptionCount(form, annotation))
    chosen = [at for at in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, at)]
    labels = [_string(raw.FPDFAnnot_GetOptionLabel, form, annotation, at) for at in chosen]
    return ", ".join(labels) or _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    """PDFium gives a string's size first, and then fills a buffer with it."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")


def _draws_check_boxes(drawn: Any, words: list[_PlacedWord]) -> bool:
    """Whether a square of about a letter's size is drawn just before a word."""
    for path in drawn.get_objects([raw.FPDF_PAGEOBJ_PATH]):
        left, bottom, right, top = path.get_bounds()
        side = right - left
        if _SMALLEST_BOX <= side <= _LARGEST_BOX and abs(top - bottom - side) < 1:
            starts = (w.edges[0] for w in words if w.edges[1] < (bottom + top) / 2 < w.edges[3])
            if any(-1 < start - right < side for start in starts):
                return True
    return False


def _is_picture(drawn: Any) -> bool:
    """Whether images cover half of the page."""
    images = [image.get_bounds() for image in drawn.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in images)
    return 2 * area > math.prod(drawn.get_size())
