"""The most that a reader accepts: far above real notes, and listed in docs/reference/reading.md."""

NOTE_CHARACTERS = 1_000_000
LABEL_CHARACTERS = 500
# One line, cell, JSON record or HL7 message, which may carry an embedded PDF.
RECORD_CHARACTERS = 50_000_000
NESTING_LEVELS = 100
# One text, RTF, HTML, CDA, Word or PDF file.
DOCUMENT_BYTES = 50_000_000
# A Word document's XML is parsed whole, into some forty times its size.
WORD_UNPACKED_BYTES = 20_000_000
WORKBOOK_UNPACKED_BYTES = 2_000_000_000
# A workbook that is given as bytes has its texts kept in memory.
UPLOAD_UNPACKED_BYTES = 200_000_000

RECORD_TOO_LONG = f"the record is longer than the limit of {RECORD_CHARACTERS:,} characters"
TOO_DEEP = f"the record is nested deeper than the limit of {NESTING_LEVELS} levels"
XML_ENTITIES = "its XML declares entities, which are never expanded"
