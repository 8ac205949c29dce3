import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade.errors import CascadeError, naming_flags
from cascade.screening import TableOptions
from cascade.screening.cohort import Cohort
from cascade.screening.numbers import readings
from cascade.screening.studies import find_study
from tests.screening.tables import clinic, eyes, masses

OUTCOME = {"target": "outcome", "positive": "ill"}


def read(study, table, **options):
    with naming_flags():
        return Cohort(find_study(study), table, TableOptions(**options))


def with_cell(table, column, value):
    table = table.astype({column: object})
    table.loc[4, column] = value
    return table


@given(st.integers(-(10**9), 10**9))
def test_numbers_read_back_in_every_style(cents):
    english = f"{cents / 100:,.2f}"
    spanish = english.translate(str.maketrans(",.", ".,"))
    for cell in (english, spanish, spanish.replace(".", "\u00a0"), english.replace("-", "−")):
        assert set(readings(cell).values()) == {cents / 100}


@given(st.text("0123456789.,-+e _\u00a0٣²", max_size=8) | st.sampled_from(["inf", "1e999"]))
def test_any_text_is_a_finite_number_or_none(cell):
    assert all(np.isfinite(value) for value in readings(cell).values())


@pytest.mark.parametrize("cell", ["<5", "12 U/mL", "1,2,3", "1_000", "12 5", "inf", "5%"])
def test_near_numbers_are_not_read(cell):
    assert not readings(cell)


def test_a_spanish_spreadsheet_reads_as_the_clean_table(tmp_path):
    table = with_cell(masses(), "ca125", 12221)
    spanish = with_cell(table, "ca125", "12.221").rename(columns={"menopausica": "Menopáusica"})
    spanish["ascitis"] = spanish["ascitis"].map({0: "NO", 1: "Sí"})
    spanish.loc[0, "resultado"] = " MALIGNO"
    path = tmp_path / "masas.csv"
    body = spanish.to_csv(sep=";", decimal=",", index=False)
    path.write_text(f"Informe de ginecología\n\n{body};;;;;;;;\n", encoding="cp1252")
    clean, saved = read("adnexal", table), read("adnexal", path)
    assert saved.classes == ("benigno", "maligno")
    assert saved.truth.tolist() == clean.truth.tolist()
    for role, values in clean.values.items():
        assert saved.values[role].tolist() == values.tolist()


def test_a_number_that_could_be_thousands_needs_its_mark(tmp_path):
    path = tmp_path / "masses.csv"
    with_cell(masses().assign(diam_lesion=5), "ca125", "1.234").to_csv(path, index=False)
    with pytest.raises(CascadeError, match=r"line 6, column 'ca125': '1.234' may be .* --decimal"):
        read("adnexal", path)
    assert read("adnexal", path, decimal=",").values["ca125"][4] == 1234


@pytest.mark.parametrize("codes", [{1: 0, 3: 1}, {1: 1, 3: 2}, {1: "no", 3: 1}])
def test_another_coding_of_the_menopause_is_never_guessed(codes):
    table = masses()
    recoded = table.assign(menopausica=table["menopausica"].map(codes))
    with pytest.raises(CascadeError, match="--coding menopause=NO,YES"):
        read("adnexal", recoded)
    cohort = read("adnexal", recoded, codings={"menopause": (str(codes[1]), str(codes[3]))})
    assert cohort.values["menopause"].tolist() == (table["menopausica"] == 3).tolist()


def test_a_lone_1_means_premenopausal_only_under_the_studys_header():
    table = masses().assign(menopausica=1)
    assert not read("adnexal", table).values["menopause"].any()
    with pytest.raises(CascadeError, match="no certain meaning"):
        read("adnexal", table.rename(columns={"menopausica": "postmenopausal"}))


def test_headers_are_mapped_to_roles():
    table = masses().rename(columns={"ca125": "Marcador", "resultado": "AP"})
    with pytest.raises(CascadeError, match=r"no column for target, ca125(.|\n)*--column"):
        read("adnexal", table)
    cohort = read("adnexal", table, columns={"ca125": "marcador", "target": "AP"})
    assert cohort.values["ca125"].tolist() == table["Marcador"].tolist()


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (with_cell(clinic(), "marker", None), OUTCOME, "row 5: the value of 'marker' is missing"),
        (with_cell(clinic(), "marker", "N/A"), OUTCOME, "--drop-incomplete"),
        (with_cell(clinic(), "marker", "<5"), OUTCOME, "row 5, column 'marker': '<5' is not a num"),
        (with_cell(clinic(), "marker", "Pendiente, llamar a Ana"), OUTCOME, ": a long text is not"),
        (with_cell(clinic(), "outcome", "unsure"), OUTCOME, "3 different values"),
        (clinic().assign(outcome="ill"), OUTCOME, "one class only"),
        (clinic(12), OUTCOME, "too few rows: 6 patients"),
        (clinic().assign(id=["a", "b"] * 30), OUTCOME, "too few rows: 1 patient with"),
        (clinic(0), OUTCOME, "no rows"),
        (clinic().assign(name=clinic()["id"]), OUTCOME, "'name' holds text with 60 different"),
        (clinic(), {}, "--target"),
        (clinic().assign(outcome=[0, 1] * 30), {"target": "outcome"}, "--positive"),
        (clinic(), OUTCOME | {"positive": "sick"}, "never holds 'sick'"),
        (clinic(), OUTCOME | {"features": ["outcome"]}, "another role"),
        (clinic(), OUTCOME | {"exclude": ["nose"]}, "no column 'nose', which --exclude"),
        (clinic(), OUTCOME | {"exclude": ["marker,noise", "sex"]}, "no column left"),
        (clinic(), OUTCOME | {"columns": {"age": "noise"}}, "unknown role 'age'"),
    ],
)
def test_bad_tables_get_a_message_with_the_cause(table, options, message):
    with pytest.raises(CascadeError, match=message):
        read("custom", table, **options)


def test_a_wrong_unit_is_refused():
    with pytest.raises(CascadeError, match=r"'pachy_apex': .* out of range.* µm"):
        read("keratoconus", eyes().assign(pachy_apex=0.52))


def test_an_optional_column_left_empty_is_absent():
    assert read("keratoconus", eyes().assign(esfera="")).unused == ["esfera"]


def test_plus_and_minus_are_results_and_a_full_stop_makes_no_new_level():
    table = with_cell(clinic(), "sex", "F.").assign(outcome=["+", "-"] * 30)
    cohort = read("custom", table, target="outcome", positive="+")
    assert (cohort.classes, cohort.columns[-1].levels) == (("-", "+"), ("f", "m"))


def test_incomplete_rows_are_counted_when_dropped():
    cohort = read("custom", with_cell(clinic(), "noise", ""), drop_incomplete=True, **OUTCOME)
    assert (len(cohort.truth), cohort.dropped) == (59, 1)


def test_custom_learns_from_neither_ids_nor_constants(tmp_path):
    path = tmp_path / "saved_with_its_index.csv"
    clinic().assign(nhc=np.arange(60) // 2, site="north", blank="").to_csv(path)
    cohort = read("custom", path, exclude=["noise", "nhc"], **OUTCOME)
    assert [column.role for column in cohort.columns] == ["marker", "sex"]
    assert (cohort.group, len(set(cohort.patients))) == ("nhc", 30)
