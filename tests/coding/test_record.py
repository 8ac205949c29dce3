"""Records by the inpatient guidelines. The notes are invented."""

import random
import re

import pytest

from cascade.analysis import analyse
from cascade.coding import NameIndex
from cascade.coding.lexicon import data_lines, table
from cascade.coding.rules import rules
from ontology import checks, cie10es, pcs
from ontology.codes import PROCEDURE, kind_of

# Each note with its whole record, the principal diagnosis first.
RECORDS = {
    "Dolor en hombro izquierdo.": "M25.512",
    "Sospecha de apendicitis.": "K37",
    "Ingresa por fiebre y tos. Diagnóstico: probable neumonía.": "J18.9",
    "Diagnósticos: Dolor torácico. HTA.": "R07.9 I10",
    "AP: HTA. Acude por disnea.\nEvolución: se trata de una neumonía.": "J18.9 I10",
    "Hipertenso con ERC estadio 3a. Ingresa por insuficiencia cardiaca.": "I13.0 I50.9 N18.31",
    "AP: DM2. ERC estadio 4.\nDiagnóstico: erisipela.": "A46 E11.22 N18.4",
    "Diagnóstico: colecistitis aguda. Colelitiasis.": "K80.00",
    "Diagnóstico: hidronefrosis. Litiasis ureteral. Cólico nefrítico.": "N13.2",
    "Urocultivo: Klebsiella.\nDiagnóstico: pielonefritis aguda.": "N10 B96.1",
    "Hemocultivos: E. coli.\nJC: Pielonefritis aguda. Sepsis. Fracaso renal agudo.": (
        "A41.51 N10 N17.9 R65.20"
    ),
    "AP: cáncer de colon operado en 2011. TEP en 2015. Exfumador.\nJC: gota.": (
        "M10.9 Z85.038 Z86.711 Z87.891"
    ),
    "Madre con cáncer de mama. Alérgica a sulfamidas. Ingresa por erisipela.": "A46 Z80.3 Z88.2",
    "AP: prótesis de cadera izquierda.\nTto habitual: Xarelto.\nJC: gota.": "M10.9 Z96.642 Z79.01",
    "JC: TEP.\nTratamiento al alta: apixabán.": "I26.99",
    "JC: Hiponatremia secundaria a indapamida.": "E87.1 T50.2X5A",
    "JC: Intento autolítico con sobreingesta de lorazepam.": "T42.4X2A",
    "AP: obesidad, IMC 33.\nJC: erisipela.": "A46 E66.9 Z68.33",
    "Tropieza y cae. JC: fractura de rótula derecha.": "S82.001A W01.0XXA",
    "Gestante de 31 semanas con pielonefritis.": "O23.03 Z3A.31",
    "Gestante de 39 semanas. Parto eutócico, Apgar 9/10.": "O80 Z37.0 Z3A.39 10E0XZZ",
    "Puérpera de 10 días con mastitis puerperal.": "O91.22",
    "JC: Síncope por bloqueo AV completo. Neumonía.": "I44.2 J18.9",
    "JC: gonartrosis.\nIntervención: artroplastia total de rodilla.": "M17.9",
    "Toma Sintrom por prótesis mitral mecánica. JC: gota.": "M10.9 Z79.01 Z95.2",
    "Varón en estudio por esterilidad.": "N46.9",
    "AP: linfoma de Hodgkin. Ingresa para recibir quimioterapia.": "Z51.11 C81.90 3E04305",
    "JC: colelitiasis.\nIntervención: colecistectomía laparoscópica.": "K80.20 0FT44ZZ",
    "AP: colecistectomía.\nJC: erisipela.": "A46 Z90.49",
    "Colelitiasis. Se programa colecistectomía.": "K80.20",
    "JC: gonartrosis izquierda.\nIntervención: artroplastia total de rodilla.": "M17.12 0SRD0JZ",
    "Tratado como sarna sin mejoría. Se confirma un penfigoide ampolloso.": "L12.0",
    "No presenta fiebre.": "",
    "Ingresa por erisipela. Mare amb psoriasi.": "A46 Z84.0",
    "Sospecha de apendicitis. La ecografía descarta apendicitis.": "",
    "Hernia inguinal derecha. Se observa la hernia al toser.": "K40.90",
    "Varices esofágicas. Las varices son pequeñas.": "I85.00",
    "Ingresa por varices esofágicas. Le duelen las varices de las piernas.": "I85.00 I83.90",
    "Demencia por Parkinson. Su Parkinson empeora.": "G20.A1 F02.80",
    "Demencia por Parkinson.": "G20.A1 F02.80",
    "Gripe con neumonía. La neumonía mejora.": "J11.00",
    "Diagnósticos: Gripe A. Neumonía.": "J10.00",
    "Demencia en enfermedad de Huntington.": "G10 F02.80",
    "Antecedents: hipotiroïdisme.\nDiagnòstic: fibril·lació auricular.": "I48.91 E03.9",
    "Diagnòstic: malaltia renal crònica estadi 4.": "N18.4",
    "Diagnòstics: Sèpsia. Artrosi de genoll dret.": "A41.9 M17.11",
    "Demencia por cuerpos de Lewy.": "G31.83 F02.80",
    "JC: síndrome de abstinencia alcohólica con delirium.": "F10.231",
    "JC: colitis ulcerosa izquierda con rectorragia.": "K51.511",
    "JC: neutropenia febril posquimioterapia.": "D70.1 T45.1X5A R50.81",
    "JC: pie diabético derecho.": "E11.621 L97.519",
    "JC: shock séptico de origen urinario.": "A41.9 R65.21 N39.0",
    "JC: neumonía bilateral por SARS-CoV-2.": "U07.1 J12.82",
    "JC: enfermedad de Crohn ileal con suboclusión.": "K50.012",
    "JC: otitis media aguda izquierda.": "H66.92",
    "Gota. No precisó colecistectomía.": "M10.9",
    "JC: acúfenos. Celulitis en ambas piernas.": "H93.19 L03.115 L03.116",
    "Neumonía. No cumplió criterios de sepsis, y no hemos visto fibrilación auricular.": "J18.9",
    "JC: Ganglios libres de metástasis. Adenocarcinoma de sigma.": "C18.7",
    "JC: Isquemia crónica de miembro inferior derecho con gangrena por arteriosclerosis.": (
        "I70.261"
    ),
    "Diagnòstic: Grip A amb pneumònia.": "J10.00",
    "JC: Colitis por Clostridioides difficile, primera recurrencia.": "A04.71",
    "JC: SCASEST tipo angina inestable. Enfermedad coronaria de un vaso.": "I25.110",
    "JC: SCASEST tipo IAM sin elevación del ST.": "I21.4",
    "JC: Endocarditis sobre válvula protésica aórtica por Staphylococcus epidermidis.": (
        "T82.6XXA I33.0 B95.7"
    ),
    "JC: Hipoglucemia en diabético tipo 2 tratado con insulina.": "E11.649 Z79.4",
    "JC: Artritis séptica de rodilla derecha por Staphylococcus aureus.": "M00.061 B95.61",
    "JC: Celulitis de pierna izquierda.": "L03.116",
    "JC: Bacteriemia asociada a catéter venoso central por S. epidermidis.": "T80.211A B95.7",
    "Recién nacido. JC: Ictericia neonatal por incompatibilidad ABO.": "P55.1",
    "JC: Neumonía por Pneumocystis en paciente con VIH.": "B20 B59",
    "JC: Retinopatía diabética no proliferativa moderada de ojo izquierdo.": "E11.3392",
    "JC: Fractura sin desplazamiento de escafoides derecho.": "S62.001A",
    "JC: Úlcera no infectada de talón derecho.": "L97.419",
    "JC: Absceso axilar izquierdo.": "L02.412",
    "JC: Fractura del quinto metacarpiano derecho.": "S62.306A",
    "JC: Fractura de falange proximal de tercer dedo de mano derecha.": "S62.612A",
    "JC: Herida incisa en tercer dedo de mano derecha.": "S61.212A",
    "JC: Isquemia crítica de MII con dolor de reposo.": "I70.222",
    "JC: Trombosis yugular interna derecha.": "I82.C11",
    "JC: Hemiparesia izquierda como secuela de ictus.": "I69.354",
    "JC: Hemiparesia derecha residual de ACV antiguo.": "I69.351",
    "JC: Fractura abierta de tibia y peroné derechos Gustilo II.": "S82.201B S82.401B",
    "JC: Rotura de menisco interno de rodilla derecha.": "M23.203",
    "JC: Úlcera por presión trocantérea derecha grado II.": "L89.212",
    "JC: Pseudoartrosis de fractura de tibia derecha.": "S82.201K",
    "JC: Luxación recidivante de tobillo derecho.": "M24.471",
    "JC: Cardiopatía isquémica crónica. Portador de stent en DA.": "I25.10 Z95.5",
    "JC: Hernia inguinal bilateral.\nProcedimientos: Hernioplastia laparoscópica bilateral TEP.": (
        "K40.20 0YUA4JZ"
    ),
    "JC: Enfermedad renal crónica terminal en hemodiálisis. Trombosis de FAV.": (
        "N18.6 T82.868A Z99.2"
    ),
    "JC: Crisis vasooclusiva en anemia falciforme.": "D57.00",
    "JC: Trastorno psicótico inducido por cannabis.": "F12.959",
    "Recién nacido. JC: Prematuro de 32 semanas. Enfermedad de membrana hialina.": "P07.35 P22.0",
    "JC: Metástasis de carcinoma renal de células claras.": "C79.9 C64.9",
    "JC: Cáncer de páncreas con afectación del tronco celíaco.": "C25.9",
    "JC: Cáncer de páncreas.\nEvolución: se aprecia dilatación de la vía biliar.": "C25.9",
    "JC: Cáncer de colon estadio IVC.\nEvolución: crecen las lesiones diana.": "C18.9",
    "JC: Lesiones en diana en ambas manos.": "L51.9",
    "JC: Glioblastoma con desviación de la línea media.": "C71.9",
    "JC: Linfoma de Hodgkin con adenopatías en la ventana aortopulmonar.": "C81.90",
    "JC: Cáncer de mama derecha.\nEvolución: tratamiento con anastrozol 1 mg.": ("C50.911"),
    "JC: Carcinoma de laringe tratado con radioterapia.": "C32.9",
    "JC: Cáncer de pulmón.\nEvolución: dolor intenso secundario a la infiltración tumoral.": (
        "C34.90 G89.3"
    ),
    "JC: Cáncer de pulmón.\nEvolución: consultó por dolor y se halló un tumor.": "C34.90",
    "Mujer de 50 años. En su historia destacan 3 embarazos y 2 cesáreas. JC: erisipela.": "A46",
    "AP: bebedor ocasional.\nJC: erisipela.": "A46",
    "JC: Vólvulo de sigma.\nProcedimientos: Laparotomía exploradora. Sigmoidectomía.": (
        "K56.2 0DTN0ZZ"
    ),
    "JC: Paresia de ambos miembros inferiores.": "G82.20",
    "JC: Cáncer de mama derecha.\nEvolución: aumento de la densidad mamaria derecha.": "C50.911",
    "JC: Estenosis de uretra.\nEvolución: se realiza dilatación uretral.": "N35.919 0T7D8ZZ",
    "JC: Sarcoma de partes blandas. Áreas de necrosis.": "C49.9",
    "Tratamiento habitual: timolol 1 gota cada 12 horas, Tavanic.\nJC: erisipela.": "A46",
    "Tratamiento habitual: latanoprost una gota por la noche.\nJC: erisipela.": "A46",
    "AP: gota, HTA.\nJC: erisipela.": "A46 M10.9 I10",
    "JC: Celulitis en EII.": "L03.116",
    "JC: Brote de EII.": "K52.9",
    "JC: Ca. basocelular en mejilla derecha.": "C44.319",
    "JC: Neumonía.\nEvolución: TC sin CIV. Alta en 24 hs.": "J18.9",
    "AP: cáncer de colon operado en 2011, con dolor irradiado.\nJC: erisipela.": "A46 Z85.038",
    "JC: Linfoma de Hodgkin. Hematotoxicidad.": "C81.90",
    "JC: Insuficiencia renal no aguda.": "N19",
    "JC: Prematuro de 30 semanas. Alta a las 36 semanas de edad corregida.": "P07.33",
    "JC: Colitis por Clostridium difficile no recurrente.": "A04.72",
    "JC: Gota de 1er dedo del pie.": "M10.9",
    "JC: Gota: 3 crisis este año.": "M10.9",
    "Diagnósticos:\n1- Gota\n2- HTA": "M10.9 I10",
    "Diagnósticos:\n1- FA\n2- HTA": "I48.91 I10",
    "Metástasis de carcinoma en ganglio axilar.": "C77.3",
    "Metástasis de melanoma en pulmón derecho.": "C78.01 C43.9",
    "Metástasis de carcinoma de mama a hueso.": "C79.51 C50.919",
    "Metástasis de adenocarcinoma de colon en hígado y pulmón.": "C78.7 C18.9 C78.00",
    "Metástasis de carcinoma renal a nivel cerebral.": "C79.31 C64.9",
    "Metástasis de melanoma en tratamiento con nivolumab.": "C79.9 C43.9",
    "Sin metástasis de carcinoma en ganglios axilares. Fibroadenoma de mama.": "D24.9",
    "Carcinomatosis peritoneal de origen ovárico.": "C78.6 C56.9",
    "Metástasis óseas de primario prostático.": "C79.51 C61",
    "Metástasis hepáticas con primario en páncreas.": "C78.7 C25.9",
    "Metástasis de origen pulmonar.": "C79.9 C34.90",
    "Metástasis de origen ovárico en sigma.": "C79.9 C56.9",
    "Infiltración por adenocarcinoma. Primario pancreático.": "C25.9",
    "Metástasis hepáticas de primario desconocido.": "C78.7 C80.1",
    "Metástasis óseas. Se descarta primario pulmonar.": "C79.51",
    "Metástasis óseas y sepsis de origen renal.": "C79.51 A41.9",
    "Lipoma de espalda. Cierre primario de piel.": "D17.1",
    "Biopsia gástrica: adenocarcinoma.": "C16.9 0DB68ZX",
    "Adenocarcinoma en biopsia de próstata.": "C61",
    "Biopsia de pulmón izquierdo compatible con adenocarcinoma.": "C34.92 0BBL3ZX",
    "Biopsia de próstata: adenocarcinoma sin metástasis.": "C61 0VB03ZX",
    "Biopsia de próstata negativa para adenocarcinoma. HBP.": "N40.0 0VB03ZX",
    "Biopsia de próstata: carcinoma urotelial.": "C67.9 0VB03ZX",
    "Biopsia hepática: adenocarcinoma.": "C80.1 0FB03ZX",
    "Cáncer de colon. Biopsia pulmonar: adenocarcinoma.": "C18.9",
    "Metástasis de adenocarcinoma en biopsia hepática.": "C78.7",
    "Biopsia ósea: metástasis de adenocarcinoma de próstata.": "C79.51 C61",
    "Biopsia con aguja gruesa de adenopatía mediastínica: metástasis.": "C77.1 07B73ZX",
    "Biopsia de piel: carcinoma epidermoide.": "C44.92",
    "Biopsia de piel de la mano derecha: carcinoma epidermoide.": "C44.622 0HBFXZX",
    "Biopsia de piel: adenocarcinoma.": "C80.1",
    "Biopsia de tórax: carcinoma espinocelular.": "C44.92",
    "Biopsia de esófago: carcinoma de células escamosas.": "C15.9 0DB58ZX",
    "Biopsia de lengua: carcinoma espinocelular.": "C02.9 0CB7XZX",
    "Biopsia de cérvix: carcinoma escamoso.": "C53.9 0UBC7ZX",
    "Biopsia de cuello uterino: adenocarcinoma.": "C53.9 0UBC7ZX",
    "Biopsia de ganglio: carcinoma escamoso.": "C80.1",
    "Carcinoma epidermoide en biopsia de pulmón.": "C34.90",
    "Biopsia de cérvix y vagina: carcinoma.": "C80.1 0UBC7ZX 0UBG7ZX",
    "Metástasis de carcinoma escamoso en pulmón.": "C78.00",
    "Metástasis pulmonares de carcinoma escamoso cutáneo.": "C78.00 C44.92",
    "Biopsia de mama y ganglio axilar: metástasis.": "C79.9",
    "Biopsia de mama y estudio de extensión con metástasis.": "C79.9",
    "JC: Metástasis ganglionares. Metástasis en ganglios inguinales.": "C77.4",
    "JC: Migraña con aura refractaria.": "G43.119",
    "JC: Estatus epiléptico intratable.": "G40.911",
    "JC: Epilepsia no refractaria.": "G40.909",
    "JC: Epilepsia con ascitis refractaria.": "G40.909 R18.8",
    "JC: Migraña sin aura con estatus migrañoso.": "G43.001",
    "JC: Varices de pierna derecha con úlcera.": "I83.019 L97.919",
    "JC: Varices esofágicas con úlcera.": "I85.00",
    "JC: Demencia vascular con agitación.": "F01.511",
    "JC: Apendicitis aguda con peritonitis localizada y gangrena.": "K35.31",
    "JC: Retinopatía diabética proliferativa con edema macular en ojo derecho.": "E11.3511",
    "JC: Melanoma primario de esófago.": "C15.9",
    "JC: Fractura de cadera derecha. Neumonía nosocomial.": "S72.001A J18.9 Y95",
    "JC: Hiponatremia por SIADH.": "E22.2",
    "JC: Intoxicación voluntaria por benzodiacepinas.": "T42.4X2A",
    "JC: Hígado con metástasis de adenocarcinoma de colon.": "C78.7 C18.9",
    "JC: Adenocarcinoma de recto con metástasis hepáticas y pulmonares.": "C20 C78.7 C78.00",
    "Cáncer de mama con metástasis de carcinoma lobulillar.": "C50.919 C79.9",
    "JC: Eventración de laparotomía media.": "K43.2",
    "JC: Neumonía no nosocomial.": "J18.9",
}


@pytest.mark.parametrize(("text", "codes"), RECORDS.items())
def test_a_note_gets_its_record(record, text, codes):
    entries = record(text)
    assert {entry.code for entry in entries} == set(codes.split())
    assert [entry.code for entry in entries if entry.principal] == codes.split()[:1]
    assert all(entry.mentions for entry in entries)


@pytest.mark.parametrize(
    "aside",
    [
        "Su compañera de piso tiene sarna.",
        "Viuda: su marido murió de un infarto de miocardio.",
        "Contacto estrecho con un caso de tuberculosis.",
        "La trae su marido, que es diabético.",
        "Teme tener un linfoma.",
        "Se le da información sobre la psoriasis.",
        "Se explican efectos adversos: hepatitis y alopecia.",
        "Se le enseñan los signos de trombosis venosa profunda.",
        "Riesgo bajo para preeclampsia.",
        "Cribado anual de hepatocarcinoma.",
        "Inmune a hepatitis B.",
        "Vive en zona endémica de paludismo.",
        "La imagen va en contra de un absceso hepático.",
        "Sin datos que apoyen una sarcoidosis.",
        "Etiquetada erróneamente de epilepsia.",
        "Asma no, diabetes no.",
        "No se conoce hipertensa.",
        "Diagnóstico diferencial con pénfigo, liquen plano y lupus.",
        "Se activa el protocolo de sepsis.",
        "Preeclampsia en su primer embarazo.",
        "Úlcera gástrica cicatrizada.",
        "Se explican las posibles secuelas, como linfedema.",
        "Triángulo de evaluación pediátrica: TEP estable.",
    ],
)
def test_what_is_not_the_patients_own_gives_no_code(record, aside):
    codes = {entry.code for entry in record(f"Ingresa por erisipela. {aside}")}
    assert codes - {"Z87.11"} == {"A46"}


def test_each_diagnosis_says_whether_it_was_present_on_admission(record):
    text = "AP: exfumador.\nEvolución: al tercer día, hipopotasemia por furosemida.\nJC: neumonía."
    assert {entry.code: entry.poa for entry in record(text)} == {
        "J18.9": "S",
        "E87.6": "N",
        "T50.1X5A": "N",
        "Z87.891": "E",
    }


def test_other_systems_get_only_their_own_codes(record):
    names = NameIndex.build(
        {"acné": ["acné"], "8140/3": ["adenocarcinoma"], "8010/3": ["carcinoma"]}
    )
    entries = record("Toma Sintrom. Acné. Carcinoma: adenocarcinoma.", names)
    assert [(e.code, e.kind) for e in entries] == [("acné", "diagnosis"), ("8140/3", "morphology")]


def test_no_mixture_of_sentences_gives_a_record_that_breaks_a_rule(record):
    pieces = [piece for text in RECORDS for piece in re.split(r"(?<=[.\n])", text)]
    chance = random.Random(0)
    for _ in range(300):
        text = " ".join(chance.sample(pieces, chance.randint(1, 12)))
        entries, analysis = record(text), analyse(text)
        faults = checks.check_record([entry.code for entry in entries], analysis.sex, analysis.age)
        has_principal = any(entry.principal for entry in entries)
        assert [fault for fault in faults if has_principal or fault.rule != "principal"] == [], text
        assert all(0 <= m.start < m.end <= len(text) for e in entries for m in e.mentions)


def test_a_long_list_is_not_checked_again_for_each_code_that_it_loses(record, monkeypatch):
    finals = [code for code in cie10es.codes() if code < "O" and cie10es.is_final(code)]
    listed = map(cie10es.title, random.Random(0).sample(finals, 600))
    faults, check = [], checks.check_record
    monkeypatch.setattr(checks, "check_record", lambda c: faults.append(check(c)) or faults[-1])
    record("Diagnósticos: " + ". ".join(listed))
    assert len(faults[0]) > 3 * len(faults)


def test_the_data_names_only_codes_cues_and_phrases_that_exist():
    cues = {line.partition(":")[0] for line in data_lines("cues.txt")}
    guidelines = table("guidelines")
    given = [code for name in ("family", "past", "operated") for code in guidelines[name]]
    for line in data_lines("drugs.txt"):
        long_term, stem, allergy = line.partition(":")[0].split()
        given += [allergy, stem + "5A", *[long_term] * (long_term != "-")]
    assert [code for code in given if not cie10es.is_final(code)] == []
    unknown = []
    for rule in rules():
        for _, mark, value in (rule.subject, *rule.others):
            known = {"#": cues, "~": cues, "<": guidelines["phrases"], ">": guidelines["phrases"]}
            unknown += [name for name in value.split() if name not in known.get(mark, [name])]
        for code in (r[1:].replace("@", "E11") for r in rule.results if r[0] != "-" and r[1:]):
            exists = pcs.is_possible if kind_of(code) == PROCEDURE else cie10es.exists
            unknown += [] if exists(code) else [code]
    assert unknown == []
