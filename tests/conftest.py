import gc
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

# Tests need no download, and run side by side on few cores.
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
pytest.register_assert_rewrite("tests.support.machine")


def pytest_runtest_setup():
    """Each stage of a training ends with a full collection, which need not walk older objects."""
    gc.freeze()


@pytest.fixture(scope="module", autouse=True)
def unfrozen():
    """What was garbage already when it was frozen goes in a later automatic collection."""
    yield
    gc.unfreeze()


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a `cascade` command line in this process."""
    from cascade.cli.main import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora beside the checkout, which the project may not ship."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the public corpora are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The folder of a tiny random RoBERTa."""
    from tests.support.toy import tiny_encoder

    folder = tiny_encoder(tmp_path_factory.mktemp("encoder"))
    gc.freeze()
    return folder


@pytest.fixture(scope="session")
def quick(encoder):
    """Settings under which the toy notes train in a second or two."""
    from tests.support.toy import QUICK

    return {**QUICK, "encoder": str(encoder)}


@pytest.fixture(scope="session")
def chain_model(tmp_path_factory, quick):
    """A chain and the linear model, on a closed list. Tests must not change its folder."""
    from cascade import train
    from tests.support.toy import toy_notes

    settings = {**quick, "baselines": True}
    return train(toy_notes(), settings, out=tmp_path_factory.mktemp("chain") / "model")


@pytest.fixture(scope="session")
def fused_model(tmp_path_factory, quick):
    """A fused cascade and every source on words, on a closed list."""
    from cascade import train
    from tests.support.toy import toy_notes

    settings = {**quick, "architecture": "fused", "titles": True}
    return train(toy_notes(), settings, out=tmp_path_factory.mktemp("fused") / "model")


@pytest.fixture(scope="session")
def coding_model(tmp_path_factory):
    """A words-only model of several diagnoses a note, with a small catalogue."""
    from cascade import train
    from tests.support.toy import coded_notes, write_catalogue

    folder = tmp_path_factory.mktemp("coding")
    settings = {"encoder": "none", "catalogue": write_catalogue(folder)}
    return train(coded_notes(), settings, out=folder / "model")


@pytest.fixture(scope="session")
def catalogue_model(tmp_path_factory):
    """The first day's model, of all of CIE-10-ES and no notes."""
    from cascade import train

    return train(None, {"catalogue": "cie10es"}, out=tmp_path_factory.mktemp("first-day") / "model")
