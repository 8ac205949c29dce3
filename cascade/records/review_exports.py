"""The file that `cascade review export` writes, which is read beside a hospital's own."""

import os
from pathlib import Path

from cascade.errors import CascadeError
from cascade.note import ReadOptions
from cascade.records.tables import read_table

# Its first column, which holds its format's version.
FORMAT_COLUMN = "review_format"
FORMAT_VERSION = 1
# The ids of the models that knew a note's original text, which an export doesn't hold.
SEEN_BY_COLUMN = "seen_by"


def options_for(source: object, options: ReadOptions) -> ReadOptions:
    """The options as given, or for an export only those that don't describe another file."""
    general = ReadOptions(
        keep=options.keep, skip_bad=options.skip_bad, all_diagnoses=options.all_diagnoses
    )
    return general if options != general and is_review_export(source) else options


def is_review_export(source: object) -> bool:
    path = os.path.expanduser(source) if isinstance(source, str | os.PathLike) else ""  # noqa: PTH111
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return False
    try:
        return FORMAT_COLUMN in read_table(Path(path)).columns
    except CascadeError:
        # The reader will say why, with the options that were given.
        return False
