"""The encoder with a vector for each code, with layers and with none."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from cascade import Cascade, CascadeError, train
from cascade.models.embeddings import Embeddings
from cascade.models.encoders import Pretrained
from cascade.models.folder import FUSED_WEIGHTS
from cascade.models.tokens import Window
from cascade.training.code_vectors import CodeLearner
from tests.support.toy import CODED, DISEASES, FILLER, coded_notes, toy_notes, write_catalogue


@pytest.fixture(scope="module")
def bare(encoder):
    """No ranker, so that the encoder answers alone."""
    off = dict.fromkeys(("lexical", "titles", "baselines"), False)
    return off | {"encoder": str(encoder), "encoder_layers": 0, "precision": "fp32", "test_size": 0}


def train_and_spy(*arguments, **options):
    """The model, and its network as training left it."""
    learners, finished = [], CodeLearner.finished
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CodeLearner, "finished", lambda it: learners.append(it) or finished(it))
        return train(*arguments, **options), learners[0].eval()


def assert_answers_as_trained(model, learner, texts):
    cascade = model.scorer.cascade
    tokenizer = cascade.architecture.tokenizer
    notes = [tokenizer.windows(note) for note in tokenizer.encode(texts)]
    expected = learner.logits(notes, 512)
    found = cascade.runtimes[0].logits(notes, 512)
    np.testing.assert_allclose(found[:, : expected.shape[1]], expected, atol=0.02)


def test_embeddings_alone_learn_and_predict_with_no_torch(bare, tmp_path):
    model, learner = train_and_spy(toy_notes(), bare, out=tmp_path / "model")
    clues = [words for _, words in DISEASES.values()]
    found = [prediction.suggestions[0].label for prediction in model.predict(clues)]
    assert found == list(DISEASES)
    assert_answers_as_trained(model, learner, [*clues, "", "leve " * 700])
    script = (
        "import sys; from cascade import Cascade; "
        "print(Cascade.load(sys.argv[1]).predict(['placas escamas'])[0].suggestions[0].label, "
        "'torch' in sys.modules)"
    )
    command = [sys.executable, "-c", script, model.folder]
    assert subprocess.check_output(command, text=True).split() == ["psoriasis", "False"]


def test_a_word_of_one_patient_leaves_no_trace(bare):
    def weights(secret):
        notes = toy_notes(8)
        for number, note in enumerate(notes):
            note["split"] = "train"
            if number < 2:
                note |= {"patient": "one", "text": f"{note['text']} {secret}"}
        settings = {"split": "column", "anonymize": "none", "epochs": 1}
        model = train(notes, bare | settings)
        return load_file(model.folder / FUSED_WEIGHTS)

    # The first is unknown to the tokenizer. The second is a token, and a word of the dictionary.
    plain, named, rare = weights(""), weights("Zorzalitis"), weights("importante")
    assert all(np.array_equal(plain[name], named[name]) for name in plain)
    token = Pretrained(bare["encoder"]).tokenizer.token_to_id("importante")
    assert np.array_equal(plain["words"][token], rare["words"][token])


@pytest.mark.parametrize("layers", [0, 1])
def test_each_code_attends_to_its_own_words(quick, tmp_path, layers):
    catalogue = write_catalogue(tmp_path)
    with catalogue.open("a", encoding="utf-8") as file:
        file.write("Y96,ulcerada costra labio\nY97,importante extrema enfermedad\n")
    settings = {"catalogue": catalogue, "encoder_layers": layers, "baselines": False}
    settings |= {"test_size": 0, "head_learning_rate": 1e-2, "learning_rate": 1e-3}
    model, learner = train_and_spy(coded_notes(80), quick | settings)
    texts = [" ".join(["placas escamas", *FILLER, *FILLER, "comedones pústulas"])]
    texts += ["ulcerada costra labio", "importante extrema enfermedad"]
    assert_answers_as_trained(model, learner, texts)

    codes = np.array([disease.code for disease in model.manifest.diseases])
    both, named, other = model.scorer.cascade.score(texts).log_probs
    trained = len(CODED)
    assert set(codes[np.argsort(-both[:trained])[:2]]) == {"L40", "L70"}
    # No note has these two, and only their names tell them apart.
    [lead] = (named - other)[codes == "Y96"] - (named - other)[codes == "Y97"]
    assert lead > 0.1


def test_an_encoder_keeps_its_first_layers(encoder):
    whole = Pretrained(str(encoder))
    cut = whole.first_layers(0).load()
    assert (len(cut.encoder.layer), len(whole.load().encoder.layer)) == (0, 1)
    assert torch.equal(*(each.get_input_embeddings().weight for each in (cut, whole.load())))
    with pytest.raises(CascadeError, match=r"encoder_layers is 2, and .* has 1"):
        whole.first_layers(2)


def test_a_chain_needs_layers(bare):
    with pytest.raises(CascadeError, match="architecture=fused, or raise encoder_layers"):
        train(toy_notes(5), bare | {"architecture": "chain"})


def test_long_notes_get_the_same_logits_in_any_batch(monkeypatch):
    random = np.random.default_rng(0)
    tables = (random.normal(size=shape).astype("f4") for shape in ((9, 4), (5, 4), 5))
    network = Embeddings(*tables)
    notes = [[Window(random.integers(9, size=3), 3) for _ in range(n)] for n in (1, 7, 1, 2)]
    together = network.logits(notes, 0)
    monkeypatch.setattr("cascade.models.embeddings._CELLS_AT_A_TIME", 10)
    np.testing.assert_allclose(network.logits(notes, 0), together, rtol=1e-5)


@pytest.mark.parametrize("layers", [0, 1])
def test_among_many_notes_it_reads_a_typo_as_the_word_meant(bare, layers, monkeypatch, tmp_path):
    for module in ("stages", "code_vectors"):
        monkeypatch.setattr(f"cascade.training.{module}.MANY_NOTES", 50)
    settings = {"encoder_layers": layers, "architecture": "fused", "max_queries": 0, "epochs": 2}
    # The tokenizer has the notes' words, and not the diseases' names.
    rows = [row | {"label": DISEASES[row["label"]][1]} for row in toy_notes()]
    _, learner = train_and_spy(rows, bare | settings, out=tmp_path / "model")
    model = Cascade.load(tmp_path / "model")
    right, slipped, other = model.scorer.cascade.score(
        ["comedones", "comdeones", "xomdeones"]
    ).log_probs
    np.testing.assert_allclose(slipped, right, atol=1e-5)
    assert not np.allclose(other, right, atol=1e-3)
    assert_answers_as_trained(model, learner, ["placas escamas", "", "leve codos " * 400])


def test_among_many_notes_embeddings_alone_learn_the_order_of_words(bare, monkeypatch):
    monkeypatch.setattr("cascade.training.code_vectors.MANY_NOTES", 50)
    orders = {"primero": "placas comedones", "segundo": "comedones placas"}
    rows = [
        {"text": f"{text} {a} {b}", "label": label}
        for label, text in orders.items()
        for a, b in itertools.permutations(FILLER[:8], 2)
    ]
    model = train(rows, bare | {"epochs": 20, "head_learning_rate": 1e-2})
    answers = model.predict([f"{text} {FILLER[0]}" for text in orders.values()])
    assert [each.suggestions[0].label for each in answers] == list(orders)
    assert min(each.suggestions[0].probability for each in answers) > 0.8
