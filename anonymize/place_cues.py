"""The words that announce a place, an institution, a street or a date."""

from anonymize.folding import word_set

ADDRESS_LABELS = word_set("domicilio direccion domicili adreça enderezo")
PLACE_LABELS = word_set("""
    localidad provincia municipio poblacion ciudad comuna pais localitat municipi poblacio concello
""")
PLACE_LABEL_TAILS = word_set("nacimiento residencia origen procedencia contacto")

# On a signature's line these stay, with the words after them.
DEPARTMENTS = word_set("""
    servicio servicios serv servei servizo unidad seccion departamento dpto depto dep division area
    equipo laboratorio catedra cirugia medicina anatomia urgencias consulta consultas aparato
    profesor profesora director directora jefatura
""")
CONTACT_LABELS = word_set("""
    e mail email correo correos electronico tel telf telfs telef telefono telefonos tlf tlfno tfno
    fono fax movil cp p codigo direccion correspondencia
""")

INSTITUTIONS = word_set("""
    hospital hosp clinica complejo complexo centro policlinica policlinico sanatorio ambulatorio
    consultorio residencia instituto institut universidad universitat facultad fundacion fundacio
    cesfam cecosf cosam sapu crs cdt cap cs posta colegio escuela mutua laboratorios consorcio
    hopital consorci corporacion asociacion ies ceip
""")
HOSPITAL_INITIALS = word_set("h hu hg hc hgu hcu")
# Heads with an everyday sense: "clínica de dolor", "centro de la lesión".
EVERYDAY_HEADS = word_set("""
    clinica complejo centro cap cs crs cdt asociacion laboratorios colegio escuela facultad mutua
    camino ronda via placa poligono poblacion colonia carrera apartado cuesta c cl av avd pza pl
    col manzana lote diagonal transversal prolongacion andador vereda parcela pg tv dg ruta
""")
# Named after anything at all: "cesfam los volcanes".
HEALTH_CENTRES = word_set("cesfam cecosf sapu consultorio salud residencia cap")
# The same, after any article: "barrio el porvenir".
NEIGHBOURHOODS = word_set("barrio barri hh jj urb urbanizacion fracc fraccionamiento caserio")
# Heads that are written as doubled initials: AA.HH., PP.JJ.
DOUBLED_HEADS = {"hh": "aa", "jj": "pp"}
COMPASS_POINTS = word_set("norte sur oeste oriente poniente")
PLACE_LINKS = word_set("de del la las los el d l y i da do das dos dels les")
BEFORE_CLINICA = word_set("historia exploracion evolucion sospecha mejoria situacion ficha")
PLACE_ABBREVIATIONS = word_set("""
    hosp univ prof dr dra ntra sra sta sto gral cs cl avda avd av pº pso pza plza pl ctra crta urb
    pob cda tv dg psje pje cra jr hh jj col calz blvd fracc cll kr pg ptge carr crt edf edif hnos
""")
# With a capital, these do tell which hospital of a town is meant: "el Hospital Clínico".
NAMING_KINDS = word_set("""
    universitario universitaria universitari univ general clinico clinic regional provincial
    comarcal central militar infantil
""")
# Part of an institution's name, though not enough to tell which one it is.
INSTITUTION_KINDS = NAMING_KINDS | word_set("""
    materno nacional municipal hospitalario hospitalaria salud medicina odontologia medico medica
    asistencial sanitario sanitaria especialidades base familiar privado publico dia urgencias
    referencia origen atencion primaria dental quirurgico penitenciario
""")
# Ordinary words that, in the name of an institution or a street, do tell which.
DEDICATIONS = word_set("""
    san sant santa santo virgen nuestra señora ntra sra dr dra doctor infanta infante reina rey
    principe princesa marques conde padre fe paz mar puerta sagrado corazon niño son prof saint
""")
REGNAL_NUMBERS = word_set("ii iii iv xii xiii xxiii")
DWELLING_PARTS = word_set("numero num piso planta puerta esc escalera bloque bajo dto correos")
STREETS = word_set("""
    calle c cl avenida avda avd av paseo pº pso plaza pza plza pl carretera ctra crta camino ronda
    travesia glorieta bulevar rambla carrer passeig avinguda placa rua praza kalea urbanizacion urb
    barrio poligono pasaje psje pje poblacion villa colonia carrera cra jiron calzada via apartado
    callejon cuesta edificio paraje campus avenue street cami passatge travessera estrada etorbidea
    jr cll kr carr crt mz mza manzana lote lt hh jj asentamiento fracc fraccionamiento col calz blvd
    boulevard diagonal transversal prolongacion andador vereda caserio parcela edf edif barri pg
    ptge urbanitzacio camiño corredoira parroquia rambles pob aahh baixada tv dg ruta
""")
# With a house number these are streets, whatever words come between.
PLAIN_STREETS = word_set("""
    glorieta calle c avenida avda av plaza paseo pso pasaje psje carrer rua callejon cami passatge
    passeig travessera avinguda jr jiron praza camiño pº apartado baixada
""")
# Basque puts these after the street's name.
TRAILING_STREETS = word_set("kalea etorbidea")
# These mean something else more often, so they need a house number or a full stop.
DOUBTFUL_STREETS = word_set("""
    c cl av avd pza pl placa via cuesta poblacion carrera colonia jr kr col manzana lote lt mz
    diagonal transversal prolongacion andador vereda parcela pg tv dg ruta
""")
# After these, AV is atrioventricular or arteriovenous.
BEFORE_AV = word_set("bloqueo fistula malformacion nodo nodulo conduccion canal union")
# Whatever stands between "vive en" and a house number is a street.
BEFORE_AN_ADDRESS = word_set("""
    vive viven vivio vivia reside residen domicilio domiciliado domiciliada viu viuen resideix
""")
# "vive en X", "natural de X": X is a place even if it is also a word.
BEFORE_A_PLACE = word_set("""
    vive viven vivio vivido vivia reside residente residio residencia domicilio domiciliado
    domiciliada natural procedente originario originaria oriundo oriunda nacido nacida nacio vecino
    vecina viaje viajo viajado estancia localidad provincia municipio ciudad pueblo comuna viu
    viuen resideix nascut nascuda veciño veciña
""")
# So sure that X needs no capital. Not "residente de derma", nor "procedente de nefro".
BEFORE_A_HOME = word_set("""
    vive viven vivio reside residio domiciliado domiciliada natural originario originaria oriundo
    oriunda nacido nacida nacio vecino vecina viu resideix nascut nascuda veciño veciña
""")
# After these, Julio and Abril are months.
BEFORE_A_MONTH = word_set("en de desde hasta para pasado proximo entre y")
# In Spanish, Catalan and Galician.
MONTHS = word_set("""
    enero febrero marzo abril mayo junio julio agosto septiembre setiembre octubre noviembre
    diciembre gener febrer març maig juny juliol agost setembre novembre desembre xaneiro febreiro
    maio xuño xullo setembro outubro novembro decembro
""")
