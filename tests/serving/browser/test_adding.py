"""Adding notes, and finding them again."""

import openpyxl
import pytest
from playwright.sync_api import expect

from cascade import CascadeError
from cascade.records.notes import read_notes
from cascade.serving.review.exporting import records_of
from tests.serving.support import listed


def choose(page, path):
    page.set_input_files("[type=file]", path)
    page.wait_for_selector("#understood > *")


def tick(page, name, value):
    with page.expect_response("**/review/inspect?*"):
        page.click(f"[name={name}][value={value}]")
    page.wait_for_selector("#upload:not([inert])")


def test_an_upload_shows_what_it_understood_before_it_adds(store, visit, tmp_path):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, month in enumerate(("Enero", "Febrero", "Marzo")):
        sheet = book.create_sheet(month)
        sheet.append(["Episodio", "Servicio", "Parte1", "Parte2"])
        sheet.append([f"00{number}", "DER", "<p>Acude Ramón Ibáñez.</p>", f"Placas desde {month}."])
    book.save(tmp_path / "altas.xlsx")
    page = visit("/add?language=es").page
    choose(page, tmp_path / "altas.xlsx")
    expect(page.locator("#understood .bad")).to_contain_text("Marque las columnas")
    for name, value in [("text_columns", "Parte1"), ("text_columns", "Parte2")]:
        tick(page, name, value)
    said = page.inner_text("#understood")
    assert "Estas hojas no se leen: Febrero, Marzo" in said and "Notas sin paciente" in said
    assert "se leen como texto sin formato" in said and "Acude [Nombre]" in said
    for name, value in [("sheets", "Febrero"), ("sheets", "Marzo"), ("keep", "Servicio")]:
        tick(page, name, value)
    assert "Se han leído 3 notas" in page.inner_text("#understood") and not listed(store)
    page.get_by_role("button", name="Añadir a la cola").click()
    expect(page.get_by_text("Se han añadido 3 notas.")).to_be_in_viewport()
    records = records_of(store, sorted(note.id for note in listed(store)))
    assert [(r.id, r.episode, r.kept) for r in records] == [
        (f"00{number}", f"00{number}", {"Servicio": "DER"}) for number in range(3)
    ]


def test_an_upload_is_read_as_its_path_is(store, visit, tmp_path):
    page = visit("/add?language=es").page
    (tmp_path / "pacientes.csv").write_text("".join(f"{n};Dolor de codo {n}\n" for n in range(6)))
    with pytest.raises(CascadeError):
        list(read_notes(tmp_path / "pacientes.csv"))
    choose(page, tmp_path / "pacientes.csv")
    assert "cabecera" in page.inner_text("#understood .bad")
    assert not page.locator("#understood button").count()

    (tmp_path / "A-17.txt").write_text("Placas en codos.")
    choose(page, tmp_path / "A-17.txt")
    page.get_by_role("button", name="Añadir a la cola").click()
    page.get_by_role("link", name="Empezar a codificar").wait_for()
    [read], [stored] = read_notes(tmp_path / "A-17.txt"), listed(store)
    assert (stored.name, stored.text) == (read.id, read.text)


def test_a_pasted_notes_answer_comes_into_view(store, visit):
    page = visit("/add").page
    page.fill("textarea", "Placas y escamas en codos.")
    page.fill("[name=episode]", "E-2025-000123456789-URG-0001")
    page.get_by_role("button", name="See its suggestions").click()
    expect(page.locator("#preview .proposed", has_text="L40")).to_be_in_viewport()
    page.get_by_role("button", name="Add it and code it").click()
    expect(page.locator(".note header")).to_contain_text("Episode E-2025-000123456789-URG-0001")
    visit("/add")
    page.wait_for_load_state("networkidle")
    assert page.input_value("textarea") == ""


def test_filters_search_every_state_and_count(reports, visit):
    long_id = "2.16.724.4.41.1.2025-000123456789-URG-000001"
    with reports.writing() as db:
        db.execute("UPDATE notes SET name = ? WHERE name = 'r3'", [long_id])
    coder = visit()
    coder.add("I10")
    page = coder.turn("Enter").turn("s").go("/queue").page

    def counts(typed):
        page.fill("[name=suggested]", typed)
        page.press("[name=suggested]", "Enter")
        page.wait_for_url(f"**suggested={typed}*")
        return page.inner_text("#matches"), page.locator(".tabs .count").all_inner_texts()

    assert counts("i10") == ("1 note matches.", ["0", "0", "1", "1"])
    assert counts("N13") == ("3 notes match.", ["1", "1", "1", "3"])
    link = page.get_by_role("link", name=long_id)
    assert link.evaluate("a => a.getBoundingClientRect().width <= a.closest('td').clientWidth")
    for wrong in ("/nowhere", "/queue?state=x"):
        assert coder.go(wrong).page.inner_text("h1") == "There is no such page"
