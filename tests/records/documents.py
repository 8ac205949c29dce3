"""The smallest Word, PDF, CDA and FHIR files that hold a given text."""

import base64
import io
import zipfile

WORD_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def b64(content):
    return base64.b64encode(content.encode() if isinstance(content, str) else content).decode()


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def word(body, prologue="", parts=()):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        document = f'<w:document xmlns:w="{WORD_NAMESPACE}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", prologue + document)
        for name, content in parts:
            archive.writestr(f"word/{name}", content)
    return data.getvalue()


def pdf(*pages, fields=(), picture=False, rotate=False, drawing=""):
    """A page is a text, or a list of (x, y, text). One with none is what a scan looks like.

    `fields` are the first page's, as (x, y, the entries of a widget).
    """
    objects = ["", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"]

    def add(content):
        objects.append(content)
        return f"{len(objects)} 0 R"

    widgets = " ".join(
        add(f"<</Type/Annot/Subtype/Widget/T(f{y})/Rect[{x} {y - 3} {x + 12} {y + 9}]{entries}>>")
        for x, y, entries in fields
    )
    kids = []
    for page in pages:
        drawn = "q 595 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q " * picture
        drawn += "0 1 -1 0 842 0 cm " * rotate + drawing
        for x, y, text in [(50, 400, page)] if isinstance(page, str) else page:
            drawn += f"BT /F 11 Tf {x} {y} Td ({text}) Tj ET "
        stream = add(f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream")
        own = f"/Contents {stream}/Annots[{'' if kids else widgets}]/Resources<</Font<</F 3 0 R>>>>"
        box = "842 595]/Rotate 90" if rotate else "595 842]"
        kids.append(add(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {box}{own}>>"))
    objects[0] = f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[{widgets}]>>>>"
    objects[1] = f"<</Type/Pages/Kids[{' '.join(kids)}]/Count {len(kids)}>>"
    text, table = "%PDF-1.5\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF"
    return (text + table + end).encode("cp1252")


def cda(body, prologue=""):
    return f"""<?xml version="1.0" encoding="UTF-8"?>{prologue}
<ClinicalDocument xmlns="urn:hl7-org:v3"><effectiveTime value="20240325103000+0100"/>
<recordTarget><patientRole><id root="1.2" extension="0071"/><telecom value="tel:600111222"/>
<patient><name><given>Inés</given><family>Peña</family></name></patient></patientRole>
</recordTarget><author><assignedAuthor><assignedPerson><name><prefix>Dra.</prefix>
<family>Sáez</family></name></assignedPerson></assignedAuthor></author>
<component>{body}</component></ClinicalDocument>"""


def section(narrative):
    return (
        f"<structuredBody><component><section><text>{narrative}</text></section></component>"
        "</structuredBody>"
    )


def document_reference(name, content, media_type="text/plain", **elements):
    return {
        "resourceType": "DocumentReference",
        "id": name,
        "status": "current",
        "content": [{"attachment": {"contentType": media_type, "data": b64(content)}}],
        **elements,
    }
