"""A miniature UMLS release in the real file layout. Its concepts are written for these tests."""

import zipfile

# SNOMED CT id, name, parent.
ANATOMY = [
    ("123037004", "Body structure", None),
    ("39937001", "Skin structure", "123037004"),
    ("69536005", "Head structure", "123037004"),
    ("41695006", "Scalp structure", "69536005"),
    ("900001", "Skin of trunk", "39937001"),
    ("22943007", "Trunk structure", "123037004"),
    ("20139000", "Respiratory system", "123037004"),
    ("39607008", "Lung structure", "20139000"),
]
SECOND_PARENTS = [("41695006", "39937001"), ("39607008", "22943007"), ("900001", "22943007")]

# CUI, semantic types, then its atoms as source, code and name.
DIAGNOSES = [
    ("C9000001", ["T047"], [
        ("SNOMEDCT_US", "800001", "Psoriasis"),
        ("SCTSPA", "800001", "psoriasis"),
        ("MDRSPA", "10000001", "Lepra de Willan"),
        ("ICD10", "L40", "Psoriasis"),
        ("ICD10", "L40.9", "Psoriasis, unspecified"),
    ]),
    # A child of psoriasis with no code and no site of its own.
    ("C9000002", ["T047"], [
        ("SNOMEDCT_US", "800002", "Ostraceous psoriasis"),
        ("SCTSPA", "800002", "psoriasis ostrácea"),
    ]),
    ("C9000003", ["T047", "T191"], [
        ("SNOMEDCT_US", "800003", "Pancoast's tumor"),
        ("MDRSPA", "10000003", 'Tumor "de Pancoast"'),
    ]),
    ("C9000004", ["T047"], [
        ("SNOMEDCT_US", "800004", "Alopecia areata"),
        ("SCTSPA", "800004", "área de Celso"),
        ("MDRSPA", "10000004", "Mal ambiguo"),
        ("ICD10CM", "L63.9", "Alopecia areata, unspecified"),
    ]),
    ("C9000005", ["T047"], [
        ("MDR", "10000005", "Rubeola"),
        ("MDRSPA", "10000005", "Mal ambiguo"),
        ("MDRSPA", "10000005", "Sarampión"),
        ("ICD10", "B05", "Measles"),
    ]),
    ("C9000006", ["T037"], [
        ("MDRSPA", "10000006", "Saturnismo"),
        ("ICD10", "T56.0", "Lead and its compounds"),
    ]),
    ("C9000007", ["T033"], [("MDRSPA", "10000007", "Sin fiebre")]),
    ("C9000008", ["T121"], [("MDRSPA", "10000008", "Metotrexato")]),
    ("C9000009", ["T191"], [("ICD10", "C34.1", "Upper lobe, bronchus or lung")]),
    ("C9000010", ["T047"], [
        ("MDRSPA", "10000010", "Trastornos papuloescamosos"),
        ("ICD10", "L40-L45.9", "Papulosquamous disorders"),
    ]),
    # As in a real release, benign tumours are T191 and infections are T047.
    ("C9000011", ["T191"], [("MDRSPA", "10000011", "Lipoma"), ("ICD10", "D17", "Lipoma")]),
    ("C9000012", ["T191"], [
        ("SNOMEDCT_US", "800012", "Actinic keratosis"),
        ("SCTSPA", "800012", "queratosis actínica"),
        ("ICD10", "L57.0", "Actinic keratosis"),
    ]),
]  # fmt: skip

# Subject, REL, RELA, object, and whether it is suppressed.
LINKS = [
    ("800002", "CHD", "isa", "800001", "N"),
    ("800001", "RO", "has_finding_site", "39937001", "N"),
    ("800001", "RO", "has_finding_site", "39607008", "O"),
    ("800003", "RO", "has_finding_site", "39607008", "N"),
    ("800003", "RO", "mapped_to", "C34.1", "N"),
    ("800004", "RO", "has_finding_site", "41695006", "N"),
    ("800012", "RO", "has_finding_site", "39937001", "N"),
    # An empty RELA, which pymedtermino2 would fill from the line above.
    ("800002", "RO", "", "39607008", "N"),
]


def tables():
    """Each table's text, by its file's name."""
    concepts = [
        ("C8000001", ["T170"], [("SRC", "V-SRC", "Metathesaurus Source Terminology Names")]),
        ("C8000002", ["T170"], [("SRC", "V-SNOMEDCT_US", "SNOMED CT, US Edition")]),
        ("C8000003", ["T170"], [("SRC", "V-ICD10", "ICD-10")]),
        *(
            (f"C700000{number}", ["T023"], [("SNOMEDCT_US", code, name)])
            for number, (code, name, _) in enumerate(ANATOMY)
        ),
        *DIAGNOSES,
    ]
    names, types, atoms = [], [], {}
    for cui, tuis, rows in concepts:
        types += [f"{cui}|{tui}|A1|Type {tui}|AT1||" for tui in tuis]
        for source, code, name in rows:
            atom, language = f"A{len(names):07}", "SPA" if source.endswith("SPA") else "ENG"
            atoms.setdefault(code, f"{cui}|{atom}|SCUI")
            names.append(f"{cui}|{language}|P|L1|PF|S1|Y|{atom}||||{source}|PT|{code}|{name}|0|N||")
    names.append("C9000001|SPA|S|L1|PF|S1|Y|A9999998||||SCTSPA|OP|800001|nombre retirado|0|O||")
    names.append("C9000001|XXX|S|L1|PF|S1|Y|A9999999||||MDR|PT|1|unknown language|0|N||")
    parents = [(code, parent) for code, _, parent in ANATOMY if parent] + SECOND_PARENTS
    links = [(child, "CHD", "isa", parent, "N") for child, parent in parents] + LINKS
    # A row of MRREL says what its second concept is to its first.
    relations = [
        f"{atoms[target]}|{rel}|{atoms[subject]}|{rela}|R1||SNOMEDCT_US|SNOMEDCT_US|0|Y|{suppress}||"
        for subject, rel, rela, target, suppress in links
    ]
    texts = {"MRCONSO.RRF": names, "MRSTY.RRF": types, "MRREL.RRF": relations}
    return {name: "".join(f"{line}\n" for line in lines) for name, lines in texts.items()}


def write_zip(path, files, prefix=""):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(prefix + name, content)
    return path
