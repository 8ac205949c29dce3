"""What the review app's routes share: the store, the model in use, and who is asking."""

import asyncio
import getpass
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from fastapi import HTTPException, Request

from cascade.evaluation.drift import measure_drift
from cascade.inference.cascade import Cascade
from cascade.reports.language import _
from cascade.serving.engine import Engine
from cascade.serving.review.advisor import Advisor, chunks
from cascade.serving.review.desk import Desk
from cascade.serving.review.intake import Intake, record_model
from cascade.serving.review.store import Store
from cascade.serving.review.summary import latest_texts
from cascade.serving.users import LONGEST_NAME

DESK_COOKIE = "cascade_desk"
CODER_COOKIE = "cascade_coder"
# Long work goes to the model in pieces, so that the record system's requests get their turn.
NOTES_AT_A_TIME = 32


class Review:
    def __init__(self, store: Store, engine: Engine) -> None:
        self.store = store
        self.engine = engine
        self._drift: tuple[object, dict[str, Any]] = None, {}
        self._measuring = asyncio.Lock()
        self._meet(engine.model)
        engine.on_load.append(self._meet)

    def desk(self, request: Request) -> Desk:
        browser = request.cookies.get(DESK_COOKIE, "")[:LONGEST_NAME]
        if not browser:
            raise HTTPException(400, _("The app needs cookies. Allow them, and reload the page."))
        coder = coder_of(request)
        return Desk(self.store, coder, f"{browser} {coder}")

    def intake(self) -> Intake:
        """Made on the event loop, and used on another thread."""
        advisor, loop = self.advisor, asyncio.get_running_loop()

        def score(notes: Sequence) -> list:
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
                for chunk in chunks(texts, NOTES_AT_A_TIME):
                    predictions += await self.engine.call(advisor.predict_stored, chunk)
                drift = await self.engine.call(measure_drift, advisor.model.scorer, predictions)
                self._drift = state, drift.to_dict()
            return self._drift[1]

    def _meet(self, model: Cascade) -> None:
        advisor = Advisor(model)
        advisor.catalogue.find("")  # Built now, so that no coder waits for it.
        with self.store.writing() as db:
            record_model(db, advisor)
        self.advisor = advisor


def coder_of(request: Request) -> str:
    """Who signed in. With no users file, the name that they gave, or the machine's account."""
    if request.state.caller:
        return str(request.state.caller.name)
    typed = unquote(request.cookies.get(CODER_COOKIE, ""))
    name = " ".join("".join(filter(str.isprintable, typed)).split())[:LONGEST_NAME]
    try:
        return name or getpass.getuser()
    except (KeyError, OSError):
        # A container's account may have no name.
        return "local"
