"""The review app, as a part of the service."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

from cascade.reports.language import _
from cascade.serving.engine import Engine
from cascade.serving.failures import refusal
from cascade.serving.review.adding_routes import adding_routes
from cascade.serving.review.coding_routes import coding_routes
from cascade.serving.review.context import Review
from cascade.serving.review.desk import ConflictError
from cascade.serving.review.record_routes import record_routes
from cascade.serving.review.screens import screens
from cascade.serving.review.store import Store, StoreError
from cascade.serving.settings import Settings

logger = logging.getLogger(__name__)


def add_review_app(app: FastAPI, store: Store, engine: Engine, settings: Settings) -> Review:
    review = Review(store, engine)
    app.include_router(screens(review), include_in_schema=False)
    app.include_router(coding_routes(review), include_in_schema=False)
    app.include_router(adding_routes(review, settings))
    app.include_router(record_routes(review))
    app.mount("/static", StaticFiles(packages=[("cascade.serving", "static")]))

    @app.exception_handler(ConflictError)
    async def on_conflict(request: Request, error: ConflictError) -> Response:
        return refusal(request, 409, str(error))

    @app.exception_handler(StoreError)
    async def on_store_trouble(request: Request, error: StoreError) -> Response:
        logger.error("%s", error)
        message = _("The store can't be used, so nothing was saved. The log says why.")
        return refusal(request, 503, message)

    return review
