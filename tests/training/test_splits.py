import dataclasses
import datetime
import random
from collections import Counter, defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade import CascadeError, Config
from cascade.note import Note
from cascade.training.splits import assign_parts

RANDOM = Config(split="random")


def notes_of(**sizes):
    labels = [label for label, size in sizes.items() for _ in range(size)]
    return [Note(str(i), f"nota {i}", label, place=f"line {i}") for i, label in enumerate(labels)]


def test_each_class_is_split_in_proportion():
    notes = notes_of(a=200, b=100, c=20)
    counts = Counter(zip((n.label for n in notes), assign_parts(notes, RANDOM), strict=True))
    for label, size in {"a": 200, "b": 100, "c": 20}.items():
        for part, share in {"test": 0.15, "validation": 0.1, "calibration": 0.1}.items():
            assert counts[label, part] == pytest.approx(size * share, abs=1.5)


def test_the_seed_decides_and_the_order_of_rows_does_not():
    notes = notes_of(a=40, b=30)
    shuffled = random.Random(0).sample(notes, len(notes))

    def parts(rows, seed):
        return dict(zip((n.id for n in rows), assign_parts(rows, Config(seed=seed)), strict=True))

    assert parts(notes, 1) == parts(shuffled, 1) != parts(notes, 2)


@given(
    st.lists(
        st.tuples(st.integers(0, 60), st.integers(0, 40), st.sampled_from("abcde")), min_size=1
    )
)
def test_patients_and_repeated_texts_stay_together(rows):
    notes = [
        Note(str(i), f"Nota  {text}" if i % 2 else f"nota {text}", label, patient=str(patient))
        for i, (text, patient, label) in enumerate(rows)
    ]
    sides = defaultdict(set)
    for (text, patient, _), part in zip(rows, assign_parts(notes, Config()), strict=True):
        sides["text", text].add(part)
        sides["patient", patient].add(part)
    assert all(len(parts) == 1 for parts in sides.values())


def test_tiny_classes_stay_in_train_and_small_ones_still_reach_test():
    notes = notes_of(single=1, pair=2, **{f"c{i}": 4 for i in range(50)})
    parts = assign_parts(notes, RANDOM)
    assert parts[:3] == ["train"] * 3
    assert parts.count("test") == pytest.approx(30, abs=2)
    assert len({n.label for n, part in zip(notes, parts, strict=True) if part == "train"}) == 52


def test_a_size_of_zero_leaves_its_part_empty():
    parts = assign_parts(notes_of(a=50, b=50), RANDOM.replace(test_size=0, calibration_size=0))
    assert Counter(parts) == {"train": 90, "validation": 10}


def test_a_split_by_date_tests_on_the_patients_seen_last():
    start = datetime.date(2024, 1, 1)
    notes = [
        dataclasses.replace(note, date=start + datetime.timedelta(i), patient=str(i % 99))
        for i, note in enumerate(notes_of(a=50, b=50))
    ]
    parts = assign_parts(notes, Config(split="date", test_size=0.1))
    assert [i for i, part in enumerate(parts) if part == "test"] == list(range(89, 99))
    with pytest.raises(CascadeError, match="line 0: no date"):
        assign_parts(notes_of(a=5), Config(split="date"))


def test_the_users_own_column_is_kept_and_missing_parts_come_from_train(caplog):
    values = ["Entrenamiento"] * 80 + ["TEST "] * 20
    notes = [
        dataclasses.replace(note, kept={"fold": value}, patient=str(i % 99))
        for i, (note, value) in enumerate(zip(notes_of(a=100), values, strict=True))
    ]
    parts = assign_parts(notes, Config(split_column="fold"))
    assert parts[80:] == ["test"] * 20
    assert Counter(parts[:80]) == {"train": 64, "validation": 8, "calibration": 8}
    assert "puts 1 patients or repeated texts in more than one part" in caplog.text
    with pytest.raises(CascadeError, match="line 0: column fold must be one of"):
        assign_parts(
            [dataclasses.replace(notes[0], kept={"fold": "2"})], Config(split_column="fold")
        )


def test_more_notes_and_a_corrected_label_move_no_note():
    notes = notes_of(a=300, b=200, c=100)
    before = assign_parts(notes[:570], Config())
    notes[7] = dataclasses.replace(notes[7], label="c")
    assert assign_parts(notes, Config())[:570] == before
    assert before.count("test") / 570 == pytest.approx(0.15, abs=0.04)


@pytest.mark.parametrize("config", [Config(), RANDOM], ids=["stable", "random"])
def test_rows_that_share_an_id_stay_together(config):
    notes = [dataclasses.replace(n, id=str(int(n.id) // 2)) for n in notes_of(a=100, b=100)]
    parts = assign_parts(notes, config)
    assert parts[::2] == parts[1::2]
    assert len(set(parts)) == 4


@pytest.mark.parametrize("nobody", ["NULL", "NaN", "n/a"])
def test_a_missing_patient_ties_no_notes_together(nobody):
    notes = notes_of(a=50, b=50)
    unnamed = [dataclasses.replace(note, patient=nobody) for note in notes]
    assert assign_parts(unnamed, Config()) == assign_parts(notes, Config())


def test_a_dozen_notes_fill_every_part_whatever_the_seed():
    for seed in range(30):
        assert len(set(assign_parts(notes_of(a=6, b=6), Config(seed=seed)))) == 4


def test_a_patient_with_most_of_the_notes_stays_in_train_whatever_the_seed():
    notes = notes_of(a=50, b=50)
    notes[:60] = [dataclasses.replace(note, patient="0") for note in notes[:60]]
    for seed in range(20):
        assert set(assign_parts(notes, Config(seed=seed))[:60]) == {"train"}
