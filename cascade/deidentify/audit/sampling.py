"""Drawing the notes that two reviewers will read."""

import logging
import math
import random
from collections.abc import Sequence
from pathlib import Path

from anonymize import Anonymizer
from cascade.deidentify.audit.sheets import blank_row
from cascade.deidentify.pseudonyms import read_key, shareable_id
from cascade.deidentify.running import with_results
from cascade.errors import CascadeError, option
from cascade.files import atomic_folder, check_replaceable
from cascade.labels.spelling import label_key
from cascade.note import Note
from cascade.records.notes import NoteReader
from cascade.records.output import write_rows
from cascade.reports.audit import audit_page

logger = logging.getLogger(__name__)


def write_sample(
    reader: NoteReader,
    anonymizer: Anonymizer,
    out: Path,
    *,
    fraction: float = 0.1,
    overlap: float = 0.2,
    seed: int = 0,
    sheet_format: str = "xlsx",
) -> None:
    """Write a sheet for each reviewer, and a page that shows the spans in the original notes."""
    if not 0 < fraction <= 1 or not 0 <= overlap <= 1:
        raise CascadeError(
            f"{option('fraction')} and {option('overlap')} are shares of 1. For 10%, give 0.1."
        )
    if out.is_dir() and any(out.iterdir()):
        raise CascadeError(
            f"{out} is not empty, and may hold reviews. Give a new folder to {option('out')}."
        )
    check_replaceable(out, set())
    notes = _with_text(reader)
    chance = random.Random(seed)
    sample = stratified_sample(notes, fraction, chance)
    results = list(with_results(sample, anonymizer))
    shares = share_out(len(sample), overlap)
    key = read_key(None)
    with atomic_folder(out) as draft:
        draft.chmod(0o700)  # The page holds the notes unmasked.
        for reviewer, items in enumerate(shares, 1):
            rows = (
                blank_row(i + 1, shareable_id(results[i][0], key), results[i][1].text)
                for i in items
            )
            write_rows(rows, draft / f"reviewer_{reviewer}.{sheet_format}")
        (draft / "spans.html").write_text(audit_page(results, shares), encoding="utf-8")
    both = len(set(shares[0]) & set(shares[1]))
    logger.info(
        "Drew %d of %d notes into %s; both reviewers read %d.", len(sample), len(notes), out, both
    )
    logger.warning("%s shows the notes unmasked. Guard it as you do them.", out / "spans.html")


def _with_text(reader: NoteReader) -> list[Note]:
    everything = list(reader)
    notes = [note for note in everything if note.text.strip()]
    if not notes:
        raise CascadeError(f"{reader.name} has no note with text. Check {option('text_columns')}.")
    if empty := len(everything) - len(notes):
        logger.info("Empty notes left out of the draw: %d.", empty)
    return notes


def stratified_sample(notes: Sequence[Note], fraction: float, chance: random.Random) -> list[Note]:
    """Even steps through the notes, grouped by label and shuffled within it.

    Each label gets its share to within one note, and every note has the same chance, so that
    the sample's plain rate estimates the whole corpus's.
    """
    ordered = sorted(notes, key=lambda note: (label_key(note.label or ""), chance.random()))
    size = max(1, round(fraction * len(notes)))
    offset = chance.randrange(len(notes))
    sample = [ordered[(offset + step * len(notes)) // size] for step in range(size)]
    chance.shuffle(sample)
    return sample


def share_out(size: int, overlap: float) -> tuple[list[int], list[int]]:
    """The positions that each reviewer reads. Those in common are spread through both sheets."""
    common = max(math.ceil(round(overlap * size, 6)), size == 1)
    both = {step * size // common for step in range(common)}
    rest = [position for position in range(size) if position not in both]
    return sorted([*both, *rest[::2]]), sorted([*both, *rest[1::2]])
