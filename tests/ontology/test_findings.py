from ontology.catalogue import cie10_catalogue
from ontology.findings import findings_of, referrals_of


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
