"""The most that a reader accepts: far above real notes, and listed in docs/reference/reading.md."""

NOTE_CHARACTERS = 1_000_000
LABEL_CHARACTERS = 500
# One line, cell, JSON record or HL7 message, which may carry an embedded PDF.
RECORD_CHARACTERS = 50_000_000
NESTING_LEVELS = 100
WORKBOOK_UNPACKED_BYTES = 2_000_000_000

RECORD_TOO_LONG = f"the record is longer than the limit of {RECORD_CHARACTERS:,} characters"
TOO_DEEP = f"the record is nested deeper than the limit of {NESTING_LEVELS} levels"
