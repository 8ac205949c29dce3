"""HL7 v2 acknowledgements, for a sender that asks for one in its Accept header."""

import datetime
import re
import secrets

from fastapi import Request, Response

from cascade.records.formats.hl7.messages import HEADER, Message, raw_messages
from cascade.records.sources import ByteSource

_MEDIA_TYPE = re.compile(r"(?:x-)?(?:application|text)/(?:x[.-])?(?:hl7|edi-hl7)[\w.+-]*", re.I)
_FIELDS = 21


def asked_type(request: Request) -> str | None:
    """The HL7 media type that the answer is wanted in."""
    found = _MEDIA_TYPE.search(request.headers.get("accept", ""))
    return found[0] if found else None


def acknowledgement(body: bytes, media_type: str, problem: str = "") -> Response:
    """An ACK of each message. As in HL7 over HTTP, a refusal is in the ACK and not the status."""
    messages = raw_messages(ByteSource.of_bytes("the request", body, None), quiet=True)
    first_lines = (line for message in messages for line in message.lines[:1])
    headers = [line for line in first_lines if HEADER.match(line)] or ["MSH|^~\\&"]
    text = "".join(_ack(Message([header]), problem) for header in headers)
    # The sender's own fields were read as Latin-1, so they go back as the bytes that they were.
    return Response(text.encode("latin-1", "replace"), media_type=media_type)


def _ack(message: Message, problem: str) -> str:
    msh = message.segments[0] + [""] * _FIELDS
    bar, caret = msh[1], message.component
    # MSH-15 asks for a commit acknowledgement, which says that the message is safely stored.
    wants_commit = msh[15] in ("AL", "ER" if problem else "SU")
    code = ("C" if wants_commit else "A") + ("E" if problem else "A")
    sent = datetime.datetime.now().astimezone().strftime("%Y%m%d%H%M%S%z")
    kind = caret.join(["ACK", message.value(msh, 9, 2), "ACK"])
    header = [msh[2], msh[5], msh[6], msh[3], msh[4], sent, "", kind, secrets.token_hex(8)]
    segments = [["MSH", *header, msh[11] or "P", msh[12] or "2.5"], ["MSA", code, msh[10]]]
    if msh[18]:
        segments[0] += ["", "", "", "", "", msh[18]]
    if problem:
        plain = re.sub(rf"[^ -~]|[{re.escape(bar + msh[2])}]", " ", problem)
        error = caret.join(["207", "Application internal error", "HL70357"])
        segments.append(["ERR", "", "", error, "E", "", "", "", plain])
    return "".join(bar.join(segment) + "\r" for segment in segments)
