"""The text layer of a PDF file."""

import io
import logging
import re
import unicodedata
import warnings

import pypdf

from cascade.records import limits
from cascade.records.rows import Notices, RecordError

_LIGATURE = re.compile("[\ufb00-\ufb06]")
_SCANNED_PAGES = "PDF files with some pages that have no text layer, which are left out"

# Its warnings about a damaged file quote the file.
logging.getLogger("pypdf").setLevel(logging.CRITICAL + 1)


def pdf_text(data: bytes, notices: Notices) -> str:
    """Raises RecordError for a scan, a damaged file or one that needs a password."""
    try:
        with warnings.catch_warnings(action="ignore"):
            pages = _pages(data)
    except pypdf.errors.FileNotDecryptedError:
        raise RecordError("it is a PDF file with a password", "Save it with none") from None
    except Exception:
        # The library raises a dozen kinds of error on a bad file, and some quote it.
        raise RecordError("it is a PDF file that is damaged", "Export it again") from None
    if not any(pages):
        raise RecordError("it is a scan: a PDF file with no text layer", "Run OCR on it first")
    if not all(pages):
        notices.add(_SCANNED_PAGES)
    text = "\n".join(filter(None, pages))
    return _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def _pages(data: bytes) -> list[str]:
    pages, size = [], 0
    for page in pypdf.PdfReader(io.BytesIO(data)).pages:
        pages.append(page.extract_text().strip())
        size += len(pages[-1])
        # The note will be refused as too long.
        if size > limits.NOTE_CHARACTERS:
            break
    return pages
