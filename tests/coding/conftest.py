import pytest

from cascade.analysis import analyse
from cascade.coding import NameIndex, code_record, find_mentions
from cascade.labels.catalogues import load_catalogue
from ontology import pcs


@pytest.fixture(scope="session")
def index():
    return NameIndex.build({**load_catalogue("cie10es").titles, **pcs.procedure_names()})


@pytest.fixture
def mentions(index):
    return lambda text, names=index: find_mentions(analyse(text), names)


@pytest.fixture
def record(index):
    def record(text, names=index):
        analysis = analyse(text)
        return code_record(analysis, find_mentions(analysis, names))

    return record
