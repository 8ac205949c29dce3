"""The words that announce a name, and those that rule one out."""

from anonymize.folding import word_set

# Whatever follows these is a name, unless it is plainly something else.
TITLES = word_set("""
    dr dra drs dres dras doc dtor dtra sr sra sres srta srs dña dn don doña lic lcdo lcda ldo lda
    prof profa fdo apellidado apellidada
""")
# The same, but a full stop after them ends a sentence.
SPELLED_TITLES = word_set("""
    doctor doctora doctores doctoras señor señora señorita don doña senyor senyora
""")
ANY_TITLE = TITLES | SPELLED_TITLES
# After these, any word but a verb is a name. The others have further senses.
SURE_TITLES = word_set("dr dra dres dras sr sra srta doctor doctora")
# Form labels whose value is a name, whatever it looks like.
NAME_LABELS = word_set("nombre nombres apellido apellidos nom cognom cognoms nome apelido apelidos")
# What a label can go on with: "Nombre del paciente:", "Médico tratante:".
LABEL_TAILS = word_set("""
    y de del la completo paciente usuario apellido apellidos paterno materno a por responsable
    tratante solicitante remitente peticionario adjunto adjunta residente clinico cabecera familia
    guardia legal principal que deriva solicita atiende informa envia remite derivador informante
    referencia servicio unidad turno cargo asignado especialista social i e cognoms apelidos
""")
# Labels whose value is a member of staff, or one of NO_ONE.
STAFF = word_set("""
    medico medica facultativo facultativa responsable profesional enfermero enfermera due matrona
    matron cirujano cirujana anestesista ayudante odontologo odontologa dentista patologo patologa
    radiologo radiologa residente adjunto adjunta solicitante peticionario remitente firma firmado
    firmante validado metge metgessa infermer infermera remite deriva informa solicitado derivador
    tratante prescriptor informante especialista terapeuta tecnico tecnologo bioquimico obstetra
    instrumentista anestesiologo traumatologo urologo neurologo oftalmologo fonoaudiologo
    farmaceutico supervisor supervisora operador becado becada staff celador jefe jefa
""")
# Labels of other people, whose value is a name if a list holds it: "Titular: Prado".
PARTIES = word_set(
    "titular asegurado asegurada beneficiario beneficiaria representante paterno materno"
)
NO_ONE = word_set("""
    pendiente ninguno ninguna nadie desconocido desconocida ausente presente general particular
    privado externo suplente guardia turno planta mutua propio varios otros idem digital ilegible
    disponible vacante normal estable sano sana
""")
NEXT_LABELS = word_set("edad sexo fecha servicio nº n nhc dni rut tel telefono colegiado")
# Labels that a PDF's text may have with no space between them and a name.
GLUED_LABELS = NAME_LABELS | word_set("""
    paciente medico doctor doctora dr dra sr sra fdo firmado edad sexo fecha nhc dni rut domicilio
    direccion telefono servicio diagnostico motivo antecedentes historia episodio cama colegiado
""")
# A letter's last words, after which its writer signs.
CLOSINGS = word_set("atte atentamente saludos cordialmente")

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
    atte atentamente soy ayudante solicitante pacient fill filla mare pare germa germana metge
    metgessa doente fillo nai pai irma irman
""")
# A noun would take an article after these, and a name takes none.
BEFORE_A_NAME = word_set("a con de por para que segun cuando tanto como hoy ayer pero si amb")
# A noun phrase has ended where one of these comes next.
AFTER_A_NAME = word_set("que cuando como porque el la los las")
# A line with one of these tells something, and is no signature.
PROSE = word_set("""
    paciente pte pcte años con sin por que se no en es acude refiere presenta vive tiene
""")
# Between a subject and its verb.
BEFORE_A_VERB = word_set("no se le me nos lo ya aun")
# "... por X", "... con X" and "... a X", where X is most likely a person.
PERSON_PREPOSITIONS = {
    "por": word_set("""
        acompañado acompañada valorado valorada visto vista atendido atendida firmado firmada
        remitido remitida revisado revisada realizado realizada informado informada validado
        validada evaluado evaluada solicitado solicitada traido traida dictado elaborado supervisado
        presentado presentada operado operada intervenido intervenida hecho hecha escrito escrita
        redactado autorizado aprobado examinado examinada asistido asistida
    """),
    "con": word_set("""
        hablo habla hablar hablado hablamos comento comenta comentado contacto contacta contactar
        contactamos vive convive conversa converso acude viene cita
    """),
    "a": word_set("""
        avisa aviso avisar informa informo informar llama llamo llamar explica explico cita cito
        citar veo vemos valoro atiendo atiende remito derivo entrego entrega digo dice dijo pido
        pide pregunto pregunta comunico comunica aconsejo recomiendo indico receto escribo avisamos
        informamos llamamos explicamos citamos localizo localiza localizamos traen trae acompaña
        visito visita examino evaluo agradezco
    """),
    "de": word_set("""
        acompañado acompañada nombre cargo madre padre padres mama papa hijo hija hijos esposo
        esposa marido hermano hermana abuelo abuela familia familiares cuidadora firma llamada nota
    """),
    "es": word_set("nombre apellido"),
}
# A clause starts after these, so a name can be its subject: "hoy dolores se encuentra mejor".
BEFORE_A_SUBJECT = word_set("hoy ayer ahora actualmente que pero cuando")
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
# Where all is in capitals, these are still names, unless they stand by a word of the laboratory.
NAMES_IN_CAPITALS = word_set("ana elisa sara rita lia noa pia ian")
LABORATORY = ACRONYMS | word_set("""
    anca anti anticuerpos ac fr ama dna negativo negativos positivos positivo test prueba vih hiv
    igg igm serologia escala score
""")
# After these, SRA is "sin ruidos agregados".
BREATH_SOUNDS = word_set("mp mv mpc murmullo pulmonar pulmones vesicular")
# Names unless the next two lists say otherwise.
SOMETIMES_WORDS = word_set("""
    amparo angustias ascension aurora concepcion consuelo esperanza espinosa luna marcos marina
    milagros nieves purificacion remedios rocio rosario
""")
# Beside these, a name that is also a word is the word: "sin dolores", "dolores articulares".
BEFORE_A_SYMPTOM = word_set("sin ni presenta refiere niega")
BEFORE_A_WORD = word_set("""
    los las un una unos unas sus color coloracion tono aspecto macula placa papula halo mancha
    lesion quiste tumor nevus pelo apofisis capa anticuerpos anti muchos fuertes dos tres varias el
    otro otra raza anti
""")
AFTER_A_WORD = word_set("""
    abdominales articulares musculares oseos lumbares toracicos generalizados intensos leves
    difusos caseros costal positivo positivos positiva negativo negativos negativa anterior
    posterior palido palida oscuro nacarado amarillento grisaceo hemorragico sangrante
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
    linfocitos onda zona anfotericina inmunoglobulina rayos balthazar child weber dukes stanford
    ojo oido hombro brazo codo muñeca mano dedo mama cadera muslo rodilla pierna tobillo pie riñon
    pulmon lado ovario testiculo femur tibia humero
""")

SURE_EPONYM_HEADS = word_set("""
    enfermedad sindrome signo fenomeno triada maniobra test escala indice clasificacion criterios
    tecnica metodo tincion sd sdr sind sdme signos maniobras reflejo secuencia tetralogia pentalogia
    liquen angulo ligamento conducto corpusculos celulas cuerpos ley formula score cuestionario
""")
EPONYM_HEADS = SURE_EPONYM_HEADS | word_set("""
    etapa arco flores enf sme prueba nivel clase criterio estadio grado tubo estigmas
    operacion procedimiento cirugia intervencion incision posicion reaccion linea
    lineas punto espacio glandula glandulas celula capsula
    membrana fascia musculo nervio arteria vena tumor sarcoma linfoma carcinoma nevus nevo quiste
    ulcera fractura hernia diverticulo nodulo nodulos mancha manchas distrofia ataxia paralisis
    anemia tiroiditis sonda cateter aguja agujas pinza protesis placa valvula lente lampara luz
    solucion medio agar virus fiebre tipo modelo sistema protocolo esquema inventario
    colgajo sutura drenaje malla marca rojo azul tinta anomalia malformacion complejo areas area
    consenso guias reglas
""")
# An unknown word in this company is a drug or a device.
BEFORE_A_DRUG = word_set("""
    tratamiento tto tratado tratada toma tomando pauta pauto pautado inicia inicio indica indico
    alergia alergico alergica dosis administra aplica aplicar usa usando receta suspende mg mejora
    mejoro mejoria cede cedio curas profilaxis quimioterapia qt linea ciclo ciclos sedacion
    analgesia medicacion cambio cambia añade retira continua respuesta intolerancia positivo
    positividad negativo negatividad tincion sella sellado obturacion sutura anticonceptivo
    anticonceptivos anticoncepcion aco provisoria provisorio cemento motita algodon antibiotico
    antibioterapia medicado medicada obtura obturado obturada sellada irriga
""")
# Contraceptives, and a dental cement, that are sold under a person's name.
NAMED_DRUGS = word_set("diane yasmin yasminelle yaz belara sibilla dretine melodene fermin")
AFTER_A_DRUG = word_set("""
    mg g gr mcg ml ui crema gel pomada comp comprimidos capsulas gotas colirio solucion oral topico
    forte retard plus cada iv vo
""")

# Never part of a name, though particles can stand inside one.
NEVER_NAMES = word_set("""
    a al ante con contra de del desde durante e el ella ellas ellos en entre es esa ese eso esta
    este esto estos estas fue ha han hacia hasta hay hoy la las le les lo los me mi mis muy ni no
    nos o otra otro para pero por que quien se segun ser si sin sobre son su sus tal tambien tan te
    tiene tras tu u un una uno unos unas y ya yo como cual cuando donde ayer ahora aun cada dos tres
    cuatro cinco seis siete ocho nueve mismo misma ambos ambas solo todo toda hace porque pues ii
    iii iv vi vii viii ix xi xii lunes martes miercoles jueves viernes sabado año años mes meses dia
    dias hora horas semana semanas paciente pacientes pte pcte pacte varon mujer hombre masculino
    femenino femenina madre padre hijo hija hermano hermana esposo esposa marido abuelo abuela niño
    niña medico medica enfermero enfermera jefe jefa adjunto adjunta residente especialista
    responsable titular acude refiere presenta consulta consultas solicita solicito ingresa favor
    gracias saludos nombre nombres apellido apellidos edad sexo fecha domicilio direccion localidad
    provincia telefono tel tlf tfno telf fono fax movil celular correo email mail dni nie nif rut
    run nhc nass cip cipa cp nº colegiado colegiada episodio ficha cama habitacion informe motivo
    historia antecedentes exploracion diagnostico tratamiento evolucion juicio plan control revision
    servicio serv unidad seccion departamento dpto depto dep division equipo hospital hosp clinica
    clinico centro complejo instituto universidad facultad fundacion laboratorio cesfam consultorio
    avenida avda av carretera ctra carrer apartado urbanizacion urgencias urgencia atencion cirugia
    medicina anatomia pediatria psiquiatria geriatria enfermeria ortodoncia endodoncia periodoncia
    mejor peor bien mal siempre nunca tampoco todavia despues antes luego entonces mientras aunque
    ademas aqui alli algo nada mucho poco menos apenas casi tanto mañana actualmente incluso
    oncologia oftalmologia rehabilitacion cabecera familia enfermedad sindrome atte atentamente ahi
    et ud uds usted amb als dels seva seu meva aquest aquesta unha coa pacient
""")
