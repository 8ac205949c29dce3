"""An uploaded file: how its form says to read it, and what was understood of it."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from pydantic import BaseModel

from cascade.errors import CascadeError
from cascade.note import Note, ReadOptions
from cascade.records.exports import without_kept_text
from cascade.records.notes import ColumnError, NoteReader, read_bytes
from cascade.reports.language import _, ngettext, number
from cascade.serving.review.intake import Added
from cascade.serving.review.reader_messages import FILE, ShownMessage, notice, problem


class UploadForm(BaseModel):
    sheets: list[str] = []
    text_columns: list[str] = []
    id_column: str = ""
    patient_column: str = ""
    episode_column: str = ""
    keep: list[str] = []
    encoding: str = ""
    skip_bad: bool = False
    join_rows: bool = False

    def options(self, usual_text_columns: Sequence[str]) -> ReadOptions:
        given = self.model_dump(exclude={"sheets"}, exclude_defaults=True)
        given["text_columns"] = _names(self.text_columns) or tuple(usual_text_columns)
        given["keep"] = _names(self.keep)
        return ReadOptions(**given)


@dataclass
class Upload:
    """With a `problem` it has no notes, but keeps the sheets and columns that were found."""

    notes: list[Note] = field(default_factory=list, repr=False)
    problem: ShownMessage | None = None
    notices: list[ShownMessage] = field(default_factory=list)
    skipped: int = 0
    sheets: Sequence[str] = ()
    sheets_read: list[str] = field(default_factory=list)
    # Of the last sheet that was read: its columns, those of the text, and the one of each role.
    header: Sequence[str] = ()
    text_columns: Sequence[str] = ()
    columns: dict[str, str] = field(default_factory=dict)

    @property
    def without_patient(self) -> int:
        return sum(not note.patient for note in self.notes)

    def take_layout(self, found: NoteReader | ColumnError) -> None:
        self.header, self.sheets = found.header, found.sheets
        self.sheets_read += filter(None, [found.sheet])


def read_upload(
    body: bytes, file_name: str, reading: UploadForm, usual_text_columns: Sequence[str]
) -> Upload:
    """Read it whole, so that a bad record near its end adds nothing."""
    upload, options = Upload(), reading.options(usual_text_columns)
    with _warnings() as warned:
        try:
            for sheet in reading.sheets or [""]:
                own = replace(options, sheet=sheet or None)
                reader = read_bytes(body, own, name=FILE, file_name=file_name)
                upload.take_layout(reader)
                upload.text_columns, upload.columns = reader.text_columns, reader.columns
                upload.notes += without_kept_text(reader)
                upload.skipped += reader.skipped
        except CascadeError as error:
            if isinstance(error, ColumnError):
                upload.take_layout(error)
            upload.notes, upload.problem = [], problem(str(error))
    upload.notices = list(filter(None, map(notice, dict.fromkeys(warned))))
    return upload


def outcome(tally: Added, unreadable: int) -> str:
    present, empty = tally.present, tally.empty
    sentences = [
        ngettext("%(num)s note was added.", "%(num)s notes were added.", tally.added),
        present and ngettext("%(num)s was already there.", "%(num)s were already there.", present),
        empty and _("Left out, with no text: %(count)s.", count=number(empty)),
        unreadable and _("Left out, as unreadable: %(count)s.", count=number(unreadable)),
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def _names(columns: list[str]) -> tuple[str, ...]:
    return tuple(column for column in columns if column.strip())


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """What the readers warn of on this thread. They tell the command line through the log."""
    warned: list[str] = []
    thread, readers = threading.get_ident(), logging.getLogger("cascade.records")

    class Listener(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                warned.append(record.getMessage())

    readers.addHandler(listener := Listener(logging.WARNING))
    try:
        yield warned
    finally:
        readers.removeHandler(listener)
