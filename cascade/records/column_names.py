"""The usual English and Spanish names of the columns."""

import re

from cascade.records.cells import header_key

# For each role, groups of names from the surest to the loosest. A later group counts only when
# no column has a name from an earlier one.
_NAMES = {
    "text": (
        "text, texto, note, notes, nota, notas, note text, clinical note, clinical notes, "
        "clinical text, nota clínica, notas clínicas, texto clínico, texto nota, "
        "texto de la nota, texto libre, free text, informe, informe clínico, informe médico, "
        "texto informe, texto del informe, report, report text, evolución, evolutivo, "
        "curso clínico, anamnesis",
        "fundamento clínico, fundamentos clínicos, fundamento diagnóstico, fundamento, "
        "fundamentos del diagnóstico, fundamento del diagnóstico, nota médica, nota de evolución, "
        "resumen clínico, padecimiento actual",
        "observaciones, comentario, comentarios, comments, descripción, description, contenido, "
        "content, body, narrative, sentence, motivo de consulta, motivo consulta",
        "motivo de derivación, motivo de interconsulta, motivo de envío, motivo de referencia",
    ),
    "id": (
        "id",
        "note id, id note, id nota, nota id, id de nota, id de la nota, identificador, "
        "identifier, document id, doc id, id documento, report id, id informe, record id, "
        "id registro",
        "folio, id interconsulta, nº interconsulta, número de interconsulta",
    ),
    "label": (
        "label, etiqueta, diagnosis, diagnóstico",
        "labels, dx, disease, enfermedad, pathology, patología, diagnóstico principal, "
        "main diagnosis, primary diagnosis, juicio clínico, juicio diagnóstico",
        "class, clase, target",
        "etiquetas, diagnoses, diagnósticos, diag, hipótesis diagnóstica, hipótesis diagnósticas",
        "sospecha diagnóstica, impresión diagnóstica, diagnóstico presuntivo",
    ),
    "code": (
        "icd, icd 10, icd 10 cm, icd code, icd 10 code, cie, cie 10, cie 10 es, código cie, "
        "código cie 10, cod cie, cod cie 10, diagnosis code, código diagnóstico, "
        "código de diagnóstico, cod diagnóstico",
        "code, código, cod",
        "codes, códigos, icd codes, icd 10 codes, códigos cie, códigos cie 10, diagnosis codes, "
        "códigos diagnósticos, dx code, cod dx, código dx, clave cie, clave cie 10, cie 10 mc",
        "icd 9, icd 9 cm, icd 9 code, cie 9, cie 9 mc, código cie 9",
        "ciap, ciap 2, código ciap, código ciap 2, cod ciap, icpc, icpc 2",
        "icd o, icd o 3, cie o, cie o 3, código cie o",
        "icd 11, cie 11",
        "snomed, snomed ct, código snomed, sctid",
        ", ".join(
            f"{what} {system}"
            for what in ("diagnóstico", "dx", "diagnosis", "código diagnóstico", "código", "cod")
            for system in ("cie", "cie 10", "cie 9", "ciap", "ciap 2", "icd 10", "icd 9", "cie 11")
        ),
    ),
    "patient": (
        "patient id, id patient, id paciente, paciente id, id de paciente, id del paciente, "
        "patient code, código paciente, código de paciente, cod paciente, subject id",
        "nhc, mrn, número de historia, número historia, nº historia, nº de historia, "
        "número de historia clínica, nº historia clínica, num historia",
        "historia",
        "patient, paciente",
        "cip, cipa",
        "rut paciente, rut del paciente, run paciente, run del paciente, curp paciente",
        "rut",
        "curp",
        "expediente, nº expediente, no expediente, número de expediente, ficha clínica, nº ficha",
    ),
    "date": (
        "date, fecha",
        "note date, fecha nota, fecha de la nota, fecha de nota, visit date, fecha visita, "
        "fecha de visita, fecha consulta, fecha de consulta, fecha informe, fecha del informe, "
        "datetime, fecha hora, fecha y hora, timestamp",
        "fecha atención, fecha de atención, fecha solicitud, fecha de solicitud, "
        "fecha interconsulta, fecha de interconsulta, fecha derivación, fecha de derivación",
    ),
    "episode": (
        "episodio, episode, id episodio, episodio id, episode id, nº episodio, nº de episodio, "
        "número de episodio, número episodio, num episodio, código episodio, cod episodio, episodi",
        "encounter, encounter id, hadm id, visit id, visit number, admission id, id ingreso, "
        "nº ingreso, número de ingreso, id atención, nº asistencia, número de asistencia",
    ),
    "principal": ("principal, código principal, cod principal, principal code, dp",),
    "procedures": (
        "procedures, procedure, procedimientos, procedimiento, proc, procext, procedure codes, "
        "procedure code, códigos de procedimiento, código de procedimiento, código procedimiento, "
        "cod procedimiento, cod proc, cie 10 pcs, icd 10 pcs, pcs",
    ),
    "morphologies": ("morphologies, morphology, morfologías, morfología, morf",),
    "poa": ("poa, poad, poa dx, poa diagnóstico, present on admission, presente al ingreso",),
    "sex": ("sex, sexo, sexo paciente, sexo del paciente, patient sex, sexe", "gender, género"),
    "age": ("age, edad, edad paciente, edad del paciente, edad años, edad en años, edat",),
    "birth": (
        "fecnac, fecha nacimiento, fecha de nacimiento, fecha nac, f nacimiento, birth date, "
        "date of birth, dob, birth",
    ),
    "admission": (
        "fecinicont, fecing, fecha ingreso, fecha de ingreso, admission date, admission",
        "fecinghosp",
        "fecfincont, fecalt, fecha alta, fecha de alta, discharge date",
    ),
}
# The sections of a report that is kept in several columns.
_SECTIONS = (
    "motivo, motivo de ingreso, motivo ingreso, motivo de consulta, motivo consulta, anamnesis, "
    "enfermedad actual, historia actual, proceso actual, padecimiento actual, exploración, "
    "exploración física, examen físico, pruebas complementarias, exploraciones complementarias, "
    "evolución, evolución y comentarios, evolutivo, curso clínico, resumen clínico, tratamiento, "
    "tratamiento al alta, plan, recomendaciones, hallazgos, conclusión, conclusiones, "
    "datos clínicos, descripción macroscópica, descripción microscópica, macroscopía, microscopía"
)
# Those whose heading changes what their words mean.
_TELLING_SECTIONS = (
    "antecedentes, antecedentes personales, antecedentes familiares, antecedentes médicos, "
    "antecedentes quirúrgicos, antecedentes mórbidos, alergias, tratamiento habitual, "
    "medicación habitual, procedimientos, otros diagnósticos"
)
# These may be a section or the label.
_CONCLUSIONS = "juicio clínico, juicio diagnóstico, impresión diagnóstica"
# Columns that have no role, but say whom a note is about or by.
_IDENTIFYING = (
    "nombre, nombres, apellido, apellidos, apellido 1, apellido 2, primer apellido, "
    "segundo apellido, apellido paterno, apellido materno, nombre y apellidos, apellidos y nombre, "
    "nombre completo, nombre paciente, nombre del paciente, patient name, first name, last name, "
    "surname, full name, dni, nie, nif, rut, teléfono, móvil, phone, médico, doctor, facultativo, "
    "run, nss, rfc, celular, fono, profesional, médico tratante"
)
# Columns that number the rows of one note.
_LINE = (
    "line, línea, line number, line no, nº línea, num línea, número de línea, renglón, seq, "
    "sequence, secuencia, orden, part, parte"
)

# The roles that an option can name a column for.
ROLES = ("id", "label", "code", "patient", "episode", "date")
DEMOGRAPHICS = ("sex", "age", "birth", "admission")
# What a coded record has beside its diagnoses.
RECORD_ROLES = ("principal", "poa", "procedures", "morphologies")
CONCLUSIONS = frozenset(map(header_key, _CONCLUSIONS.split(",")))
TELLING_SECTIONS = CONCLUSIONS.union(map(header_key, _TELLING_SECTIONS.split(",")))
SECTIONS = TELLING_SECTIONS.union(map(header_key, _SECTIONS.split(",")))
LINE_NAMES = frozenset(map(header_key, _LINE.split(",")))
USUAL_NAMES: dict[str, tuple[frozenset[str], ...]] = {
    role: tuple(frozenset(map(header_key, group.split(","))) for group in groups)
    for role, groups in _NAMES.items()
}
_ROLES = {key: role for role, groups in USUAL_NAMES.items() for group in groups for key in group}
_RANK = re.compile(
    r"(?:principal|primario|(?P<secondary>secundarios?|secondary|sec))?(?P<number>\d\d?)?"
)
_SECONDARY = 100
# The names that a rank may follow. The discharge register's D1 and M1 are names only with one.
_RANKED = {"d": "code", "c": "code", "ds": "code", "m": "morphologies"} | {
    key: role
    for key, role in _ROLES.items()
    if role in ("label", "code", *RECORD_ROLES[1:]) and key not in ("class", "clase", "target")
}
ALL_NAMES = (*_ROLES, *SECTIONS, *(f"{key}1" for key in _RANKED))
IDENTIFYING_NAMES = frozenset(map(header_key, _IDENTIFYING.split(","))).union(
    *USUAL_NAMES["patient"]
)
# Its cells may be prose, none of whose words is a name.
IDENTIFYING_NAMES -= {"historia"}


def role_of(column: str) -> str | None:
    return _ROLES.get(header_key(column))


def ranked_role(column: str) -> tuple[str, int] | None:
    """The role and rank of a column named like dx2, cie10_1 or diagnóstico secundario."""
    key = header_key(column)
    if key in _ROLES:
        return None
    for end in range(len(key) - 1, 0, -1):
        role, rank = _RANKED.get(key[:end]), _RANK.fullmatch(key, end)
        if role and rank:
            is_later = rank["secondary"] or key[:end] in ("ds", "procext")
            return role, int(rank["number"] or 1) + (_SECONDARY if is_later else 0)
    return None
