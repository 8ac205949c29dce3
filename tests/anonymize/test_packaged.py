import pytest

from anonymize import packaged


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """The cache's path, with the slow sources replaced by a list that counts its builds."""
    builds = []
    monkeypatch.setattr(packaged, "_cache_path", lambda: tmp_path / "cache" / "lexicon.json")
    monkeypatch.setattr(packaged, "_names", lambda: builds.append(1) or {"given": {"ana", "eva"}})
    monkeypatch.setattr(packaged, "_words", dict)
    monkeypatch.setattr(packaged, "_places", dict)
    return packaged._cache_path(), builds


def load():
    lexicon = packaged.packaged_lexicon.__wrapped__()
    words = ("ana", "eva", "an", "anas", "")
    return {"given": {word for word in words if lexicon.lists_with(word) == {"given"}}}


def test_is_built_once(cache):
    assert load() == load() == {"given": {"ana", "eva"}}
    assert len(cache[1]) == 1


def test_a_damaged_cache_is_built_again(cache):
    load()
    cache[0].write_text('{"given": "an')
    assert load() == {"given": {"ana", "eva"}}


def test_works_where_the_cache_cannot_be_written(cache):
    cache[0].parent.write_text("a file in the folder's place")
    assert load() == {"given": {"ana", "eva"}}
