"""Examples of the `clinical` profile. Braces mark what is masked, and nothing else may change."""

import datetime
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anonymize import Anonymizer

KEPT = [
    "Diabetes tipo 1 y DM2, ERC 3b, NYHA 2, estadio 4, grado 2/3, Gleason 7 (3+4), BI-RADS 4a.",
    "ypT1cN0(0/12)M0, T4b N2 M1, FIGO IIIC1, Ki-67 del 20%, HER2 3+, p53, CD20+, CK 5/6, OCT-4.",
    "Ganglios 3/12. 14/9 de tensión no: TA 14/9. Afectación de 13/11 ganglios. EVA 7/10. AV 20/20.",
    "Hernia L4-L5, C5-C6 y D12. Piezas 1.8-2.8-3.8-4.8, pzas 18 28 38 48, dientes 12-11-21.",
    "Exodoncia de 18, 28 y 38. Dolor en el 3.6 y el 1.1. Dientes 1-16-17-32. Caries 14-15-16.",
    "BRCA1 c.5266dupC, c.20210G>A, G20210A, V600E, rs1801133, NM_000546, t(9;22), 11q23, 46,XY.",
    "HLA-B*5701 y DQB1* 0201. VPH 16, 18, 31, 33, 45. Exones 18-19-20-21.",
    "G2P1A0, G4 P3 A1, fórmula 2-1-0-3, embarazo de 38+4 semanas, Apgar 9/10, peso 1980 g.",
    "Hb 12,5, leucocitos 12500, plaquetas: 245300, 4.520.000 hematíes, 13450/mm3, CK 2010.",
    "Ferritina 12345, carga viral 1250300 copias, TSH <0.008, ANA 1/1280, PSA 4,25, CA 19-9 12345.",
    "Testosterona 588 ng/dl (270-1734). Plaquetas 150.000-400.000. Glucemias 110 125 140 98.",
    "PA 150/95, FC 72, FR 18, Tª 38,5, SatO2 95%, satura 94, talla 165, IMC 31.2, PN 3250.",
    "TA 120/80 130/85 140/90. Sat 92 a 95. Glucosa 98 a las 8. Peso 95 kg. FC 110 a pesar de ello.",
    "Amoxicilina 875/125 1-1-1, 1/2 comp, 2000 mg, 1.200.000 UI, 25000 UI, insulina 12-10-14.",
    "Pregabalina 25-0-75, adrenalina 1/10000, 50,4 Gy, 2000 cGy, dieta de 2000 kcal, a las 14:30.",
    "Desde hace 3 días, 10-12 semanas, 2 años y 6 meses. 89 años. 95 paquetes/año. Días 1-8-15.",
    "L40.0, K076, C50.912, S72.001A, S72001A, CIE-9 250.00, CIE-10: E11321, OMIM 603967.",
    "M8140/3, 8500/3, M-80703, M81403, 8041/34, CIE-O 81403, COVID-19, H1N1, B12, T4L 1,2.",
    "Nódulo de 12x10x8 mm, 3 x 4,5 cm, Breslow 0,8 mm, Hc: 26.3, en cama 3 días, a 1/3 distal.",
    "Paciente de 95 kilos. FEV1 1950, PTH 1980. Cefalosporina de 3 gen. Bloqueo AV. Glucosa 120.",
    "AV. lejos 20/200, c/ glicemia 250. Vive en pareja 2 hijos. Vive en el campo hace 3 años.",
]
MASKED = [
    "El {12/03/2024}, {12-03-24}, {12.3.24}, {12 / 03 / 2024}, {12 03 2024}, {12 03 24}.",
    "Visto {2024-03-12}, {2024 03 12}, {12032024}, {03/2024}, {03/24}, {12. 03. 2024}, {1/3/24}.",
    "Control {14/07}, el {3/4}, el {12-03}, el {12.03}.",
    "Visto {25/3}, del {12-15/03/2024}, {12/04 /2011}.",
    "FUR: {2015} G2P2. PAP {2016} normal, en {2018} dosis altas, TSH {12/03/17}, el año {98}.",
    "Hb 12 el {3 de mayo} y {3 mar 2021}, {mayo/16}, {2019-2020}, {12-III-24}, en {2010} L4-L5.",
    "Llamar al {612345678}, {612 345 678}, {612 34 56 78}, {612.34.56.78} o {6 1 2 3 4 5 6 7 8}.",
    "Al {91-123-45-67}, {+34 612 345 678}, {55 1234 5678}, {9 8765 4321} o {4567-8901}.",
    "Avisar al {612 345\n678}. Otro: {(011) 4567-8901}. Y {22 345 6789}. PSA 4; {612345678}.",
    "DNI {12.345.678}, {12345678Z}, {12 345 678}, {X-1234567-L}, {12.345.678-K}, {V-12345678}.",
    "Ficha {4471}, NHC {12 34 56}, cama {12}, habitación {304}, historia nº {55}, ficha nº {7}.",
    "Es el {4471902}, el {447 19 02}, {28/12345678/40}, {AB123456}, {2019/1234}, {84213}.",
    "Biopsia {B24-12345}, muestra {24B012345}, cuenta {2100 0418 4502 0005 1332}.",
    "Mujer de {92} años, de {101} años, {95}a, edad: {90}, {noventa y dos} años, té {93} anys.",
    "Vive en {calle Goya 3}, 45 kg. En {C/ Mayor 5, 2º B}, {28013} {Madrid}. L40.0 tipo 2.",
    "Anciana de {98}. Paciente de {90}\naños. N.H.C.: {4521}. Desde {192.168.1.20}.",
    "VIVE EN {LOS AROMOS 1234}. Antes en {Goya 34, 2º B} y en {Jujuy nº 491}. DM2.",
]
# In `strict` too. None of these leaves a digit.
BOTH = [
    "Médico: {Ramos}\nLesión en dorso.",
    "MEDICO TRATANTE: {DE LA TORRE}\nRESPONSABLE: {CABEZA} FECHA: AYER\nPACIENTE: {BLANCO}",
    "Enfermera: {Corte}. Firmado por: {Mayor}. Madre: {Flores}. Médico:\n{Campos}\nSin fiebre.",
    "médico: {rojo}\nmadre: diabetes\npaciente: estable",
    "Médico: Dermatología. Responsable: Pendiente. Informe médico: Normal. Madre: Asma.",
    "Atte. {Prado}\nAtte. Trastorno de la refracción. Paciente: Delgado y pálido no está.",
    "La vio el Dr.\n{Corte} ayer. Viene su hija {Teresa\nBlanco} por prurito.",
    "VIENE SU HIJA\n{DOLORES} CON {ROSA\nGARCIA} Y {JUAN DE LA\nFUENTE}.",
    "Acude {Nerea Fernán-\ndez} con {Ana Ruiz-\r\nOlalla} y {Luis Domín\nguez} por derma-\ntitis.",
    "ACUDE {NEREA FERNÁN-\nDEZ} CON {ANA RUIZ-\nOLALLA}.",
    "Nombre: {Ana Ruiz}\nLesión en mano.\n{Pedro Gil}\nDolores articulares\nEdad: adulta",
    "Ingresó en el {Hospital\nLa Paz} el {tres de\nmayo}. Vive en la {calle\nGoya}.",
    "Vino {Delﬁna} con ﬁebre, y {Gonzá\u00adlez}.",
    "Vino {JosÃ© MuÃ±oz} por lesiÃ³n, con {Ã\x81ngela GarcÃ\xada} y {Ã‰rika NÃºÃ±ez}.",
    "VINO {JOSÃ‰ MUÃ‘OZ} CON {Ã?LVARO} Y CON {IbÃƒÂ¡ÃƒÂ±ez}.",
    "MAMA DICE QUE {BENJA} TOSE Y QUE {JUAN} RONCA. {CARLITOS} NO DUERME.",
    "CONTROL DE {SEBA}. VIENE CON {NICO}.",
    "REFIERE QUE {CATA} VOMITA. SU HIJO {MAXI} TIENE TOS. SEGUN {JUANITA}, MEJOR.",
    "PIDO A {VILARRUBIAS} QUE LO VEA. LE DIGO A {KHADIDJA} QUE VUELVA.",
    "Es {GOPA800101HDFRRN09}, o {GOPA800101AB1}, o {GOPA-800101-AB1}. RFC {GOP 800101 AB1}.",
    "Clave {GMVLMR80070501M100}, CUIL {20-12345678-3}, C.I. {1.234.567-8}.",
    "Vive en {Mz. B Lt. 7}, {AA.HH. Las Flores}. Antes en {Jr. Huallaga 320}. Sarna.",
    "VIVE EN {CRA. 7 # 32-16}, {BARRIO LA ESPERANZA}. ANTES EN {JR. LOS PINOS 123}. SARNA.",
    "En {Calle 10 No. 5-23, Col. Roma}, o {Diagonal 25 # 3-40 sur}. Col total alto.",
    "Visitat el {3 de gener de 2020}, el {vint-i-dos d'agost} i a l'{octubre}. Té febre.",
    "Viu al {carrer de la Indústria, 12, baixos} amb el seu fill {Pau}. Dolor al genoll.",
    "Visto o {catro de xuño de 2021} e en {xaneiro}. Vive na {rúa do Vilar, 5}. Dor no xeonllo.",
    "Profesional que deriva: {Hierro}\nUrólogo: {Mesa}\nDoctor(a): {Salas}\nTitular: {Prado}",
    "Nom: {Roure}\nAp. paterno: {Calle}\nEstado civil: Casado\nInforma: Normal",
    "Acude {Luis Fernán- dez} con {Ana Domín-\n\nguez} y {Josep\nTrueta}. Hiper- e hipotensión.",
    "VIVE EN {CALLE MAYOR\n15, 3º\nB}. ANTES EN {C/\nLEÑEROS,\n44}, {CIUDAD\nREAL}.",
    "Acude {Mu\ufffdoz} con {Jos\ufffd P?rez} por lesi?n. ¿Fiebre?no.",
    "REFIERE QUE {MACA} VOMITA. TRAEN A {DIEGUITO}. REVISAR CON {DEL PINO} LAS FOTOS.",
    "Vive en {Mz. K-2 Lt. 8}, {Cra 7 No 45-10 apto 301}, {Psje. 3 casa 14} o {Tv. 23 # 94-33}.",
    "EN {JR. DE LA UNIÓN 456, INT. 3}, {AV. 9 DE JULIO 1020} Y {PLAÇA DEL SOL, 4}. PLACA ROJA.",
    "Visitat {3 gen. 2021}, {12-des-2020} i {4-xuñ-20}. CIP {RUGA 1 850712 00 3}.",
    "Se Deja Mota En Camara Pulpar Por Dolor Agudo. Acude Con {Pedro Ruiz}.",
    "Con Hipoacucia Severa, fracturas costales y angioma rubí, se obtura con eugenato.",
    "Fdo: Dra. {Ana Ruiz}. Servicio de Urología. {Instituto de Medicina Legal}. {C/ Sol 3}.",
    "Dr. {Gil}, DIABETES, HIPERTENSO, vive en {calle Goya 3}. Timolol (Timoftol®, {Merck Sharp}).",
    "Vértigo posicional paroxístico benigno izquierdo.",
    "VPPB benigno izquierdo.",
    "paciente asintomático {benigno izquierdo} acude hoy",
    "Hidronefrosi grau IV dreta. Retinopatia de grau lleu.",
    "acude {jordi grau i puig}",
    "Rocío hemorrágico al raspado. Benzoilo de día.",
    "La trae {Rocío}. {Rocío} tiene tos.",
    "SOSPECHA DE LUPUS, ANA Y ANCA NEGATIVOS. ANA (+). MP + SRA ABD BLANDO. TEST DE ELISA.",
    "Protesis Dental Removible Edente Superior. Usa Mirena y Nexplanon. Condromalacia Rotuliana.",
    "Enfermedad de Quervain, Babinsky negativo, con Alzheimer. Rosa de Bengala, aloe vera.",
    "Cumple Criterios de Milán, Guías de Tokio y reglas de Ottawa. Vive en {Milán}.",
    "Mejora tras cesar el fármaco. Irá a su Centro de Salud, el {Centro de Salud Delicias}.",
    "Toma Eutirox, Losartan y Atorvastatina. Sonda Foley, DIU Kyleena, Tinción de Giemsa.",
]


def check(anonymizer, marked):
    result = anonymizer.anonymize(re.sub("[{}]", "", marked))
    assert result.text == re.sub(r"\{.*?\}", "[Entidad]", marked, flags=re.DOTALL)


@pytest.mark.parametrize("marked", KEPT + MASKED + BOTH)
def test_masks_what_is_marked(clinical, marked):
    check(clinical, marked)


@pytest.mark.parametrize("marked", BOTH)
def test_strict_masks_the_same(anonymizer, marked):
    check(anonymizer, marked)


@given(
    st.dates(datetime.date(1930, 1, 1), datetime.date(2039, 1, 1)),
    st.sampled_from(["%d/%m/%Y", "%d/%m/%y", "%Y/%m/%d"]),
    st.sampled_from(["/", "-", ".", " ", " / ", " - ", ". ", ""]),
)
def test_a_date_goes_whatever_its_spacing(clinical, date, layout, separator):
    written = date.strftime(layout).replace("/", separator)
    assert clinical.anonymize(f"Visto {written} por tos.").text == "Visto [Entidad] por tos."


@given(st.integers(600_000_000, 999_999_999), st.sets(st.integers(1, 8)), st.sampled_from(" -"))
def test_a_phone_goes_whatever_its_spacing(clinical, number, cuts, separator):
    written = "".join(separator * (i in cuts) + digit for i, digit in enumerate(str(number)))
    assert clinical.anonymize(f"Avisar al {written}.").text == "Avisar al [Entidad]."


def test_masks_can_show_their_kind_and_are_then_left_alone(clinical):
    anonymizer = Anonymizer("clinical", show_kinds=True)
    text = "Ana Ruiz, 93 años, de Getafe, tel 612345678. Hospital La Paz, 3/4/21. DM2."
    result = anonymizer.anonymize(text)
    assert result.text == (
        "[Nombre], [Edad] años, de [Lugar], tel [Teléfono]. [Institución], [Fecha]. DM2."
    )
    assert result.spans == clinical.anonymize(text).spans
    assert anonymizer.anonymize(result.text).spans == ()


def test_a_windows_line_end_changes_nothing(clinical):
    for marked in BOTH:
        text = re.sub("[{}\r]", "", marked)
        masked = clinical.anonymize(text.replace("\n", "\r\n")).text
        assert masked == clinical.anonymize(text).text.replace("\n", "\r\n")
