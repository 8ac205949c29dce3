"""Examples of the default profile. Braces mark what is masked, and nothing else may change."""

import json
import re

import pytest

from anonymize import AnonymizeError, Anonymizer, WordLists

NAMES = [
    "Vino {Lucía Navarro Ortega} con prurito.",
    "VINO {LUCIA NAVARRO ORTEGA} CON PRURITO.",
    "vino {lucia navarro ortega} con prurito",
    "La vio el Dr. {J.L. de la Fuente i Puig} ayer.",
    "Lo ve {Juan Pérez} Dermatología, con {Иван Петров}.",
    "Firma {Mª José O'Brien}.",
    "{GARCÍA LÓPEZ, MARÍA DEL CARMEN}. Eccema de manos.",
    "Acude {Itziar Urrutikoetxea} con {Xoán Carballeira} y {Oriol Puigcorbé}.",
    "Hablo con {Jean-Pierre van der Berg} y con {Fatima El Amrani}.",
    "pcte {juan quilodran} con su hija {yasna}",
    "Se cita a {Ana} y {Pedro}.",
    "{Dolores} no duerme. Refiere dolores articulares.",
    "REFIERE {CARMEN} QUE LE PICA.",
    "Refiere {Dolores} que le pica.",
    "La Dra. {Xiu Temprano} la vio. {Temprano} opina que no. Vuelve mañana temprano.",
    "Nombre y apellidos: {Pedro Casa Grande}   Edad: adulta",
    "Apellidos: {De la Cruz Bueno}.",
    "el sr. {santacatalina} no tolera la crema",
    "Signo de Pérez negativo. El nevus de {María} ha crecido.",
    "Síndrome de Gilbert. Lo remite el Dr. {Gilbert}.",
    "Paciente: {Sean O'Connor}. Lo ve el Dr {Al-Khatib}.",
    "PACIENTE: {SEAN O'CONNOR}. VIENE CON {ANNEKE VAN DER BERG}.",
    "{A. Ruiz} lo opera. {Ma. del Pilar Sáenz} no viene. Falta vitamina A. {Ana} la toma.",
    "remitido por {j. a. villaverde}",
    "DRES. {MOYA} Y {SAGRISTÀ}. REVISADO POR {PRIETO} Y {CALVO}.",
    "acude con {pedro} y dolores en las manos",
    "{PILAR} SE APLICA LA CREMA. HOY {DOLORES} SE ENCUENTRA MEJOR.",
    "{KWAME MENSAH} REFIERE PICOR.",
    "SOLICITA DRA. {CONSTANZA IRARRAZAVAL} EVALUACION POR ORTODONCIA",
    "PACIENTE {MORENO} REFIERE PICOR.",
]
PLACES = [
    "Ingresó en el {Hospital Universitario 12 de Octubre} y sigue en hospital de día.",
    "derivado de {cesfam los volcanes}, vive en {puerto montt}",
    "Vive en {C/ Leñeros, 44, 2º dcha}, en {Getafe}.",
    "Visto en el {HULP} el {año 2004}. Escribir a {Los Alisos, s/n}.",
    "vive en {calle mayor 5}",
    "Domicilio: {Los Olmos 4, 2B}\nPaís: {Perú}",
    "Natural de {Ecuador}, viajó a {china}. Test de tinta china.",
    "Del {H. La Fe} al {H. U. de Cruces}, y de ahí a {C.S. Delicias Sur}. Trata el H. pylori.",
    "DEL {CAP LES CORTS} AL {CESFAM LO BARNECHEA}. OPERADO EN EL {HOSPITAL DEL TAJO}.",
    "operado en la {clinica quiron}, sigue en {vall d'hebron}",
    "VIVE EN {IPARRAGIRRE KALEA 8}. ANTES EN {CAMÍ RAL 45}.",
    "vecino de {bollullos}, vive en pareja",
]
IDENTIFIERS = [
    "DNI {12345678Z}, NIE {X1234567L}, RUT {12.345.678-5}, nº historia {2019/123456}.",
    "Llamar al {+56 9 8765 4321} o al {612 34 56 78}. Tel {91 123 45 67}",
    "Escribir a {ana@example.org} o ver {www.example.com/citas} y {https://x.org/a?b=1}.",
    "Visto el {12 de marzo de 2021}, el {3/4/21}, el {12/03}, en {dic-19} y en {2018}.",
    "Nació el {tres de mayo de mil novecientos ochenta y dos}. Vuelve en {julio}.",
    "Visto el {03/XI/2019}. DNI {12345678 Z} en vigor. NIE: {X 1234567 L}.",
    "Fotos a {pepe_ruiz(at)example.org} o a {jlopez arroba example punto org}.",
]
CLINICAL = [
    "Pitiriasis rosada de Gibert. Queratosis pilar. Lesión en diana. Aloe vera.",
    "PELO RUBIO, PIEL MORENA. MACULA ROSA PARDO. DOLOR AGUDO SEVERO. CABELLO CASTAÑO.",
    "Escala de Glasgow, Child-Turcotte-Pugh, técnica de Gil-Vernet, Rojo Congo.",
    "Test de Fagerström, signo de Nikolsky, NEVUS DE SUTTON, tipo Bowen.",
    "Tratada con Elocom y Zorvatrix crema. Pauto Doxiclat.",
    "ANA y ELISA negativos, anti-DNA negativo, EVA baja, DR traccional.",
    "PACTE CON PERIODONTITS CRONCA, SOLICTO EVALUASION Y TTO",
    "El doctor indica reposo. La señora refiere dolor. Falta vitamina D. Sin fiebre.es derivado.",
    "Clínica de dolor torácico. Historia Clínica Normal. dirección: craneocaudal",
    "pieza c/ caries, usa remedios caseros, buena esperanza de vida",
    "Luz de Wood negativa. Alergia al bálsamo del Perú. Toma hierba de San Juan. Toma Yasmin.",
    "Paciente delgado, moreno. Mujer morena. Queratosis pilar se pauta urea.",
    "NACIDA A PRETÉRMINO. TOMA DIANE DESDE HACE MESES.",
]


@pytest.mark.parametrize("marked", NAMES + PLACES + IDENTIFIERS + CLINICAL)
def test_masks_what_is_marked(anonymizer, marked):
    result = anonymizer.anonymize(re.sub("[{}]", "", marked))
    assert result.text == re.sub(r"\{.*?\}", "[Entidad]", marked)


def test_spans_say_what_was_found(anonymizer):
    text = (
        "Ana Ruiz, de Getafe, calle Goya 3. Hospital La Paz, 3/4/2021. "
        "a@example.org www.example.org tel 612345678, DNI 12345678Z, 4 cm"
    )
    kinds = [span.kind for span in anonymizer.anonymize(text).spans]
    assert " ".join(kinds) == "name place address institution date email url phone id number"


def test_measurements_are_deleted_unless_kept(anonymizer):
    text = "45 años. Placa de 3x4,5 cm. 50.000 UI y 75 mg/m2 cada 8 horas, 1-0-1. NHC 123456"
    assert anonymizer.anonymize(text).text == (
        " años. Placa de x, cm. . UI y  mg/m cada  horas, --. NHC [Entidad]"
    )
    assert Anonymizer("strict", keep_measurements=True).anonymize(text).text == (
        " años. Placa de 3x4,5 cm. 50.000 UI y 75 mg/m2 cada 8 horas, 1-0-1. NHC [Entidad]"
    )


def test_a_floor_is_not_kept_as_a_measurement():
    result = Anonymizer("strict", keep_measurements=True).anonymize(
        "Sube al 3º izq con 38º de fiebre."
    )
    assert result.text == "Sube al º izq con 38º de fiebre."


def test_a_name_split_by_digits_is_not_put_together_unmasked(anonymizer):
    assert anonymizer.anonymize("vino gonz4alez ayer").text == "vino [Entidad] ayer"


def test_known_identifiers_are_masked_without_other_evidence(anonymizer):
    text = "Zuqui, bien; ref AB-77-c. Luz vuelve. Evitar la luz."
    assert "Zuqui" in anonymizer.anonymize(text).text
    assert anonymizer.anonymize(text, known=["ZUQUI DE LA LUZ", "ab77c"]).text == (
        "[Entidad], bien; ref [Entidad]. [Entidad] vuelve. Evitar la luz."
    )


def test_a_note_leaves_no_trace_in_the_next(anonymizer):
    anonymizer.anonymize("La Dra. Temprano", known=["Zuqui"])
    assert anonymizer.anonymize("Temprano, zuqui").spans == ()


def test_allow_and_deny_ignore_case_and_accents():
    lists = WordLists(allow=frozenset({"covid-19", "ana"}), deny=frozenset({"pabellón azul"}))
    anonymizer = Anonymizer("strict", lists=lists, allow="perez")
    assert anonymizer.anonymize("COVID 19 en PABELLON AZUL. Pérez. ana@example.org").text == (
        "COVID 19 en [Entidad]. Pérez. [Entidad]"
    )


def test_official_names_and_towns_add_to_the_packaged_ones(anonymizer):
    text = "su hija recuencia, de recuencillo"
    lists = WordLists(given_names=frozenset({"RECUENCIA"}), places=frozenset({"Recuencillo"}))
    assert anonymizer.anonymize(text).text == text
    assert (
        Anonymizer("strict", lists=lists).anonymize(text).text == "su hija [Entidad], de [Entidad]"
    )


def test_mistakes_are_explained(anonymizer):
    with pytest.raises(AnonymizeError, match="strict or paper"):
        Anonymizer("lax")
    with pytest.raises(AnonymizeError, match="not list"):
        anonymizer.anonymize(["Ana"])


def test_the_public_cases(shared):
    lines = (shared / "cases" / "anonymize.jsonl").read_text("utf-8").splitlines()
    for case in map(json.loads, lines):
        options = case.get("options", [])
        anonymizer = Anonymizer(
            keep_measurements="--keep-measurements" in options,
            allow=options[1:] if "--allow" in options else (),
        )
        assert anonymizer.anonymize(case["text"]).text == case["expected"]
