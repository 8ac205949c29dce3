import itertools
import json
import random

import pytest

from ontology import checks, cie10es
from ontology.catalogue import Catalogue
from ontology.editions import exists
from ontology.resources import read_toml


def broken(codes, *patient, **more):
    found = checks.check_record(codes.split(), *patient, **more)
    return [f"{each.rule} {' '.join(each.codes)}" for each in found]


@pytest.mark.parametrize(
    ("codes", "faults"),
    [
        ("K35.80 I10 Z87.891 0DTJ4ZZ 8140/3", []),
        ("ZZZ 0 KO2", ["no_code ZZZ", "no_code 0", "no_code KO2"]),
        ("J18.9 K07.4 S52.521Z", ["unknown_code K07.4", "unknown_code S52.521Z"]),
        ("M17.1 0DTJ", ["not_final M17.1", "not_final 0DTJ"]),
        ("E11.9 E10.9", ["excludes1 E11.9 E10.9"]),
        ("R17 K70.30", ["excludes1 R17 K70.30"]),  # The note is the block's.
        ("E11.42 G63", ["excludes1 E11.42 G63"]),  # "E08-E13 with .42"
        ("E11.9 G63", []),
        ("E11.9 R40.0", []),
        ("W19.XXXA S72.001A", ["principal W19.XXXA"]),
        ("0DTJ4ZZ F02.80 G30.9", ["principal F02.80"]),
        ("Z79.01", ["principal Z79.01"]),
        ("T45.515A", ["principal T45.515A"]),
        ("T45.511A", []),
        ("Z51.11 C50.911", []),
        ("I13.0 I50.9", ["missing_code I13.0"]),
        ("I13.0 I50.9 N18.30", []),
        ("I12.0 N18.30", ["missing_code I12.0"]),
        ("E11.22 N18", ["not_final N18"]),
        ("", []),
    ],
)
def test_a_record_breaks_these_rules(codes, faults):
    assert broken(codes) == faults


@pytest.mark.parametrize(
    ("code", "sex", "age", "rules"),
    [
        ("C61", "F", 70, ["sex"]),
        ("C50.911", "M", 70, ["sex"]),
        ("C50.921", "M", 70, []),
        ("0UT94ZZ", "M", None, ["sex"]),
        ("O21.0", "M", 80, ["sex", "age"]),
        ("Z38.00", None, 0.9, []),
        ("Z38.00", None, 1, ["age"]),
        ("G30.9", "F", 3, ["age"]),
        ("C61", None, None, []),
    ],
)
def test_sex_and_age(code, sex, age, rules):
    assert [each.rule for each in checks.check_record([code], sex, age)] == rules


def test_a_long_record_has_every_pair_that_excludes_itself_in_its_order():
    codes = random.Random(0).sample([code for code in cie10es.codes() if code < "O"], 250)
    pairs = [pair for pair in itertools.combinations(codes, 2) if checks.excludes(*pair)]
    assert pairs == [v.codes for v in checks.check_record(codes) if v.rule == "excludes1"] != []


def test_exemption_from_present_on_admission():
    assert all(map(checks.is_poa_exempt, ["Z79.4", "I25.2", "Q21.0", "S72.001D"]))
    assert not any(map(checks.is_poa_exempt, ["I10", "S72.001A", "Z16.12", "B2111ZZ"]))


def test_official_flags_take_the_place_of_ours():
    flags = {"I10": frozenset({"male"})}
    assert broken("Z79.01 I10 0VT00ZZ", "F", flags=flags) == ["sex I10", "sex 0VT00ZZ"]


def test_another_catalogue_is_not_held_to_the_clinical_edition():
    who = Catalogue("icd10", dict.fromkeys(["K07", "K07.4", "E10.9", "E11.9", "C61"], ("",)))
    found = broken("K07.4 E10.9 E11.9 K07 C61 J96.01", "F", catalogue=who)
    assert found == ["not_final K07", "unknown_code J96.01", "sex C61"]
    assert broken("Y77 X01", "M", catalogue=Catalogue("icpc2", {"X01": ("",), "Y77": ("",)})) == []


def test_the_rules_name_only_real_codes():
    rules = read_toml("checks.toml")
    lines = [line for own in rules["flags"].values() for line in own]
    lines += [*rules["requires"], *rules["requires"].values()]
    named = " ".join(line.partition(" with ")[0] for line in lines).replace("-", " ").split()
    assert [code for code in named if not exists(code, "cm")] == []


def test_the_synthetic_discharges_keep_the_rules(shared):
    lines = (shared / "data/notes/discharges/train.jsonl").read_text("utf-8").splitlines()
    faulty = [
        row["id"]
        for row in map(json.loads, lines)
        if checks.check_record(
            [row["principal"], *row["codes"], *row["procedures"]], row["sex"], row["age"]
        )
    ]
    assert len(faulty) <= len(lines) / 10
