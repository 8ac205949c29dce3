from ontology.catalogue import cie10_catalogue
from ontology.findings import findings_of, referrals_of
from ontology.resources import read_names


def test_every_category_with_findings_is_in_the_catalogue():
    findings = findings_of("icd10")
    assert "pirosis" in findings["K21"]
    assert {code for code in findings if len(code) == 3} & {*cie10_catalogue().titles} == {
        *findings
    }


def test_the_same_categories_have_synthetic_referrals():
    assert referrals_of("icd10").keys() == findings_of("icd10").keys()


def test_other_systems_have_none():
    assert findings_of("icpc2") == referrals_of("icpc2") == {}


def test_each_category_has_one_prevalence_and_the_common_ones_more_referrals():
    tiers = [(tier, c) for tier, codes in read_names("prevalence.txt") for c in codes.split()]
    categories = [category for _, category in tiers]
    assert len(categories) == len({*categories} & {*cie10_catalogue().titles})
    assert [c for tier, c in tiers if tier != "1" and len(referrals_of("icd10")[c]) < 10] == []
