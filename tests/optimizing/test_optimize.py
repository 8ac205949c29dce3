import hashlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cascade import Cascade, CascadeError, optimize, train
from cascade.inference.early_exit import leads
from cascade.models.optimized import EarlyExit
from cascade.training.optimizing import export
from tests.support.scores import by_code
from tests.support.toy import coded_notes, toy_notes, write_catalogue, write_jsonl

DATA = Path(__file__).parent / "data"
STORED_CHAIN = Path(__file__).parents[1] / "models" / "data" / "v1-chain"
NOTES = toy_notes(20, seed=7)
TEXTS = [note["text"] for note in NOTES[:12]] + ["piel zona " * 400 + "comedones", "leve"]


def digests(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def with_no_exit(model, texts):
    return model.scorer.rank(model.scorer.analyse(texts))


def report_of(model):
    return json.loads((model.folder / "optimization.json").read_bytes())


@pytest.fixture(scope="module")
def copy(fused_model, tmp_path_factory):
    before = digests(fused_model.folder)
    made = optimize(fused_model, NOTES, out=tmp_path_factory.mktemp("optimized") / "model")
    assert digests(fused_model.folder) == before
    return made


@pytest.fixture(scope="module")
def chain_copy(tmp_path_factory):
    return optimize(STORED_CHAIN, out=tmp_path_factory.mktemp("chain") / "copy", max_changed=0)


@pytest.fixture(scope="module")
def coding_original(quick, tmp_path_factory):
    settings = {**quick, "epochs": 2, "architecture": "fused", "freeze_embeddings": False}
    catalogue = write_catalogue(tmp_path_factory.mktemp("catalogue"))
    return train(coded_notes(), {**settings, "catalogue": catalogue})


@pytest.fixture(scope="module")
def coding_copy(coding_original, tmp_path_factory):
    out = tmp_path_factory.mktemp("coding") / "copy"
    return optimize(coding_original, coded_notes(60, seed=1), out=out)


@pytest.fixture
def exported_once(copy, monkeypatch):
    """Tracing takes seconds, so later copies of the same model take the first one's graph."""
    graph = export.onnx_ir.load(copy.folder / "weights" / "fused.onnx")
    monkeypatch.setattr(export, "_graph", lambda _: graph)


@pytest.fixture
def half_sure(copy):
    """The copy with an exit that half of the texts take, and which those are."""
    model = Cascade.load(copy.folder)
    lead = leads(model.manifest.task, model.scorer.score_words(TEXTS).log_probs)
    model.manifest.components.early_exit = EarlyExit(lead=np.median(lead))
    return model, lead >= np.median(lead)


def test_int8_gives_the_originals_probabilities(copy, fused_model):
    ours, theirs = (model.scorer.cascade.score(TEXTS) for model in (copy, fused_model))
    assert np.exp(ours.log_probs) == pytest.approx(np.exp(theirs.log_probs), abs=0.03)
    # Each fork's logits too, from which `stages` comes. They reach 6, and int8 moves them 1%.
    ours, theirs = (model.scorer.cascade.architecture for model in (copy, fused_model))
    notes = [theirs.tokenizer.windows(note) for note in theirs.tokenizer.encode(TEXTS)]
    assert ours.network.logits(notes, 512) == pytest.approx(
        theirs.network.logits(notes, 512), abs=0.1
    )


def test_a_stored_chain_is_optimized_with_one_table_of_words(chain_copy):
    made = chain_copy
    assert made.manifest.components.early_exit is None
    ours, theirs = (
        model.scorer.cascade.score(TEXTS) for model in (made, Cascade.load(STORED_CHAIN))
    )
    assert np.exp(ours.log_probs) == pytest.approx(np.exp(theirs.log_probs), abs=0.03)
    assert len(list(made.folder.rglob("*.words.*"))) == 1


def test_a_catalogue_model_of_several_diagnoses_keeps_its_selections(coding_copy, coding_original):
    made, model = coding_copy, coding_original
    measured = report_of(made)["measured"]
    assert measured["skipped_encoder"] > 0
    # The notes give codes, and the model's labels are titles.
    assert measured["optimized"]["accuracy"] > 0.9
    assert report_of(made)["thresholds"] == {"accept": "unaffected"}
    texts = [note["text"] for note in coded_notes(30, seed=2)]
    ours, theirs = (np.exp(by_code(with_no_exit(each, texts))) for each in (made, model))
    assert ours == pytest.approx(theirs, abs=0.03)
    ours, theirs = (
        [{s.code for s in answer.suggestions if s.selected} for answer in each.predict(texts)]
        for each in (made, model)
    )
    assert sum(one != other for one, other in zip(ours, theirs, strict=True)) <= 1


def test_a_model_with_no_encoder_is_copied_as_it_is(cli, coding_model, tmp_path):
    done = cli("optimize", coding_model.folder, "--out", tmp_path / "copy")
    assert (done.status, "has no encoder" in done.err) == (0, True)
    assert digests(tmp_path / "copy") == digests(coding_model.folder)


def test_the_copy_is_a_sealed_model_of_its_own(copy, fused_model, tmp_path):
    assert copy.manifest.id != fused_model.manifest.id == copy.manifest.components.int8.source
    assert not {"fused.safetensors", "shared.safetensors", "metrics.json"} & {*digests(copy.folder)}
    assert b"site-packages" not in (copy.folder / "weights" / "fused.onnx").read_bytes()
    copy.save(tmp_path / "saved")
    with (tmp_path / "saved" / "weights" / "fused.onnx").open("ab") as graph:
        graph.write(b"\0")
    with pytest.raises(CascadeError, match=r"fused\.onnx is damaged"):
        Cascade.load(tmp_path / "saved")


def test_it_reports_what_changed_and_refits_on_labels(copy, fused_model):
    report = report_of(copy)
    measured = report["measured"]
    assert measured["notes"] == measured["labelled_notes"] > 100
    assert measured["skipped_encoder"] > 0.8 * measured["notes"]
    assert measured["optimized"]["accuracy"] == measured["original"]["accuracy"] > 0.95
    assert report["thresholds"]["coverage"] == "refitted"
    assert len(copy.manifest.components.conformal) == measured["notes"]
    assert copy.manifest.components.acceptance.notes == measured["notes"]


def test_labels_count_in_any_spelling(copy, fused_model, exported_once, tmp_path):
    shouted = [{**note, "label": note["label"].upper()} for note in NOTES]
    made = optimize(fused_model, shouted, out=tmp_path / "copy")
    assert made.manifest.components.acceptance.levels
    assert made.manifest.components == copy.manifest.components


def test_only_unsure_notes_reach_the_encoder(half_sure):
    model, sure = half_sure
    scores, cheap = model.scorer.score(TEXTS), model.scorer.score_words(TEXTS)
    full = with_no_exit(model, TEXTS)
    expected = np.where(sure[:, None], by_code(cheap), by_code(full))
    assert by_code(scores) == pytest.approx(expected, abs=1e-5)
    assert scores.stages.keys() == full.stages.keys()
    model.scorer.cascade.architecture.network = None
    for prediction in model.predict(
        [t for t, s in zip(TEXTS, sure, strict=True) if s], explain=True
    ):
        assert prediction.stages["disease"] == prediction.suggestions[0].label
        assert prediction.reasons


def test_a_note_that_the_encoder_cuts_is_counted_in_its_own_row(half_sure):
    model, sure = half_sure
    assert model.scorer.score([TEXTS[sure.argmax()], "leve " * 5000]).cut == [1]


def test_a_notes_answer_depends_on_no_other(half_sure, monkeypatch):
    from cascade.models import onnx_runtime

    model, _ = half_sure
    alone = np.vstack([by_code(model.scorer.score([text])) for text in TEXTS])
    monkeypatch.setattr(onnx_runtime, "_thread_count", lambda: 3)
    assert by_code(model.scorer.score(TEXTS)) == pytest.approx(alone, abs=1e-5)


def test_the_command_takes_unlabelled_notes(cli, fused_model, exported_once, tmp_path):
    notes = write_jsonl(tmp_path / "notes.jsonl", [{"text": note["text"]} for note in NOTES])
    done = cli("optimize", fused_model.folder, "--data", notes, "--out", tmp_path / "copy")
    assert done.status == 0, done.err
    report = json.loads(done.out)
    assert report["thresholds"] == {"coverage": "carried_over", "accept": "unaffected"}
    assert "accuracy" not in report["measured"]["optimized"]
    assert "skipped the encoder" in done.err
    again = cli("optimize", fused_model.folder, "--out", tmp_path / "copy")
    assert "Add --overwrite" in again.err
    again = cli("optimize", fused_model.folder, "--out", tmp_path / "copy", "--overwrite")
    assert "unmeasured" in again.err
    assert Cascade.load(tmp_path / "copy").manifest.components.early_exit.usual_length


def test_of_the_training_notes_only_the_held_out_ones_count(fused_model, exported_once, tmp_path):
    sizes = fused_model.manifest.split_sizes
    made = optimize(fused_model, toy_notes(), out=tmp_path / "copy")
    assert report_of(made)["measured"]["notes"] == sizes["calibration"] + sizes["test"]
    split = (fused_model.folder / "split.csv").read_text(encoding="utf-8")
    learned = [note for note in toy_notes() if f"{note['id']},train" in split]
    with pytest.raises(CascadeError, match="learned from every note here"):
        optimize(fused_model, learned, out=tmp_path / "other")
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]


def test_it_is_compared_with_its_original(cli, copy, fused_model, tmp_path):
    notes = write_jsonl(tmp_path / "notes.jsonl", toy_notes(5, seed=9))
    done = cli("compare", fused_model.folder, copy.folder, notes, "--out", tmp_path / "comparison")
    assert done.status == 0, done.err
    assert copy.manifest.id in (tmp_path / "comparison" / "comparison.json").read_text("utf-8")


def test_every_command_takes_every_kind_of_copy_without_torch(
    copy, chain_copy, coding_copy, tmp_path
):
    notes = write_jsonl(tmp_path / "notes.jsonl", toy_notes(4, seed=9))
    coded = write_jsonl(tmp_path / "coded.jsonl", coded_notes(24, seed=3))
    cases = [
        (copy.folder, notes, "--accept=0.8"),
        (chain_copy.folder, notes, "--coverage=0.5"),
        (coding_copy.folder, coded, "--accept=0.7"),
    ]
    script = Path(__file__).with_name("every_command.py")
    command = [sys.executable, script, tmp_path, json.dumps(cases, default=str)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1] == "Imported: nothing"
    for number, model in enumerate((copy, chain_copy, coding_copy)):
        out = tmp_path / str(number)
        rows = [json.loads(row) for row in (out / "rows.jsonl").read_bytes().splitlines()]
        served = json.loads((out / "served.json").read_bytes())["predictions"]
        assert {row["model"] for row in [*rows, *served]} == {model.manifest.id}
        assert [row["stages"] for row in served] == [row["stages"] for row in rows]
        assert any(row["reasons"] for row in rows)
        assert (out / "evaluation" / "metrics.json").is_file()
        assert (out / "drift" / "drift.json").is_file() == bool(model.manifest.components.drift)


def test_mistakes_are_refused_before_any_work(copy, fused_model, tmp_path):
    with pytest.raises(CascadeError, match="already optimized"):
        optimize(copy, out=tmp_path / "twice")
    for out in (fused_model.folder, fused_model.folder / "fast"):
        with pytest.raises(CascadeError, match="own folder"):
            optimize(fused_model, out=out, overwrite=True)
    with pytest.raises(CascadeError, match="max_changed is 2"):
        optimize(fused_model, out=tmp_path / "copy", max_changed=2)
    with pytest.raises(CascadeError, match="optimized for a CPU"):
        Cascade.load(copy.folder, device="cuda")
    assert not list(tmp_path.iterdir())


def test_a_version_1_copy_answers_as_it_did_without_torch():
    """Never regenerate it: it stands for the folders that users have."""
    expected = json.loads((DATA / "v1-expected.json").read_bytes())
    program = (
        "import json, os, sys; from cascade import Cascade;"
        "answers = Cascade.load(sys.argv[1]).predict(sys.argv[2:]);"
        "heavy = {'torch', 'transformers', 'sklearn', 'pandas', 'onnx'} & set(sys.modules);"
        "print(json.dumps([[a.suggestions[0].to_dict() for a in answers], list(heavy),"
        " os.environ['ORT_DISABLE_TELEMETRY']]))"
    )
    command = [sys.executable, "-c", program, DATA / "v1-optimized", *expected]
    firsts, heavy, no_telemetry = json.loads(subprocess.check_output(command))
    for first, then in zip(firsts, expected.values(), strict=True):
        assert {key: first[key] for key in then} == pytest.approx(then, abs=2e-3)
    assert (heavy, no_telemetry) == ([], "1")
