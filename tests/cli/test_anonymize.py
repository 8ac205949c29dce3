import json

import pytest


@pytest.fixture
def notes(tmp_path):
    path = tmp_path / "notas.csv"
    path.write_text(
        "id;texto;diagnóstico;paciente;fecha;médico\n"
        "007;Acude Inés Ibáñez, placa de 3 cm;psoriasis;Zuqui;01/02/2024;Ruiz\n"
        "008;zuqui mejora;psoriasis;Zuqui;01/03/2024;Ruiz\n"
        "009;;acné;;;\n",
        "utf-8",
    )
    return path


def rows(outcome):
    assert outcome.status == 0, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_keeps_only_safe_columns_and_says_so(cli, notes):
    outcome = cli("anonymize", notes)
    first, second, empty = rows(outcome)
    assert first == {
        "id": "007",
        "text": "Acude [Entidad], placa de 3 cm",
        "label": "psoriasis",
        "patient": second["patient"],
    }
    assert second["text"] == "[Entidad] mejora"
    assert empty == {"id": "009", "text": "", "label": "acné", "patient": None}
    assert "médico, fecha" in outcome.err
    assert "zuqui" not in (outcome.out + outcome.err).lower()


def test_options_reach_the_anonymizer(cli, notes):
    first = rows(
        cli(
            "anonymize",
            notes,
            "--spans",
            "--profile=strict",
            "--keep-measurements",
            "--allow",
            "Ibáñez",
        )
    )[0]
    assert first["text"] == "Acude [Entidad] Ibáñez, placa de 3 cm"
    assert first["spans"] == [{"start": 6, "end": 10, "kind": "name"}]


def test_pseudonyms_match_between_runs_only_with_a_key(cli, notes, tmp_path):
    def patient(*options):
        return rows(cli("anonymize", notes, *options))[0]["patient"]

    key = tmp_path / "key"
    key.write_text("0123456789abcdef")
    keyed = patient("--key-file", key)
    key.write_bytes(b"\xef\xbb\xbf0123456789abcdef\r\n")
    # The value is fixed for good: users join the outputs of different releases on it.
    assert keyed == patient("--key-file", key) == "P0b4e53a60b7ca3e0a741"
    assert len({keyed, patient(), patient()}) == 3


def test_warns_when_the_id_is_the_patient(cli, tmp_path):
    (tmp_path / "notes.csv").write_text("id,text,patient\n1234,eccema,1234\n")
    assert "ids are not masked" in cli("anonymize", tmp_path / "notes.csv").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--profile", "paper"], "needs the official lists"),
        (["--key-file", "missing"], "does not exist"),
        (["--key-file", "short"], "could be guessed"),
        (["--lists", "missing"], "not a folder"),
    ],
)
def test_a_mistake_writes_nothing(cli, notes, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "short").write_text("secret")
    outcome = cli("anonymize", notes, "-o", "out.csv", *options)
    assert outcome.status == 2
    assert message in outcome.err
    assert not (tmp_path / "out.csv").exists()


def test_will_not_overwrite_its_input(cli, notes):
    assert cli("anonymize", notes, "-o", notes).status == 2
    assert "Ibáñez" in notes.read_text("utf-8")


def test_names_in_dropped_columns_are_masked_in_the_text(cli, tmp_path):
    (tmp_path / "notes.csv").write_text(
        "NHC;Paciente;Primer apellido;Servicio;Nota\n"
        "4471;Zuqui;Tronco;Curas;zuqui tronco sigue con curas\n"
        "4472;Ana;Gil;Curas;placa en tronco\n"
    )
    texts = [row["text"] for row in rows(cli("anonymize", tmp_path / "notes.csv"))]
    assert texts == ["[Entidad] sigue con curas", "placa en tronco"]


def test_a_folder_is_no_key_file(cli, notes, tmp_path):
    outcome = cli("anonymize", notes, "--key-file", tmp_path)
    assert outcome.status == 2
    assert "is a folder, and --key-file takes a file" in outcome.err


def test_file_names_that_identify_someone_do_not_go_out(cli, tmp_path):
    plain = ["a", "alta_urgencias_03", "caso 0000012", "nota1", "psoriasis/informe-2"]
    named = ["12.345.678-Z", "garcia_lopez_ana", "InformeRosaBlanco", "PEREZ/alta", "nhc445566"]
    for name in plain + named:
        (path := tmp_path / "notes" / f"{name}.txt").parent.mkdir(parents=True, exist_ok=True)
        path.write_text("tos")
    outcome = cli("anonymize", tmp_path / "notes")
    ids = {row["id"] for row in rows(outcome)}
    assert (len(ids), ids & {*plain, *named}) == (10, set(plain))
    assert "replaced by pseudonyms: 5" in outcome.err
