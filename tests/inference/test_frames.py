"""A model in a researcher's own tools: pandas, pickle and Ray Data."""

import gc
import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile

import pandas as pd
import platformdirs
import pytest

from cascade import Cascade, CascadeError, ReadOptions, train
from tests.support.machine import ROOT
from tests.support.toy import coded_notes, toy_notes

TEXTS = ["placas escamas codos", None, "comedones pústulas espalda"]


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([7, 3, 7]),
        pd.Index(["c", "a", "b"], name="visit"),
        pd.MultiIndex.from_tuples([(1, "x"), (1, "y"), (0, "x")], names=["ward", None]),
    ],
)
def test_a_frame_comes_back_flat_under_its_own_index(coding_model, index):
    notes = pd.DataFrame({"text": TEXTS}, index=index)
    found = coding_model.predict_frame(notes, k=3)
    pd.testing.assert_index_equal(found.index, index)
    assert found["code_1"].fillna("").tolist() == ["L40", "", "L70"]
    first = coding_model.predict(TEXTS[:1], k=3)[0].suggestions[0]
    assert found["probability_1"].iloc[0] == pytest.approx(first.probability)


def test_its_columns_are_those_of_the_csv_output(coding_model, cli, tmp_path):
    notes = pd.DataFrame({"text": TEXTS[::2], "ward": ["a", "b"]})
    notes.to_csv(tmp_path / "notes.csv", index=False)
    out = tmp_path / "out.csv"
    cli("predict", coding_model.folder, tmp_path / "notes.csv", "--keep", "ward", "-o", out)
    found = coding_model.predict_frame(notes, read=ReadOptions(keep=("ward",)))
    assert list(found) == list(pd.read_csv(out, encoding="utf-8-sig"))
    for none in (notes[:0], notes.assign(text="")):
        empty = coding_model.predict_frame(none)
        assert (len(empty), list(empty)) == (len(none), list(found.drop(columns="ward")))
        assert empty["probability_1"].dtype == float


def test_skipped_and_joined_rows_shift_no_other(coding_model):
    notes = pd.DataFrame({"id": [1, 2, 1, 3], "text": [TEXTS[0], "#N/A", "codos", TEXTS[2]]})
    read = ReadOptions(skip_bad=True, join_rows=True)
    found = coding_model.predict_frame(notes.set_axis(list("abcd")), read=read)
    assert found["code_1"].to_dict() == {"a": "L40", "d": "L70"}


def test_what_is_no_frame_is_refused(coding_model):
    with pytest.raises(CascadeError, match="takes a pandas DataFrame"):
        coding_model.predict_frame(pd.Series(TEXTS))


def test_a_pickle_names_the_folder_and_opens_that_model_alone(chain_model, coding_model, tmp_path):
    folder = shutil.copytree(chain_model.folder, tmp_path / "model")
    model = Cascade.load(folder, precision="fp32")
    stored = pickle.dumps(model)
    assert len(stored) < 1000
    assert pickle.loads(stored).predict(TEXTS[:1]) == model.predict(TEXTS[:1])
    coding_model.save(folder, overwrite=True)
    with pytest.raises(CascadeError, match="holds another model"):
        pickle.loads(stored)


def test_a_model_in_a_temporary_folder_is_not_pickled():
    settings = {"encoder": "none", "anonymize": "none", "catalogue": "none", "test_size": 0}
    with pytest.raises(CascadeError, match="temporary"):
        pickle.dumps(train(toy_notes(8), settings | {"titles": False}))


def test_the_manuals_ray_recipe_answers_as_predict_does(coding_model, tmp_path):
    pytest.importorskip("ray")
    page = (ROOT / "docs/how-to/gpus-and-clusters.md").read_text(encoding="utf-8")
    [recipe] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    notes = pd.DataFrame(coded_notes(40, seed=1))[["id", "text"]]
    notes.loc[3, "text"] = ""
    (tmp_path / "notes").mkdir()
    for part in (0, 1):
        notes[part::2].to_parquet(tmp_path / f"notes/{part}.parquet", index=False)
    coding_model.save(tmp_path / "model")

    # A cluster of its own with two workers, which uses loopback alone and reports to nobody.
    recipe = recipe.replace("ray.init(", "ray.init('local', num_cpus=3, num_gpus=0, ")
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    environment = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    environment |= {"HOME": tmp_path, "PYTHONPATH": ROOT, "PATH": os.environ["PATH"]}
    environment["XDG_CACHE_HOME"] = platformdirs.user_cache_dir()
    # Not under tmp_path, where the paths of Ray's sockets would be too long.
    with tempfile.TemporaryDirectory() as temporary:
        environment["RAY_TMPDIR"] = temporary
        command = [sys.executable, "-c", recipe.replace("else 500", "else 20")]
        subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=300)

    found = pd.read_parquet(tmp_path / "suggestions").set_index("id")
    assert sorted(found.index) == sorted(notes["id"])
    for prediction in coding_model.predict(notes, k=3):
        row = found.loc[prediction.id]
        for rank, suggestion in enumerate(prediction.suggestions[:3], 1):
            assert row[f"code_{rank}"] == suggestion.code
            assert row[f"probability_{rank}"] == pytest.approx(suggestion.probability, abs=1e-6)


@pytest.mark.parametrize("collecting", [False, True])
def test_predicting_leaves_the_garbage_collector_as_it_was(coding_model, collecting):
    (gc.enable if collecting else gc.disable)()
    coding_model.predict(TEXTS)
    found = gc.isenabled()
    gc.enable()
    assert found == collecting
