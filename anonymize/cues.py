"""The words that announce a name or a place, and those that rule one out."""

from anonymize.folding import word_set

# Whatever follows these is a name, unless it is plainly something else.
TITLES = word_set("""
    dr dra drs dres dras doc dtor dtra sr sra sres srta srs dña dn don doña lic lcdo lcda ldo lda
    prof profa fdo atte atentamente apellidado apellidada
""")
# The same, but a full stop after them ends a sentence.
SPELLED_TITLES = word_set("doctor doctora doctores doctoras señor señora señorita don doña")
# After these, any word but a verb is a name. The others have further senses.
SURE_TITLES = word_set("dr dra dres dras sr sra srta doctor doctora")
# Form labels whose value is a name, whatever it looks like.
NAME_LABELS = word_set("nombre nombres apellido apellidos cognoms")
NAME_LABEL_TAILS = word_set(
    "y de del la completo paciente usuario apellido apellidos paterno materno"
)
ADDRESS_LABELS = word_set("domicilio direccion")
PLACE_LABELS = word_set("localidad provincia municipio poblacion ciudad comuna pais")
PLACE_LABEL_TAILS = word_set("nacimiento residencia origen procedencia contacto")

# A name often comes next.
ROLES = word_set("""
    paciente pacientes pte pcte pacte pac px usuario usuaria enfermo enferma niño niña menor bebe
    lactante joven chico chica sr sra madre padre mama papa hijo hija hijos hijas hermano hermana
    esposo esposa marido mujer pareja conyuge viudo viuda abuelo abuela nieto nieta tio tia sobrino
    sobrina primo prima cuñado cuñada suegro suegra yerno nuera novio novia amigo amiga vecino
    vecina cuidador cuidadora tutor tutora acompañante familiar contacto apoderado apoderada
    responsable medico medica enfermero enfermera due matrona matron residente adjunto adjunta mir
    auxiliar tens dermatologo dermatologa cirujano cirujana pediatra patologo patologa odontologo
    odontologa dentista psicologo psicologa psiquiatra kinesiologo kinesiologa fisioterapeuta
    nutricionista cardiologo cardiologa oncologo oncologa radiologo radiologa ginecologo ginecologa
    anestesista testigo internista colega compañero compañera facultativo profesional profesor
    profesora interno interna social firma firmado firmante saludos nombre llama llamada llamado
    apellido apellidos acude acuden viene avisar aviso informo llamo llamar citar cito
""")
# "... por X", "... con X" and "... a X", where X is most likely a person.
PERSON_PREPOSITIONS = {
    "por": word_set("""
        acompañado acompañada valorado valorada visto vista atendido atendida firmado firmada
        remitido remitida revisado revisada realizado realizada informado informada validado
        validada evaluado evaluada solicitado solicitada traido traida dictado elaborado supervisado
        presentado presentada operado operada intervenido intervenida
    """),
    "con": word_set("""
        hablo habla hablar hablado hablamos comento comenta comentado contacto contacta contactar
        contactamos vive convive conversa converso acude viene cita
    """),
    "a": word_set("""
        avisa aviso avisar informa informo informar llama llamo llamar explica explico cita cito
        citar veo vemos valoro atiendo atiende remito derivo entrego entrega
    """),
    "de": word_set("acompañado acompañada nombre cargo madre padre hijo hija esposo esposa"),
    "es": word_set("nombre apellido"),
}
# A clause starts after these, so a name can be its subject: "hoy dolores se encuentra mejor".
BEFORE_A_SUBJECT = word_set("hoy ayer ahora actualmente que pero")
# After one of DESCRIBED, these surnames more often say what the person looks like.
DESCRIBED = word_set("paciente pte pcte mujer niño niña joven chico chica")
LOOKS = word_set("moreno morena rubio rubia delgado delgada calvo")
# What people do in notes, and diseases don't.
PERSON_VERBS = word_set("""
    acude acudio refiere refirio consulta comenta cuenta relata niega viene vino vuelve regresa
    ingresa ingreso acepta firma solicita pide llama dice explica vive trabaja asiste autoriza
""")
# Said of a given name that is also a word, these settle it: "Dolores está mejor".
SINGULAR_VERBS = word_set("""
    esta estaba estuvo tiene tenia tuvo ha habia sigue continua lleva usa toma presenta nota quiere
    necesita trae aporta padece sufre mejora tolera prefiere
""")
# Names that, in capitals, are more often tests and scales.
ACRONYMS = word_set("ana anas ema elisa cid ena ada amir bas sara asia rita lia noa pia ian")
LABORATORY = ACRONYMS | word_set("anca anti anticuerpos ac fr ama dna negativo negativos positivos")
# Names unless the next two lists say otherwise.
SOMETIMES_WORDS = word_set("""
    amparo angustias ascension aurora concepcion consuelo esperanza espinosa luna marcos marina
    milagros nieves purificacion remedios rosario
""")
# Beside these, a name that is also a word is the word: "sin dolores", "dolores articulares".
BEFORE_A_SYMPTOM = word_set("sin ni presenta refiere niega")
BEFORE_A_WORD = word_set("""
    los las un una unos unas sus color coloracion tono aspecto macula placa papula halo mancha
    lesion quiste tumor nevus pelo apofisis capa anticuerpos anti muchos fuertes dos tres varias
""")
AFTER_A_WORD = word_set("""
    abdominales articulares musculares oseos lumbares toracicos generalizados intensos leves
    difusos caseros costal positivo positivos positiva negativo negativos negativa anterior
    posterior palido palida oscuro nacarado amarillento grisaceo
""")

PARTICLES = word_set("de del la las los y i da das do dos di du van von der den el al ben bin d o")
NAME_LINKS = word_set("""
    de del de_la de_las de_los la y i da das do dos di du van von van_der van_den van_de el al ben
    bin d o
""")
# Ordinary words that particles tie to a name: Juan de Dios, Ana de la Calle.
AFTER_PARTICLES = word_set("dios arriba cerro peso olmo pozo rey moral val barco busto hoz riva")
NAME_PREFIXES = word_set("san santa mc mac")
# After these a lone capital is not an initial.
LETTERED = word_set("""
    vitamina vit hepatitis tipo grupo clase grado estadio fase virus gripe proteina factor celulas
    linfocitos onda zona anfotericina inmunoglobulina rayos
""")

SURE_EPONYM_HEADS = word_set("""
    enfermedad sindrome signo fenomeno triada maniobra test escala indice clasificacion criterios
    tecnica metodo tincion
""")
EPONYM_HEADS = SURE_EPONYM_HEADS | word_set("""
    enf sd sdr sme sind signos prueba nivel clase criterio estadio grado score operacion
    procedimiento cirugia intervencion incision posicion reaccion formula ley angulo linea lineas
    punto espacio ligamento conducto glandula glandulas celula celulas cuerpos capsula membrana
    fascia musculo nervio arteria vena tumor sarcoma linfoma carcinoma nevus nevo quiste ulcera
    fractura hernia diverticulo nodulo nodulos mancha manchas distrofia ataxia paralisis anemia
    tiroiditis sonda cateter aguja agujas pinza protesis placa valvula lente lampara luz solucion
    medio agar virus fiebre tipo modelo sistema protocolo esquema cuestionario inventario colgajo
    sutura drenaje malla marca rojo azul tinta anomalia malformacion complejo areas area
""")
# An unknown word in this company is a drug or a device.
BEFORE_A_DRUG = word_set("""
    tratamiento tto tratado tratada toma tomando pauta pauto pautado inicia inicio indica indico
    alergia alergico alergica dosis administra aplica aplicar usa usando receta suspende mg mejora
    mejoro mejoria cede cedio curas profilaxis quimioterapia qt linea ciclo ciclos sedacion
    analgesia medicacion cambio cambia añade retira continua respuesta intolerancia positivo
    positividad negativo negatividad tincion sella sellado obturacion sutura anticonceptivo
    anticonceptivos anticoncepcion aco
""")
# Contraceptives, often given for acne, that are sold under a woman's name.
NAMED_DRUGS = word_set("diane yasmin yasminelle yaz belara sibilla dretine melodene")
AFTER_A_DRUG = word_set("""
    mg g gr mcg ml ui crema gel pomada comp comprimidos capsulas gotas colirio solucion oral topico
    forte retard plus cada iv vo
""")

INSTITUTIONS = word_set("""
    hospital hosp clinica complejo complexo centro policlinica policlinico sanatorio ambulatorio
    consultorio residencia instituto institut universidad universitat facultad fundacion fundacio
    cesfam cecosf cosam sapu crs cdt cap cs posta colegio escuela mutua laboratorios consorcio
    consorci corporacion asociacion ies ceip
""")
HOSPITAL_INITIALS = word_set("h hu hg hc hgu hcu")
# Heads with an everyday sense: "clínica de dolor", "centro de la lesión".
EVERYDAY_HEADS = word_set("""
    clinica complejo centro cap cs crs cdt asociacion laboratorios colegio escuela facultad mutua
    camino ronda via placa poligono poblacion colonia carrera apartado cuesta c cl av avd pza pl
""")
# Named after anything at all: "cesfam los volcanes".
HEALTH_CENTRES = word_set("cesfam cecosf sapu consultorio salud residencia cap")
COMPASS_POINTS = word_set("norte sur oeste oriente poniente")
PLACE_LINKS = word_set("de del la las los el d l y i da do dels les")
BEFORE_CLINICA = word_set("historia exploracion evolucion sospecha mejoria situacion ficha")
PLACE_ABBREVIATIONS = word_set("""
    hosp univ prof dr dra ntra sra sta sto gral cs cl avda avd av pº pso pza plza pl ctra crta urb
    psje pje cra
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
STREETS = word_set("""
    calle c cl avenida avda avd av paseo pº pso plaza pza plza pl carretera ctra crta camino ronda
    travesia glorieta bulevar rambla carrer passeig avinguda placa rua praza kalea urbanizacion urb
    barrio poligono pasaje psje pje poblacion villa colonia carrera cra jiron calzada via apartado
    callejon cuesta edificio paraje campus avenue street cami passatge travessera estrada etorbidea
""")
# With a house number these are streets, whatever words come between.
PLAIN_STREETS = word_set("""
    glorieta calle c avenida avda av plaza paseo pso pasaje psje carrer rua callejon cami passatge
    passeig travessera avinguda
""")
# Basque puts these after the street's name.
TRAILING_STREETS = word_set("kalea etorbidea")
# These mean something else more often, so they need a house number or a full stop.
DOUBTFUL_STREETS = word_set("c cl av avd pza pl placa via cuesta poblacion carrera colonia")
# "vive en X", "natural de X": X is a place even if it is also a word.
BEFORE_A_PLACE = word_set("""
    vive viven vivio vivido vivia reside residente residio residencia domicilio domiciliado
    domiciliada natural procedente originario originaria oriundo oriunda nacido nacida nacio vecino
    vecina viaje viajo viajado estancia localidad provincia municipio ciudad pueblo comuna
""")
# So sure that X needs no capital. Not "residente de derma", nor "procedente de nefro".
BEFORE_A_HOME = word_set("""
    vive viven vivio reside residio domiciliado domiciliada natural originario originaria oriundo
    oriunda nacido nacida nacio vecino vecina
""")
# Remedies and diseases that are named after a saint or a country, and point to no one.
FIXED_TERMS = word_set("""
    balsamo_del_peru balsamo_de_peru hierba_de_san_juan fuego_de_san_antonio baile_de_san_vito
    azul_de_prusia
""")
# After these, Julio and Abril are months.
BEFORE_A_MONTH = word_set("en de desde hasta para pasado proximo entre y")

# Never part of a name, though particles can stand inside one.
NEVER_NAMES = word_set("""
    a al ante con contra de del desde durante e el ella ellas ellos en entre es esa ese eso esta
    este esto estos estas fue ha han hacia hasta hay hoy la las le les lo los me mi mis muy ni no
    nos o otra otro para pero por que quien se segun ser si sin sobre son su sus tal tambien tan te
    tiene tras tu u un una uno unos unas y ya yo como cual cuando donde ayer ahora aun cada dos
    tres cuatro cinco seis siete ocho nueve mismo misma ambos ambas solo todo toda hace porque pues
    ii iii iv vi vii viii ix xi xii lunes martes miercoles jueves viernes sabado año años mes meses
    dia dias hora horas semana semanas paciente pacientes pte pcte pacte varon mujer hombre
    masculino femenino femenina madre padre hijo hija hermano hermana esposo esposa marido abuelo
    abuela niño niña medico medica enfermero enfermera jefe jefa adjunto adjunta residente
    especialista responsable titular acude refiere presenta consulta consultas solicita solicito
    ingresa favor gracias saludos nombre nombres apellido apellidos edad sexo fecha domicilio
    direccion localidad provincia telefono tel tlf tfno telf fono fax movil celular correo email
    mail dni nie nif rut run nhc nass cip cipa cp nº colegiado colegiada episodio ficha cama
    habitacion informe motivo historia antecedentes exploracion diagnostico tratamiento evolucion
    juicio plan control revision servicio serv unidad seccion departamento dpto depto dep division
    equipo hospital hosp clinica clinico centro complejo instituto universidad facultad fundacion
    laboratorio cesfam consultorio avenida avda av carretera ctra carrer apartado urbanizacion
    urgencias urgencia atencion cirugia medicina anatomia pediatria psiquiatria geriatria
    enfermeria ortodoncia endodoncia periodoncia mejor peor bien mal siempre nunca tampoco todavia
    despues antes luego entonces mientras aunque ademas aqui alli algo nada mucho poco menos apenas
    casi tanto mañana actualmente incluso oncologia oftalmologia rehabilitacion cabecera familia
    enfermedad sindrome
""")
