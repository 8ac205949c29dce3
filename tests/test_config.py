from pathlib import Path

import pytest

from cascade import CascadeError, Config
from cascade.config import FIRST_DEFAULTS, load_config

CONFIGS = Path(__file__).parents[1] / "configs"


def test_paper_config_is_the_papers_recipe_with_our_additions_off():
    paper = load_config(CONFIGS / "paper.yaml")
    assert (paper.batch_size, paper.learning_rate, paper.epochs) == (64, 1e-3, 10)
    assert (paper.min_examples, paper.max_classes) == (61, 25)
    assert (paper.order, paper.decoding) == (("type", "site", "severity"), "greedy")
    assert paper.encoder == Config().encoder == "PlanTL-GOB-ES/bsc-bio-ehr-es"
    assert (paper.lexical, paper.temperature) == (False, False)
    assert paper.passages is False
    assert (paper.max_windows, paper.calibration_size) == (1, 0)
    assert paper.model_dump(include=set(FIRST_DEFAULTS)) == FIRST_DEFAULTS


def test_a_file_of_the_first_release_keeps_its_defaults(tmp_path):
    (tmp_path / "old.yaml").write_text("format_version: 1\nepochs: 3\nwarm_start: true\n")
    (tmp_path / "new.yaml").write_text("epochs: 3\n")
    old, new = load_config(tmp_path / "old.yaml"), load_config(tmp_path / "new.yaml")
    assert (old.anonymize, old.assertions, old.hide_context) == ("strict", False, 0)
    assert (old.epochs, old.warm_start) == (3, True)
    assert (new.anonymize, new.assertions, new.hide_context) == ("clinical", "auto", 0.5)


def test_version_1_means_the_same_in_a_dict_as_in_a_file(tmp_path, caplog):
    (tmp_path / "old.yaml").write_text("format_version: 1\nepochs: 3\n")
    settings = {"format_version": 1, "epochs": 3}
    assert load_config(tmp_path / "old.yaml") == load_config(settings) == Config(**settings)
    assert load_config(settings) == Config(**FIRST_DEFAULTS, epochs=3) != Config(epochs=3)
    assert "assertions=false" in caplog.text
    assert load_config(settings | {"format_version": 2}) == Config(epochs=3)


def test_the_chain_is_the_default_and_fused_has_a_config():
    assert Config().architecture == "chain"
    assert load_config(CONFIGS / "fused.yaml").architecture == "fused"


def test_assignments_are_yaml_and_win_over_the_file():
    assignments = ["order=[type, site]", "learning_rate=1e-5", "max_classes=null", "anonymize=none"]
    config = load_config(CONFIGS / "paper.yaml", assignments)
    assert config.order == ("type", "site")
    assert (config.learning_rate, config.max_classes, config.anonymize) == (1e-5, None, "none")


@pytest.mark.parametrize(
    ("assignments", "message"),
    [
        (["epoch=3"], "Unknown setting epoch. Did you mean epochs?"),
        (["self=1"], "Unknown setting self"),
        (["split_column=2024-13-45"], "Put it in quotes"),
        (["passages=64"], "passages: Input should be 'auto', True or False, not 64"),
        (["epochs"], "expected KEY=VALUE"),
        (["epochs=0"], "epochs: Input should be greater than or equal to 1, not 0"),
        (["order=[type"], "--set order, line 1: not valid YAML"),
        (["order=type"], "expected a list"),
        (["order=[type, type]"], "twice"),
        (["order=[a, b, c, d]"], "up to three"),
        (["learning_rate=0,001"], "learning_rate: Input should be a valid number"),
        (["test_size=0.8"], "too little to train on"),
        (["context=predicted", "decoding=paths"], "needs context=gold"),
        (["architecture=fused", "context=predicted"], "architecture=fused needs"),
        (["format_version=3"], "Upgrade"),
    ],
)
def test_mistakes_name_the_setting(assignments, message):
    with pytest.raises(CascadeError) as error:
        load_config(None, assignments)
    assert message in str(error.value)


def test_implied_settings_follow_the_ones_that_imply_them():
    predicted = Config(context="predicted")
    assert predicted.decoding == "greedy"
    assert predicted.replace(context="gold").decoding == "paths"
    assert Config(split_column="fold").split == "column"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = tmp_path / "mine.yaml"
    path.write_bytes("# época\r\nepochs: 3\r\nrelations: tabla.csv\r\n".encode(encoding))
    assert load_config(path) == Config(epochs=3, relations=tmp_path / "tabla.csv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"epochs: 3\nseed: 1\nepochs: 4\n", "line 3: epochs is set twice"),
        (b"# \xe9poca\nepochs: 3\n", "Save it as UTF-8"),
        (b"id,text\n1,nota\n", "Notes are the first argument"),
        (b"order:\n\t- type\n", "line 2: not valid YAML"),
    ],
)
def test_a_bad_config_file_is_named_with_its_fault(tmp_path, content, message):
    path = tmp_path / "mine.yaml"
    path.write_bytes(content)
    with pytest.raises(CascadeError, match=r"mine\.yaml") as error:
        load_config(path)
    assert message in str(error.value)


def test_an_encoder_folder_is_found_beside_the_file_that_names_it(tmp_path):
    (tmp_path / "beto").mkdir()
    for name, expected in [("beto", str(tmp_path / "beto")), ("some/name", "some/name")]:
        (tmp_path / "config.yaml").write_text(f"encoder: {name}")
        assert load_config(tmp_path / "config.yaml").encoder == expected


def test_an_empty_file_does_not_pass_for_the_defaults(tmp_path):
    (tmp_path / "lost.yaml").write_bytes(b"\n")
    with pytest.raises(CascadeError, match=r"lost\.yaml is empty"):
        load_config(tmp_path / "lost.yaml")
