import datetime
import gc
import json
import shutil
import unicodedata

import numpy as np
import pandas as pd
import pytest
import torch
from datasets import Dataset

from cascade import Cascade, CascadeError, train
from cascade.inference.explain import blanked
from cascade.models.chain import Chain
from tests.support.toy import DISEASES, toy_notes, write_jsonl

NEW = toy_notes(5, seed=1)
TEXTS = [note["text"] for note in NEW]


@pytest.fixture(params=["chain_model", "fused_model"])
def model(request):
    return request.getfixturevalue(request.param)


def probabilities(model, texts):
    predictions = model.predict(texts, k=len(model.labels))
    by_label = [{s.label: s.probability for s in p.suggestions} for p in predictions]
    return np.array([[row[label] for label in DISEASES] for row in by_label])


def test_it_suggests_the_right_disease_with_its_code_and_relations(model):
    predictions = model.predict(NEW)
    assert [p.id for p in predictions] == [note["id"] for note in NEW]
    assert [p.suggestions[0].label for p in predictions] == [note["label"] for note in NEW]
    [acne] = model.predict(["comedones y pústulas en la espalda"])
    assert (acne.id, acne.suggestions[0].code, len(acne.suggestions)) == ("1", "L70", 2)
    assert acne.relations == {"type": "enfermedad", "site": "todo", "severity": "leve"}
    assert acne.stages == {**acne.relations, "disease": "acné"}


def test_the_encoder_learns_without_the_words(model):
    guesses = [prediction.stages["disease"] for prediction in model.predict(NEW)]
    assert np.mean([guess == note["label"] for guess, note in zip(guesses, NEW, strict=True)]) > 0.8


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_result_depends_on_neither_batch_nor_neighbours(model, precision):
    together = Cascade.load(model.folder, precision=precision)
    apart = Cascade.load(model.folder, precision=precision, batch_tokens=1)
    among = probabilities(together, [*TEXTS, "zona " * 700])[:-1]
    np.testing.assert_allclose(probabilities(apart, TEXTS), among, atol=1e-4)
    np.testing.assert_allclose(among.sum(axis=1), 1)


def test_nfc_and_nfd_give_the_same_result(model):
    text = "Lesión asimétrica con vesículas, de Inés Ibáñez"
    composed, decomposed = probabilities(model, [text, unicodedata.normalize("NFD", text)])
    np.testing.assert_allclose(composed, decomposed, atol=1e-6)


def test_every_kind_of_source_gives_the_same_result(chain_model, tmp_path):
    expected = chain_model.predict(NEW)
    path = write_jsonl(tmp_path / "notes.jsonl", NEW)
    for source in (path, str(path), pd.DataFrame(NEW), Dataset.from_list(NEW)):
        assert chain_model.predict(source) == expected


def test_an_empty_note_keeps_its_row(model):
    predictions = model.predict(["", "placas codos", " \n"], min_confidence=0.1)
    assert [(len(p.suggestions), p.review) for p in predictions] == [
        (0, True),
        (2, False),
        (0, True),
    ]


def test_stream_answers_before_it_has_read_everything(tmp_path, quick):
    model = train(
        toy_notes(), {**quick, "order": [], "epochs": 1, "anonymize": "none", "test_size": 0}
    )
    notes = iter(["placas codos"] * 100_000)
    assert next(model.stream(notes)).id == "1"
    assert len(list(notes)) > 50_000


def test_notes_are_anonymized_before_they_are_read(chain_model):
    [prediction] = chain_model.predict(["Remite la Dra. Olmedo por placas en codos."])
    assert prediction.text == "Remite la Dra. [Entidad] por placas en codos."
    assert "placas" not in repr(prediction) + json.dumps(prediction.to_dict())


def test_a_doubtful_note_gets_a_wider_set_and_a_review_mark(quick):
    noisy = [{**n, "label": "acné"} if i % 4 == 0 else n for i, n in enumerate(toy_notes(40))]
    model = train(noisy, {**quick, "order": [], "calibration_size": 0.3, "test_size": 0})
    texts = ["comedones pústulas espalda", "placas perlada fisuras"]
    bar = np.mean([prediction.suggestions[0].probability for prediction in model.predict(texts)])
    clear, vague = model.predict(texts, coverage=0.9, min_confidence=bar)
    assert len(clear.suggestions) < len(vague.suggestions)
    assert (clear.review, vague.review) == (False, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 0}, "one suggestion or more"),
        ({"coverage": 90}, "such as 0.9"),
        ({"coverage": 0.99}, "has 8 calibration notes, too few"),
        ({"min_confidence": 80}, "from 0 to 1"),
    ],
)
def test_a_request_that_cant_be_met_says_why(chain_model, arguments, message):
    with pytest.raises(CascadeError, match=message):
        chain_model.predict(TEXTS, **arguments)


def test_the_reason_is_the_telling_word_and_weighs_what_is_lost_without_it(model):
    text = "control desde hace meses, sin picor. lesión perlada. zona leve, revisión"
    [prediction] = model.predict([text], explain=True)
    first, [reason] = prediction.suggestions[0], prediction.reasons
    assert reason.phrase in ("perlada", "lesión perlada")
    rest = blanked(text, [(reason.start, reason.end)])
    left = probabilities(model, [rest])[0, list(DISEASES).index(first.label)]
    assert reason.weight == pytest.approx(first.probability - left, abs=1e-4)
    assert reason.weight > 0.3


def test_a_model_without_a_folder_can_be_saved_and_leaves_nothing_behind(quick, tmp_path):
    model = train(toy_notes(), {**quick, "order": ["site"], "epochs": 1, "test_size": 0})
    model.save(tmp_path / "kept")
    reloaded = Cascade.load(tmp_path / "kept", precision=quick["precision"])
    temporary = model.folder
    assert reloaded.labels == model.labels
    assert reloaded.predict(NEW) == model.predict(NEW)
    with pytest.raises(CascadeError, match="already holds a model"):
        model.save(tmp_path / "kept")
    del model
    gc.collect()
    assert not temporary.exists()


def test_running_out_of_memory_names_the_option(chain_model, monkeypatch):
    def exhaust(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Chain, "score", exhaust)
    with pytest.raises(CascadeError, match="Lower batch_tokens"):
        chain_model.predict(TEXTS)


def test_each_missing_or_damaged_file_gets_a_message(chain_model, tmp_path):
    needed = ["manifest.json", "codes.json", "encoder/config.json", "encoder/tokenizer.json"]
    needed += [f"weights/{name}.safetensors" for name in ("shared", "stage-2", "lexical")]
    folder = shutil.copytree(chain_model.folder, tmp_path / "model")
    for name in needed:
        whole = (folder / name).read_bytes()
        (folder / name).write_bytes(whole[: len(whole) // 2])
        with pytest.raises(CascadeError, match="damaged"):
            Cascade.load(folder)
        (folder / name).unlink()
        with pytest.raises(CascadeError, match=name):
            Cascade.load(folder)
        (folder / name).write_bytes(whole)


@pytest.mark.parametrize("kind", ["chain_model", "coding_model"])
def test_one_changed_byte_in_any_file_is_refused_by_name(kind, request, tmp_path):
    folder = shutil.copytree(request.getfixturevalue(kind).folder, tmp_path / "model")
    for path in [*folder.rglob("*.safetensors"), *folder.glob("encoder/*")]:
        whole = path.read_bytes()
        path.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
        with pytest.raises(CascadeError, match=f"{path.name} is damaged"):
            Cascade.load(folder)
        path.write_bytes(whole)
    for name, old, new in [
        ("codes.json", b"L40", b"L41"),
        ("manifest.json", b"clinical", b"strict"),
    ]:
        whole = (folder / name).read_bytes()
        (folder / name).write_bytes(whole.replace(old, new, 1))
        with pytest.raises(CascadeError, match=f"{name} is damaged"):
            Cascade.load(folder)
        (folder / name).write_bytes(whole)


def test_rows_carry_the_id_of_a_dated_model(chain_model, fused_model):
    rows = [prediction.to_dict() for prediction in chain_model.predict([*TEXTS, ""])]
    manifest = json.loads((chain_model.folder / "manifest.json").read_bytes())
    assert {row["model"] for row in rows} == {manifest["id"]} != {fused_model.manifest.id}
    assert (datetime.date.today() - datetime.date.fromisoformat(manifest["trained"])).days in (0, 1)


@pytest.mark.parametrize("change", [{"format_version": 99}, {"components": {"telepathy": {}}}])
def test_a_model_from_a_later_release_asks_for_an_upgrade(chain_model, tmp_path, change):
    manifest = json.loads((chain_model.folder / "manifest.json").read_bytes())
    (tmp_path / "manifest.json").write_text(json.dumps({**manifest, **change}))
    shutil.copy(chain_model.folder / "codes.json", tmp_path)
    with pytest.raises(CascadeError, match="Upgrade"):
        Cascade.load(tmp_path)


def test_an_overflow_is_an_error_and_never_a_suggestion(chain_model):
    model = Cascade.load(chain_model.folder)
    model.scorer.cascade.architecture.networks[0].head.bias[0] = float("inf")
    with pytest.raises(CascadeError, match="precision='fp32'"):
        model.predict(TEXTS)


def test_a_home_folder_may_be_given_as_a_tilde(chain_model, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    chain_model.save("~/model")
    assert Cascade.load("~/model").folder == tmp_path / "model"


def test_a_model_whose_folder_was_replaced_saves_no_other(chain_model, fused_model, tmp_path):
    chain_model.save(tmp_path / "model")
    loaded = Cascade.load(tmp_path / "model")
    fused_model.save(tmp_path / "model", overwrite=True)
    with pytest.raises(CascadeError, match="holds another model"):
        loaded.save(tmp_path / "copy")


def test_overwriting_spares_a_users_files_but_not_a_file_managers(chain_model, tmp_path):
    chain_model.save(tmp_path / "model")
    (tmp_path / "model" / ".DS_Store").touch()
    chain_model.save(tmp_path / "model", overwrite=True)
    (tmp_path / "model" / "weights" / "backup.safetensors").touch()
    with pytest.raises(CascadeError, match="backup"):
        chain_model.save(tmp_path / "model", overwrite=True)
