"""The smallest Word, PDF, CDA and FHIR files that hold a given text."""

import base64
import io
import zipfile

WORD_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def b64(content):
    return base64.b64encode(content.encode() if isinstance(content, str) else content).decode()


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def word(body, prologue=""):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        document = f'<w:document xmlns:w="{WORD_NAMESPACE}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", prologue + document)
    return data.getvalue()


def pdf(*pages):
    """A page with no text is what a scan looks like to a reader of text."""
    from matplotlib import rc_context
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    data = io.BytesIO()
    with rc_context({"pdf.fonttype": 42}), PdfPages(data) as document:
        for text in pages:
            figure = Figure()
            figure.text(0.1, 0.5, text)
            document.savefig(figure)
    return data.getvalue()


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
