"""What the review app's routes share: the store, the model in use, and who is asking."""

import asyncio
import getpass
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, unquote

from fastapi import HTTPException, Request

from cascade.evaluation.drift import measure_drift
from cascade.inference.cascade import Cascade
from cascade.inference.pieces import pieces
from cascade.reports.language import _
from cascade.serving.access import Caller
from cascade.serving.engine import Engine
from cascade.serving.review.advisor import Advisor, Masked
from cascade.serving.review.answers import Answer
from cascade.serving.review.desk import Desk
from cascade.serving.review.intake import Intake, record_model
from cascade.serving.review.store import Store
from cascade.serving.review.summary import latest_texts
from cascade.serving.users import LONGEST_NAME

CODER_COOKIE = "cascade_coder"
# All of a browser's tabs share its cookies, so each page says which tab it is, and whose.
_TAB_HEADER, _CODER_HEADER = "x-tab", "x-coder"


class Review:
    def __init__(self, store: Store, engine: Engine) -> None:
        self.store = store
        self.engine = engine
        # The form for pasting, by coder and tab. It is not masked yet, so it stays in memory.
        self.pasting: dict[tuple[str, str], dict[str, str]] = {}
        self._drift: tuple[object, dict[str, Any]] = None, {}
        self._measuring = asyncio.Lock()
        self._use_model(engine.model)
        engine.on_load.append(self._use_model)

    def desk(self, request: Request) -> Desk:
        caller, coder = request.state.caller, coder_of(request)
        if caller and unquote(request.headers.get(_CODER_HEADER, quote(coder))) != coder:
            raise HTTPException(401, _("Someone else has signed in at this browser."))
        tab = request.headers.get(_TAB_HEADER) or coder
        return Desk(self.store, coder, tab[:LONGEST_NAME], caller.session if caller else "")

    def sign_out(self, caller: Caller) -> None:
        self.pasting = {at: own for at, own in self.pasting.items() if at[0] != caller.name}
        with self.store.writing() as db:
            db.execute("DELETE FROM claims WHERE session = ?", [caller.session])

    def intake(self) -> Intake:
        """Made on the event loop, and used on another thread."""
        advisor, loop = self.advisor, asyncio.get_running_loop()

        def score(notes: Sequence[Masked]) -> list[Answer]:
            work = self.engine.call(advisor.answers, notes)
            return asyncio.run_coroutine_threadsafe(work, loop).result()

        return Intake(self.store, advisor, score)

    async def drift(self) -> dict[str, Any]:
        """Of the latest notes. It is measured again only when they or the model have changed."""
        async with self._measuring:
            advisor = self.advisor
            last, texts = await asyncio.to_thread(latest_texts, self.store)
            if self._drift[0] != (state := (advisor.id, last, len(texts))):
                predictions = []
                for piece in pieces([Masked.stored(text).note for text in texts]):
                    predictions += await self.engine.call(advisor.predict, piece)
                drift = await self.engine.call(measure_drift, advisor.model.scorer, predictions)
                self._drift = state, drift.to_dict()
            return self._drift[1]

    def _use_model(self, model: Cascade) -> None:
        advisor = Advisor(model)
        advisor.codebook.find("a b")  # Built now, so that no coder waits for it.
        with self.store.writing() as db:
            record_model(db, advisor)
        self.advisor = advisor


def coder_of(request: Request) -> str:
    """Who signed in. With no users file, the name that they gave, or the machine's account."""
    if request.state.caller:
        return str(request.state.caller.name)
    typed = unquote(request.headers.get(_CODER_HEADER) or request.cookies.get(CODER_COOKIE, ""))
    name = " ".join("".join(filter(str.isprintable, typed)).split())[:LONGEST_NAME]
    try:
        return name or getpass.getuser()
    except (KeyError, OSError):
        # A container's account may have no name.
        return "local"
