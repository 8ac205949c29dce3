"""Which notes train, validate, calibrate and test."""

import bisect
import datetime
import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from cascade.config import Config
from cascade.errors import CascadeError, option
from cascade.labels.spelling import label_key
from cascade.models.patients import Group, patient_groups, patient_numbers
from cascade.models.seen import text_key
from cascade.note import Note

logger = logging.getLogger(__name__)

TRAIN, VALIDATION, CALIBRATION, TEST = PARTS = ("train", "validation", "calibration", "test")
_PART_NAMES = {
    **dict.fromkeys(("train", "training", "entrenamiento"), TRAIN),
    **dict.fromkeys(("validation", "valid", "val", "dev", "validacion"), VALIDATION),
    **dict.fromkeys(("calibration", "calibracion"), CALIBRATION),
    **dict.fromkeys(("test", "prueba"), TEST),
}
# A class that comes from fewer independent groups of notes stays whole in train.
_MIN_GROUPS = 3
# Unless its share is set. So many measure accuracy to a point or two, and more are better learned.
_MOST_HELD_OUT = {TEST: 5_000, VALIDATION: 4_000, CALIBRATION: 3_000}


def assign_parts(
    notes: Sequence[Note], config: Config, raw_texts: Sequence[str] | None = None
) -> list[str]:
    """The part of each note. It depends on the notes and the seed, not on their order.

    `raw_texts` keep a stable split from changing with the anonymizer.
    """
    shares = {
        TEST: config.test_size,
        VALIDATION: config.validation_size,
        CALIBRATION: config.calibration_size,
    }
    capped = {
        part: min(share, _MOST_HELD_OUT[part] / len(notes))
        for part, share in shares.items()
        if f"{part}_size" not in config.model_fields_set
    }
    groups = _shuffled_groups(notes, config.seed)
    parts = [TRAIN] * len(notes)
    if config.split == "column":
        parts = _parts_from_column(notes, groups, config.split_column)
        shares = {part: share for part, share in shares.items() if part not in {TEST, *parts}}
    elif config.split == "date":
        for row in _latest(notes, groups, capped.get(TEST, shares.pop(TEST))):
            parts[row] = TEST

    free = [group for group in groups if all(parts[row] == TRAIN for row in group)]
    # Stratifying keeps rare classes in train, but a catalogue's model must be tested on them too.
    if config.split == "stable" or config.uses_catalogue([bool(n.code) for n in notes]):
        texts = raw_texts or [note.text for note in notes]
        # A single hash could otherwise move most of the notes out of train.
        free = [group for group in free if not _is_outsized(group, notes)]
        draws = [_draw(group, notes, texts, config.seed) for group in free]
        dealt = _by_hash(free, draws, shares, capped)
    else:
        in_turn = {part: capped.get(part, shares[part]) for part in PARTS if part in shares}
        dealt = _stratified(free, [note.label or "" for note in notes], in_turn)
    for group, part in dealt:
        for row in group:
            parts[row] = part
    return parts


def are_held_out(
    others: Sequence[Note], parts: Mapping[str, Sequence[Note]], config: Config
) -> list[bool]:
    """Which of these further notes belong with the held-out side of a split made without them."""
    held_out = [note for part in PARTS if part != TRAIN for note in parts[part]]
    patients = patient_numbers([*others, *held_out]).tolist()
    held_patients = set(patients[len(others) :])
    test_dates = [_date_of(note) for note in parts[TEST]] if config.split == "date" else []
    first_test_date = min(test_dates, default=None)

    def is_beyond(note: Note) -> bool:
        if config.split == "column":
            return _PART_NAMES.get(label_key(note.kept[config.split_column]), TRAIN) != TRAIN
        return bool(first_test_date and note.date and note.date >= first_test_date)

    return [patients[row] in held_patients or is_beyond(note) for row, note in enumerate(others)]


def _is_outsized(group: Group, notes: Sequence[Note]) -> bool:
    return len(group) > max(10, len(notes) / 4)


def _shuffled_groups(notes: Sequence[Note], seed: int) -> list[Group]:
    def order(group: Group) -> bytes:
        first = min(text_key(notes[row].text) for row in group)
        return hashlib.sha256(f"{seed} {first}".encode()).digest()

    groups = sorted(patient_groups(notes), key=order)
    if _is_outsized(largest := max(groups, key=len), notes):
        logger.warning(
            "%d of the %d notes are tied together by patient, id or repeated text, so the parts "
            "may be uneven. Check that the patient column holds one id a patient.",
            len(largest),
            len(notes),
        )
    return groups


def _draw(group: Group, notes: Sequence[Note], texts: Sequence[str], seed: int) -> float:
    """A number from 0 to 1 that no label, and no other patient's note, can change."""
    patients = [patient for row in group if (patient := notes[row].patient)]
    name = min(patients or [text_key(texts[row]) for row in group])
    return int.from_bytes(hashlib.sha256(f"{seed} {name}".encode()).digest()[:6]) / 2**48


def _by_hash(
    groups: Sequence[Group],
    draws: Sequence[float],
    shares: Mapping[str, float],
    capped: Mapping[str, float],
) -> list[tuple[Group, str]]:
    """Each part has a fixed band of the draws, and a capped one leaves the band's end to train.

    So a growing corpus moves notes only into train, and never tests on what was once learned.
    """
    edges, names, start = [], [TRAIN], 0.0
    for part, share in shares.items():
        edges += [start, start + capped.get(part, share)]
        names += [part, TRAIN]
        start += share
    parts = [names[bisect.bisect(edges, draw)] for draw in draws]
    # In a small corpus the hashes may leave a part empty, though its share is a group or more.
    spare = sorted((at for at, part in enumerate(parts) if part == TRAIN), key=draws.__getitem__)
    missed = [p for p, share in shares.items() if share * len(groups) >= 1 and p not in parts]
    for at, part in zip(spare[:-1], missed, strict=False):
        parts[at] = part
    return list(zip(groups, parts, strict=True))


def _stratified(
    groups: Sequence[Group], labels: Sequence[str], shares: Mapping[str, float]
) -> list[tuple[Group, str]]:
    """Deal each class's groups to whichever part is furthest below its share.

    What a part is owed carries from one class to the next, so small classes reach the small
    parts as often as they should.
    """
    groups_with = Counter(label for group in groups for label in {labels[i] for i in group})
    by_class = defaultdict(list)
    for group in groups:
        by_class[min((groups_with[labels[i]], labels[i]) for i in group)].append(group)

    shares = {TRAIN: 1 - sum(shares.values()), **{p: s for p, s in shares.items() if s}}
    owed = dict.fromkeys(shares, 0.0)
    dealt = []
    for (size, _), members in sorted(by_class.items()):
        if size < _MIN_GROUPS:
            continue
        for number, group in enumerate(members):
            for part, share in shares.items():
                owed[part] += share * len(group)
            chosen = max(owed, key=owed.__getitem__) if number else TRAIN
            owed[chosen] -= len(group)
            dealt.append((group, chosen))
    return dealt


def _latest(notes: Sequence[Note], groups: Sequence[Group], share: float) -> list[int]:
    """The notes of the groups first seen last. A day is never cut in two."""
    written = [_date_of(note) for note in notes]
    first_seen = [min(written[row] for row in group) for group in groups]
    dates = sorted(date for date, group in zip(first_seen, groups, strict=True) for _ in group)
    wanted = round(share * len(notes))
    if not wanted:
        return []
    later = [date for date in dates[-wanted:] if date > dates[0]]
    if not later:
        raise CascadeError("split=date needs patients first seen on different days. Use stable.")
    logger.info("Testing on the patients first seen from %s on.", later[0])
    return [i for date, g in zip(first_seen, groups, strict=True) if date >= later[0] for i in g]


def _date_of(note: Note) -> datetime.date:
    if note.date is None:
        raise CascadeError(
            f"{note.place}: no date, which split=date needs. Fill it in, or name the column "
            f"with {option('date_column')}."
        )
    return note.date


def _parts_from_column(notes: Sequence[Note], groups: Sequence[Group], column: str) -> list[str]:
    parts = []
    for note in notes:
        part = _PART_NAMES.get(label_key(note.kept[column]))
        if part is None:
            raise CascadeError(f"{note.place}: column {column} must be one of {', '.join(PARTS)}.")
        parts.append(part)
    straddling = sum(len({parts[row] for row in group}) > 1 for group in groups)
    if straddling:
        logger.warning(
            "Column %s puts %d patients or repeated texts in more than one part, which makes "
            "the figures look better than they are.",
            column,
            straddling,
        )
    return parts
