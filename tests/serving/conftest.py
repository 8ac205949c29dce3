import pytest

from cascade import train
from cascade.serving.review.advisor import Advisor
from cascade.serving.review.intake import add_notes
from cascade.serving.review.store import Store
from tests.serving.support import WORDS_ONLY, client_of, notes


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return train(notes(), WORDS_ONLY, out=tmp_path_factory.mktemp("served") / "model")


@pytest.fixture(scope="session")
def other_model(tmp_path_factory):
    return train(notes(seed=7), WORDS_ONLY, out=tmp_path_factory.mktemp("other") / "model")


@pytest.fixture(scope="module")
def service(model):
    with client_of(lambda: model, max_mb=0.1) as client:
        yield client


@pytest.fixture(scope="session")
def book(model):
    return Advisor(model).codebook


@pytest.fixture(scope="module")
def app(model, tmp_path_factory):
    with client_of(lambda: model, store=tmp_path_factory.mktemp("app") / "review.db") as client:
        yield client


@pytest.fixture
def store(model, tmp_path):
    """Six notes that are waiting."""
    add_notes(model, notes(2, seed=1), tmp_path / "review.db")
    return Store.open(tmp_path / "review.db")
