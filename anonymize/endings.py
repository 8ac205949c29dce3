"""What the end of a folded word says about it."""

import re


class Endings:
    """Each dot stands for one letter that must come before the ending."""

    def __init__(self, endings: str) -> None:
        # Read backwards, an ending is a start, which is several times quicker to test.
        self._match = re.compile("|".join(ending[::-1] for ending in endings.split())).match

    def end(self, key: str) -> bool:
        return self._match(key[::-1]) is not None


CLINICAL = Endings("""
    itis osis iasis esis lisis ...oma ...omas emia emias algia algias patia patias plasia plasias
    trofia trofias tomia tomias plastia plastias scopia scopias grafia grafias terapia terapias
    logia metria penia rrea rragia rragias fagia cele ....uria ectasia ectasias doncia
    ...ico ...ica ...icos ...icas ...oso ...osa ...osos ...osas ...ivo ...iva ...ivos ...ivas
    oide oides oideo oidea oideos oideas forme formes ulares ...ular cion ciones sion siones mente
    miento mientos ...idad ismo ismos cito citos blasto blastos craneal otido otida alveolar
    bronquial bucal hiliar andose endose andosele endosele andoselo andosela andoseles
    azol azolam azepam ..olol pril sartan mab nib vir cilina micina ciclina oxacino statina dipino
    parina caina asona isona olona profeno fenaco platino taxel rubicina tidina izina .......ina
    ...cina ...xina xima xona azida acida semida oxetina tadina amida amina idina limus trexato
    trexate ..zol ...idima ...oxima colina xaban .....asa coccus coco cocos bacter
    bacterium myces virus
""")
# Of those, the ones that surnames have too: Zapico, Cardosa.
CLINICAL_OR_SURNAME = Endings("ico ica oso osa")
# Patronymic and other endings of Spanish, Basque, Catalan and Slavic surnames.
SURNAME = Endings("""
    ...ez ..etxea ..echea ..etxe ..egui ..egi ..aga ..zabal ..goitia ..arte ..alde ..buru ..mendi
    ..ondo ..berri ..berria ..barri ..barria ..barren ..garay ..goyen ..eiro ..eira ..escu ..eanu
    ..enko ..chuk ..ova ..ov ..eva ..ski ..sky ..ska ..vich ..oui ..ouch ..yan ..shvili ..sson
    ..mann
""")
QUALITY = Endings("idez")  # rigidez
BRAND = Endings("b c d f g k m p x an en in yn al il ol yl ane ene one ade ide cort derm")
# Participles, gerunds and adjectives, which often come straight after a name.
INFLECTED = Endings("""
    ado ada ados adas ido ida idos idas ando endo ales ares ante ente ble bles ario aria arios arias
""")
