"""What a coder is told, by the words that mark a reader's message. The first match wins."""

import re

from cascade.reports.language import N_

# The page has its own words for these.
SHOWN_OTHERWISE = re.compile(r"read sheet .*, and not|skipped [\d,]+ bad|has a header and no notes")

CAUSES = {
    # Notices.
    r"^Attachments that repeat": N_("Attachments that repeat the text are left out."),
    r"^Attachments": N_("Some attachments can't be read."),
    r"pictures or embedded": N_("Pictures and embedded objects are not read."),
    r"headers, footers": N_("Page headers, footers and comments are left out."),
    r"read as their plain text": N_("Formatted or encoded texts are read as plain text."),
    r"entered in error|deleted or wrong|cancelled, replaced|only announce|later one corrects": N_(
        "What was cancelled, replaced or entered in error is left out."
    ),
    r"without text, which": N_("Some records have no text."),
    r"Patient is not in the source": N_(
        "The patient is not in the file, so names may go unmasked."
    ),
    r"numbers or codes, which": N_("Results that are numbers or codes are left out of the text."),
    r"unescaped \|": N_("A vertical bar may have cut a text short."),
    r"own escapes": N_("The sender's own formatting marks are taken out."),
    r"continue a note": N_("Some rows continue a note. Join the rows with the same id."),
    r"batch declares": N_("The batch has another number of messages than it declares."),
    r"^(Notes with several|Secondary) diagnoses|^Procedures with|saved as numbers": N_(
        "Some of the file's own codes may be misread. The queue doesn't use them."
    ),
    # Columns.
    r"holds a note's text": N_("A column of notes can't be kept, as kept columns are not masked."),
    r"can't be the text too|named like a column of notes": N_(
        "One column can't hold the text and something else. Choose another."
    ),
    r"first row is not shown": N_("The first row is not a header. Add one that names the columns."),
    r"text column|text_columns": N_("Tick the columns that hold the notes."),
    r"joins the rows": N_("To join rows, choose the column of the note's id."),
    r"could each be": N_("Several columns fit. Choose those of the id, patient and episode."),
    r"has no (column|sheet)": N_(
        "A column or sheet that was asked for is not there. Choose again."
    ),
    # The file, or one of its records.
    r"scan|an image": N_("It is a picture of a page, with no text to read. Run OCR on it first."),
    r"password": N_("It is damaged or has a password. Save it again with none."),
    r"NUL": N_("It holds null characters, a sign of a damaged export."),
    r"encoding|character set": N_("Its letters can't be read. Choose its encoding."),
    r"limit of|unpacks to|too long": N_("It is too large. Divide it."),
    r"is empty|holds no|but no ": N_("It holds no notes."),
    r"compressed": N_("It is compressed. Unpack it first."),
    r"is XML or HTML|a database": N_("This format is not read. Save it as Excel or CSV."),
    r"where the header has|quoted cell": N_("Its cells don't match the header's."),
    r"spreadsheet error": N_("A cell holds a spreadsheet's error."),
    r"several patients": N_("It is about several patients."),
    r"damaged|not valid|JSON|is cut|segment": N_("It is damaged or cut short."),
}
