"""The text of a Word (.docx) document."""

import io
import re
import zipfile

import mammoth

from cascade.records import limits
from cascade.records.formats.markup import html_text
from cascade.records.rows import RecordError

_PICTURE = re.compile(r"word/(?:media|embeddings|fonts)/.*(?<!\.xml)(?<!\.rels)")


def word_text(data: bytes) -> str:
    """The body, with its tables, text boxes and tracked insertions, and no page headers.

    Raises:
        RecordError: It is a scan, damaged, or too large.
    """
    try:
        has_pictures = _check_parts(data)
        # By way of HTML, since mammoth's plain text joins the words around a line break.
        page = mammoth.convert_to_html(
            io.BytesIO(data),
            convert_image=lambda _: [],
            include_embedded_style_map=False,
            external_file_access=False,
        )
    except (RecordError, MemoryError):
        raise
    except Exception:
        # The libraries raise a dozen kinds of error on a bad file, and some quote it.
        raise RecordError("it is damaged, or not a Word document", "Save it as .docx") from None
    text = html_text(page.value)
    if has_pictures and not text:
        raise RecordError("it is a scan: a Word document with only pictures", "Run OCR on it first")
    return text


def _check_parts(data: bytes) -> bool:
    """Refuse what would exhaust the XML parser. Returns whether there are pictures."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        if sum(part.file_size for part in parts) > limits.UPLOAD_UNPACKED_BYTES:
            raise _too_large(limits.UPLOAD_UNPACKED_BYTES)
        parsed = [part for part in parts if not _PICTURE.fullmatch(part.filename)]
        if sum(part.file_size for part in parsed) > limits.WORD_UNPACKED_BYTES:
            raise _too_large(limits.WORD_UNPACKED_BYTES)
        if any(b"<!ENTITY" in archive.read(part).replace(b"\0", b"") for part in parsed):
            raise RecordError(limits.XML_ENTITIES, "Save it again from Word")
    return len(parsed) < len(parts)


def _too_large(limit: int) -> RecordError:
    return RecordError(f"it unpacks to more than the limit of {limit:,} bytes", "Split it")
