import textwrap
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cascade.analysis import analyse
from ontology.text import unaccented

TYPINGS = (
    str,
    str.upper,
    lambda text: unicodedata.normalize("NFD", text),
    lambda text: "\ufeff" + text.replace("\n", " \r\n"),
)


def read(marked, typed=str):
    """The analysis of a text, and the spans of its terms, which stand in braces."""
    pieces = typed(marked).replace("}", "{").split("{")
    text, spans = "", []
    for index, piece in enumerate(pieces):
        if index % 2:
            spans.append((len(text), len(text) + len(piece)))
        text += piece
    return analyse(text), spans


STATUSES = [
    # Warnings, risks, prophylaxis and vaccines.
    ("{Otitis}. Si tiene {fiebre} o {vértigo}, volverá.", "present hypothetical hypothetical"),
    ("Acudir si presenta:\n- {Tos}\n- {Disnea}\nJC: {gripe}", "hypothetical hypothetical present"),
    ("Metamizol si {dolor}. En caso de {sangrado}, avisar.", "hypothetical hypothetical"),
    ("No {tos}, sí {fiebre}, por lo que decide consultar.", "negated present"),
    ("Dengue con signos de alarma: {vómitos}.", "present"),
    ("Se informa del riesgo de {sangrado}, {infección} y {fístula}.", "hypothetical " * 3),
    (
        "Riesgo de {caídas}, {HTA} y {gota}. Factores de riesgo: {DM}",
        "hypothetical" + " present" * 3,
    ),
    ("{Heparina} como profilaxis de {TVP}.", "present hypothetical"),
    ("Vacunada de {gripe} y {tétanos}, {asma}.", "hypothetical hypothetical present"),
    # Forms.
    ("☐ {Gota} ☒ {Asma} ☐ {Anemia}", "negated present negated"),
    ("{Gota} [ ]  {Asma} [x]\n( ) {Anemia}", "negated present negated"),
    ("{Gota} ☐ Sí ☒ No\n{Asma} ☒ Sí ☐ No\n{Anemia} ☐ Sí ☐ No", "negated present negated"),
    ("{Gota}: SI (X) NO ( ) {Asma}: SI ( ) NO (X)", "present negated"),
    ("¿Tiene {gota}, o {asma}?\nNo\n¿Tiene {anemia}? Sí", "negated negated present"),
    ("{Gota} | No\n{Asma} | Sí\n{Anemia}\tNo\n{Lupus} ..... No", "negated present negated negated"),
    ("Dolencia\tSí\tNo\n{Gota}\t\tX\n{Asma}\tX\t", "negated present"),
    ("Niega:\n- {fiebre}\n- {tos}\nTiene {disnea}", "negated negated present"),
    ("{Gota}: NO {Asma}: SI {Anemia}: NO", "negated present negated"),
    ("{Gota} no {asma} sí\n{Anemia}:\nNo", "negated present negated"),
    ("☒ {Neumonía} sin {derrame} ☐ {Gota}", "present negated negated"),
    # Relatives.
    ("Abuela materna {melanoma}. Ant. fliares: {gota}", "family family"),
    ("Antecedentes familiares\nSin interés\n{Gota}", "present"),
    ("Antecedentes familiares\n{Gota}.\n{Asma}.\n\n{Acné} en la cara", "family family present"),
    ("AF: madre: {gota}. {Asma}. Padre: {IAM}. {Hernia}.", "family family family present"),
    ("AF: sin interés. {Gota}.", "present"),
    ("AF: {melanoma}. {Nevus} de 3 meses de evolución.", "family present"),
    ("Antecedentes familiares:\n{Gota}\nVALORACIÓN DE ENFERMERÍA\n{Úlcera}", "family present"),
    # The past.
    ("{Pleuritis} en 2011. {Ictus} (2015), {gota}. En 2018, {TEP}.", "past past present past"),
    ("{Pleuritis} hace años, resuelta. {Lumbago} hace dos años.", "past present"),
    ("{Infarto} antiguo. {Asma} en la infancia.", "past past"),
    ("{Melanoma} extirpado en [Entidad], sin {recidiva}.", "past negated"),
    ("Nefrectomía en 2010 por {carcinoma} renal.", "past"),
    ("AP: {HTA}. {Cáncer} de colon operado. {Hernia} no operada.", "present past present"),
    ("AP: {EPOC} en 2015. {Epilepsia} diagnosticada en la infancia.", "present present"),
    ("{Cardiopatía} isquémica con {infarto} en 2016.", "present past"),
    ("AP: {cáncer} de mama en 2023, en tratamiento con letrozol.", "present"),
    ("{Cáncer} de colon operado en 2021, con metástasis hepáticas.", "present"),
    ("{Hemiparesia} como secuela de un {ictus} en 2020.", "present past"),
    ("Diagnósticos: {íleo}, resuelto. {Pólipo} extirpado.", "present present"),
    ("El 3 de mayo de 2025 fue intervenida de {apendicitis}.", "present"),
    ("Operado en [Entidad] de {apendicitis}.", "present"),
    ("Derivado de AP: {nevus} extirpado de la fosa antecubital.", "present"),
    # Where denials end, and what is none.
    ("Paciente no {fumador} {masa} pulmonar", "negated present"),
    ("Sin {fiebre} {nódulo} tiroideo. No {diabética}.", "negated present negated"),
    ("{Cáncer} no {metastásico}. No cede el {dolor}.", "present negated present"),
    ("{Diabetes} sin complicaciones. Poco probable {TEP}.", "present negated"),
    ("Diagnóstico diferencial: {gota}, {artritis}. Presumible {ITU}.", "uncertain " * 3),
    # Wrapped lines, and lists.
    ("Tos. No se observa\n{neumonía}.", "negated"),
    ("Sin fiebre,\n{tos} ni {disnea}.", "negated negated"),
    ("Sin alergias conocidas\n{Gota}\nNo fumador\n{Asma}", "present present"),
    ("No fumador ni bebedor\n{gota}.", "present"),
    ("Alergias: niega\n{hernia} inguinal.", "present"),
]


@pytest.mark.parametrize(("marked", "statuses"), STATUSES)
def test_a_term_has_its_status_however_it_is_typed(marked, statuses):
    for typed in TYPINGS:
        analysis, spans = read(marked, typed)
        assert [analysis.status_of(*span) for span in spans] == statuses.split(), analysis.text


def test_the_past_stays_evidence_and_a_warning_does_not():
    text = "Ictus en 2015. Volver si fiebre."
    assert analyse(text).affirmed == "Ictus en 2015. Volver si       ."


PROSE = (
    "Mujer de 70 años que ingresa por {neumonía} basal derecha. En la radiografía no se observan "
    "signos de {derrame} pleural, {neumotórax} ni {fracturas} costales recientes. Niega {dolor} "
    "torácico, {síncope} o {palpitaciones} en los últimos días. Presenta {anemia} leve. Debe "
    "volver si nota {fiebre} alta, aumento de la {disnea} o {hemoptisis}."
)


@pytest.mark.parametrize("typed", [str, str.upper])
def test_wrapping_changes_no_status_and_no_sentence(typed):
    whole, spans = read(PROSE, typed)
    expected = ["present", *["negated"] * 6, "present", *["hypothetical"] * 3]
    for width in range(50, 120):
        wrapped = analyse(textwrap.fill(whole.text, width))
        assert [wrapped.status_of(*span) for span in spans] == expected, width
        assert wrapped.sentences == whole.sentences


@pytest.mark.parametrize(
    ("marked", "kinds"),
    [
        (
            "{Gil}\nMC: {tos}\nA.P.: {gota}. Tto: {AAS}. EA: {tos}. EF: {bien}. AP: {mvc}. "
            "PPCC: {Rx}",
            "none reason history medication illness examination examination tests",
        ),
        (
            "1. EVOLUCIÓN Y COMENTARIOS\n{bien}\nIQ (3/4): {corte}. AP: {nevus}\n"
            "**Dx principal:** {gota}\n"
            "Otros: {asma}\nTratamiento al alta.- {AAS}\nRecomendaciones\n{andar}",
            "course procedures tests principal diagnoses treatment advice",
        ),
        (
            "Antecedents familiars\n{gota}\nMalaltia actual\n{tos}\nProves complementàries\n{Rx}\n"
            "Orientació diagnòstica\n{grip}\nTractament a l'alta\n{AAS}",
            "family illness tests diagnoses treatment",
        ),
        (
            "AHF: {gota}\nAPP: {asma}\nPadecimiento actual: {tos}\nDiagnóstico de egreso: {gripe}",
            "family history illness diagnoses",
        ),
        ("AP: {gota}. Acude por {tos}.", "history illness"),
        ("AP: {gota}. AF: {no}. {Asma}.\n\n{Tos} seca", "history family history none"),
        ("JC: {fractura}. Se pone {férula}.", "diagnoses none"),
        (
            "Varón con antecedentes de {gota} y {asma} que ingresa por {tos}.",
            "history history none",
        ),
        ("Derivado de AP: {nevus} en fosa antecubital: {grande}\n{tos}", "none none none"),
    ],
)
def test_sections(marked, kinds):
    for typed in TYPINGS:
        analysis, spans = read(marked, typed)
        assert [analysis.section_at(start) for start, _ in spans] == kinds.split(), analysis.text


def test_sentences_survive_abbreviations():
    sentences = [
        "Hepatitis E.",
        "Ca. de colon y H. pylori, con 1.5 cm en rodilla izda. sin derrame.",
        "Lo vio la Dra. Gil.",
    ]
    analysis = analyse(" ".join(sentences) + "\n1. Asma\n- Gota")
    found = [analysis.text[start:end] for start, end in analysis.sentences]
    assert found == [*sentences, "1. Asma", "- Gota"]


@pytest.mark.parametrize(
    ("text", "sex", "age"),
    [
        ("Varón, 54 a, con tos", "M", 54),
        ("PACIENTE FEMENINA DE CUARENTA Y DOS AÑOS", "F", 42),
        ("Paciente de 63 años, operada de hernia", "F", 63),
        ("Lactante de 3 meses", None, 0.25),
        ("RN varón, hijo de madre de 30 años", "M", 0),
        ("Gestante de 30 semanas. Nace varón.", "F", None),
        ("Sexo: M. Edad: 45", None, 45),
        ("[Entidad], de 45 años", None, 45),
        ("Mujer de [Entidad] años, que cuida a un niño de 5 años", "F", None),
        ("Acude con su mujer por dolor de 3 años de evolución", None, None),
        ("Home de 70 anys", "M", 70),
        ("Presenta la paciente una lesión en el pie", "F", None),
        ("Varón, una semana con tos. Edad: 45a", "M", 45),
    ],
)
def test_the_patient(text, sex, age):
    analysis = analyse(text)
    assert (analysis.sex, analysis.age) == (sex, age)


def test_the_records_sex_and_age_outrank_the_notes():
    analysis = analyse("Varón de 54 años", "F", 0)
    assert (analysis.sex, analysis.age) == ("F", 0)


def test_tokens_are_folded_and_keep_their_offsets():
    assert analyse("2º día, NIÑO").tokens == (["2o", "dia", "nino"], [0, 3, 8], [2, 6, 12])
    analysis = analyse("\ufeffﬁebre, cafe\u0301 neu\u00admoni\u0301a")
    assert analysis.tokens == (["fiebre", "cafe", "neumonia"], [1, 8, 14], [6, 13, 24])


PIECES = (
    "AF/AP/JC/si/no/madre/en 2019/operado/antecedentes de/vacuna/mujer de/3/años/[ ]/☒/(x)/?/¿/"
    "|/tos/º/½/ß/µ/ﬁ/İ/😀/e\u0301/\u0301/\ufeff/\u00ad/_/-/,/./:/:/\n/\n/\r\n/\r/\t/ / / /    "
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split("/")), max_size=30).map("".join))
def test_the_parts_agree_with_the_text(text):
    analysis = analyse(text)
    for word, start, end in zip(*analysis.tokens, strict=True):
        assert word == unaccented(text[start:end])
        assert any(first <= start < last for first, last in analysis.sentences)
        assert analysis.status_of(start, end)
    edges = [edge for section in analysis.sections for edge in section[:2]]
    assert edges == sorted(edges)
    assert [0, *edges[1::2]] == [*edges[::2], len(text)]
    assert all(0 <= scope.start < scope.end <= len(text) for scope in analysis.scopes)
    assert analysis.age is None or 0 <= analysis.age <= 120
