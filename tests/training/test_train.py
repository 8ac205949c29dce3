import csv
import json
import logging
import random

import pytest
import torch
from safetensors.torch import load_file

from cascade import Cascade, CascadeError, ReadOptions, evaluate, train
from cascade.training import stages
from cascade.training.loop import Loop
from tests.support.toy import FILLER, tiny_encoder, toy_notes, write_jsonl


@pytest.fixture
def single(quick):
    """The quickest model that still learns."""
    return {**quick, "order": [], "test_size": 0, "lexical": False}


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_a_chain_with_every_default_knows_its_notes_and_the_rest_of_the_catalogue(encoder):
    model = train(toy_notes(), {"encoder": str(encoder)})
    assert list(model.manifest.history) == ["type", "site", "severity", "disease"]
    texts = ["placas con escamas en codos", "Se descarta psoriasis. Sospecha de colelitiasis."]
    firsts = [prediction.suggestions[0].code for prediction in model.predict(texts)]
    assert firsts == ["L40", "K80"]
    metrics = json.loads((model.folder / "metrics.json").read_bytes())
    assert metrics["accuracy"] == 1 > metrics["baselines"]["majority"]["accuracy"]


def test_the_folder_stands_alone_and_records_its_split(chain_model):
    files = [path for path in chain_model.folder.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".safetensors", ".csv", ".md", ".html"}
    assert list(chain_model.folder.parent.iterdir()) == [chain_model.folder]
    split = {row["id"]: row["split"] for row in rows_of(chain_model.folder / "split.csv")}
    assert set(split) == {note["id"] for note in toy_notes()}
    tested = {row["id"] for row in rows_of(chain_model.folder / "predictions.csv")}
    assert tested == {name for name, part in split.items() if part == "test"}
    assert json.loads((chain_model.folder / "metrics.json").read_bytes())["accuracy"] == 1
    assert list(chain_model.manifest.history) == ["type", "site", "severity", "disease"]


@pytest.mark.parametrize(
    ("settings", "flattered"),
    [({}, ["type → disease"]), ({"context": "predicted"}, []), ({"architecture": "fused"}, [])],
)
def test_an_accuracy_given_the_true_relations_says_so(quick, caplog, settings, flattered):
    caplog.set_level(logging.INFO)
    model = train(
        toy_notes(), {**quick, "order": ["type"], "epochs": 1, "lexical": False, **settings}
    )
    marked = [line for line in caplog.messages if line.endswith("given the true relations")]
    assert [line.split(",")[0] for line in marked] == flattered
    report = (model.folder / "report.html").read_text(encoding="utf-8")
    assert ("given the true relations before it" in report) == bool(flattered)


def test_rows_set_aside_and_classes_dropped_are_counted(quick, caplog):
    rare = [{"id": f"r{i}", "text": f"rara {'x' * i}", "label": "rara"} for i in range(12)]
    unusable = [{"id": "u", "text": "sin etiqueta"}, {"id": "e", "text": " ", "label": "acné"}]
    settings = {**quick, "order": [], "epochs": 1, "min_examples": 13, "split": "random"}
    model = train([*toy_notes(), *rare, *unusable], settings)
    assert "Rows with no label, set aside: 1" in caplog.text
    assert "Notes with no text, set aside: 1" in caplog.text
    assert model.manifest.dropped_classes == {"rara": 12}
    metrics = json.loads((model.folder / "metrics.json").read_bytes())
    assert metrics["covered_share"] < 1
    assert metrics["accuracy_all_notes"] < metrics["accuracy"]


def test_absent_components_are_off(single):
    off = {"temperature": False, "calibration_size": 0, "anonymize": "none"}
    model = train(toy_notes(), {**single, **off, "freeze_embeddings": False, "assertions": False})
    manifest = json.loads((model.folder / "manifest.json").read_bytes())
    safeguards = {"outside", "acceptance", "drift"}
    assert set(manifest["components"]) == {"reading", "chain", "encoder_weights", *safeguards}
    files = {path.stem for path in (model.folder / "weights").iterdir()}
    assert files == {"stage-0", "rivals", "vocabulary"}
    assert model.predict(["placas escamas"])[0].suggestions[0].label == "psoriasis"
    with pytest.raises(CascadeError, match="no calibration notes"):
        model.predict(["placas"], coverage=0.9)


@pytest.mark.parametrize("architecture", ["chain", "fused"])
@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_a_half_precision_encoder_of_each_family_trains_on_full_windows(
    tmp_path, single, family, architecture
):
    encoder = tiny_encoder(tmp_path, family, torch.float16)
    notes = [*toy_notes(5), {"text": "placas " * 510, "label": "psoriasis"}]
    settings = {"encoder": str(encoder), "architecture": architecture, "order": ["type"]}
    model = train(notes, {**single, **settings, "epochs": 4, "precision": "bf16"})
    first, *_, last = model.manifest.history["disease"]
    assert last["loss"] < first["loss"]
    stored = [load_file(path) for path in (model.folder / "weights").glob("[sf]*")]
    assert {tensor.dtype for file in stored for tensor in file.values()} == {torch.float32}
    assert len(model.predict(["zona " * 510, "zona " * 5000])[1].suggestions) == 2


@pytest.mark.parametrize("passages", [True, False])
@pytest.mark.parametrize("architecture", ["chain", "fused"])
def test_a_deciding_word_past_token_512_is_read(single, architecture, passages, caplog):
    draw = random.Random(0)

    def long_notes(count):
        for label, word in [("psoriasis", "placas"), ("acné", "comedones")] * count:
            yield {"text": " ".join([*draw.choices(FILLER, k=540), *[word] * 20]), "label": label}

    notes, new = list(long_notes(16)), list(long_notes(8))
    settings = {**single, "architecture": architecture, "order": ["type"]}
    settings |= {"batch_size": 4, "epochs": 6, "passages": passages}
    assert evaluate(train(notes, settings), new).metrics["accuracy"] == 1
    cut = train(notes, {**settings, "max_windows": 1})
    assert "Training notes cut at 510 tokens" in caplog.text
    assert evaluate(cut, new).metrics["accuracy"] < 0.85


def test_predicted_context_gives_a_stage_the_earlier_guesses(single, monkeypatch):
    contexts = {}
    original = Loop.run

    def spy(loop, name, *arguments, **options):
        contexts[name] = [tuple(example.windows[0].ids) for example in loop.examples]
        return original(loop, name, *arguments, **options)

    monkeypatch.setattr(Loop, "run", spy)
    # A first stage that can't learn guesses wrong, so the two kinds of context differ.
    settings = {**single, "order": ["type"], "epochs": 1}
    settings |= {"learning_rate": 1e-9, "head_learning_rate": 1e-9}
    train(toy_notes(), settings)
    gold = dict(contexts)
    model = train(toy_notes(), {**settings, "context": "predicted"})
    assert contexts["type"] == gold["type"]
    assert contexts["type → disease"] != gold["type → disease"]
    assert model.manifest.components.chain.beam is None


@pytest.mark.parametrize("settings", [{}, {"context": "predicted"}, {"architecture": "fused"}])
def test_a_further_relation_can_lead_and_a_constant_one_needs_no_model(single, tmp_path, settings):
    table = tmp_path / "relations.csv"
    table.write_text("label,type,etiology\npsoriasis,x,inmune\nacné,x,hormonal\n", encoding="utf-8")
    notes = [note for note in toy_notes() if note["label"] in ("psoriasis", "acné")]
    model = train(notes, {**single, **settings, "order": ["type", "etiology"], "relations": table})
    assert "type" not in model.manifest.history
    [prediction] = model.predict(["comedones espalda"])
    assert prediction.stages == {"type": "x", "etiology": "hormonal", "disease": "acné"}


def test_the_model_remembers_its_text_columns_and_label_rules(single):
    def sections(notes):
        return [{"a": n["text"], "b": "control", "label": "?", "code": n["code"]} for n in notes]

    read = ReadOptions(text_columns=("a", "b"))
    settings = {**single, "lexical": True, "label_from": "category"}
    model = train(sections(toy_notes()), settings, read=read)
    assert len(model.labels) == 5
    assert evaluate(model, sections(toy_notes(3, seed=1))).metrics["accuracy"] == 1


def test_changed_data_meets_no_stale_cache(single, tmp_path):
    swap = {"psoriasis": "acné", "acné": "psoriasis"}
    swapped = [{**n, "label": swap.get(n["label"], n["label"])} for n in toy_notes(seed=2)]
    for notes, expected in ((toy_notes(), "psoriasis"), (swapped, "acné")):
        path = write_jsonl(tmp_path / "notes.jsonl", notes)
        train(path, {**single, "lexical": True}, out=tmp_path / "model", overwrite=True)
        [prediction] = Cascade.load(tmp_path / "model").predict(["placas escamas codos"])
        assert prediction.stages["disease"] == prediction.suggestions[0].label == expected


def test_a_collapsed_stage_is_reported(single, caplog):
    train(toy_notes(), single)
    assert "predicts one class" not in caplog.text
    train(toy_notes(), {**single, "learning_rate": 1, "weight_decay": 0})
    assert "disease predicts one class for every note" in caplog.text


def test_accumulating_gradients_changes_no_result(single, tmp_path):
    steady = {**single, "encoder": str(tiny_encoder(tmp_path, dropout=0)), "epochs": 2}
    whole, in_passes = (train(toy_notes(), {**steady, "batch_tokens": n}) for n in (4096, 40))
    assert in_passes.manifest.history["disease"][-1] == pytest.approx(
        whole.manifest.history["disease"][-1], abs=1e-3
    )


def test_running_out_of_memory_names_the_setting(single, monkeypatch):
    monkeypatch.setattr(stages, "build_network", lambda *_: torch.empty(2**50))
    with pytest.raises(CascadeError, match=r"Out of memory\. Lower batch_tokens"):
        train(toy_notes(), single)


def test_missing_word_lists_are_warned_of_and_never_stored(single, tmp_path, caplog):
    lists = tmp_path / "lists"
    lists.mkdir()
    (lists / "deny.txt").write_text("Zuriñaqui\n", encoding="utf-8")
    model = train(toy_notes(), {**single, "epochs": 1, "lexical": True, "lists": lists})
    files = (path for path in model.folder.rglob("*") if path.is_file())
    assert not any(b"zuri" in path.read_bytes().lower() for path in files)
    caplog.set_level(logging.WARNING)
    caplog.clear()
    [masked] = Cascade.load(model.folder, lists=lists).predict(["placas zuriñaqui"])
    assert (masked.text, caplog.text) == ("placas [Entidad]", "")
    Cascade.load(model.folder).predict(["placas"])
    assert "word lists that are missing" in caplog.text


@pytest.mark.parametrize(
    ("notes", "settings", "message"),
    [
        (["sin etiqueta"], {}, "no note has a label"),
        (toy_notes(), {"min_examples": 61}, "Lower min_examples"),
        (toy_notes(), {"order": ["etiology"]}, "no relation is called etiology"),
        (toy_notes(), {"precision": "fp16"}, "needs a GPU"),
    ],
)
def test_a_failed_run_says_why_and_leaves_nothing(single, tmp_path, notes, settings, message):
    if "precision" in settings and torch.cuda.is_available():
        pytest.skip("fp16 works here")
    with pytest.raises(CascadeError, match=message):
        train(notes, {**single, **settings}, out=tmp_path / "model")
    assert list(tmp_path.iterdir()) == []


def test_what_was_trained_is_scored_within_the_same_limits(single):
    model = train(toy_notes(), {**single, "epochs": 1, "precision": "bf16", "batch_tokens": 64})
    cascade = model.scorer.cascade
    dtypes = {network.encoder.dtype for network in cascade.architecture.networks.values()}
    assert (dtypes, cascade.batch_tokens) == ({torch.bfloat16}, 64)
