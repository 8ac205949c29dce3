from ontology import cie10es, tabular


def test_the_tree_has_every_code_of_the_official_list():
    listed = {code for code in tabular.bare_codes() if code[0].isalpha() and "-" not in code}
    placeholders = {code for code in listed if code.endswith("X")}
    assert {code.replace(".", "") for code in cie10es.codes()} == listed - placeholders


def test_a_seventh_character_stands_below_its_code():
    assert cie10es.children("W19") == ("W19.XXXA", "W19.XXXD", "W19.XXXS")
    assert cie10es.parent("T36.0X1") == "T36.0"
    assert cie10es.english("W19.XXXA") == "Unspecified fall, initial encounter"
    assert [cie10es.is_final(code) for code in ("W19", "W19.XXXA", "W19.9")] == [False, True, False]


def test_notes_are_those_of_the_code_or_block_itself():
    assert cie10es.notes("A00.0", "inclusion") == ("Classical cholera",)
    assert cie10es.blocks("A15.0") == ("A15-A19", "A00-B99")
    assert "congenital tuberculosis (P37.0)" in cie10es.notes("A15-A19", "excludes1")
    assert cie10es.notes("A15.0", "excludes1") == cie10es.notes("ZZZ", "excludes1") == ()
