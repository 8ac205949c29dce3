"""The web application, put together."""

from collections.abc import Callable
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.security import HTTPBearer

from cascade.inference.cascade import Cascade
from cascade.serving.access import Access
from cascade.serving.api import api_routes
from cascade.serving.engine import Engine
from cascade.serving.failures import answer_mistakes
from cascade.serving.guard import Guard
from cascade.serving.metrics import Metrics
from cascade.serving.review.routes import add_review_app
from cascade.serving.review.store import Store
from cascade.serving.settings import Settings
from cascade.serving.sign_in import sign_in_routes


def build_app(load: Callable[[], Cascade], settings: Settings) -> FastAPI:
    """An app whose model is loaded and warm. Its engine is `app.state.engine`."""
    # These come first, as a mistake in them should not wait for a model to load.
    access = Access(settings.users) if settings.users else None
    store = Store.open(settings.store, create=True) if settings.store else None
    metrics = Metrics()
    engine = Engine(load, settings.max_queue, metrics)

    app = FastAPI(
        title="clinical-cascade",
        version=version("clinical-cascade"),
        summary="Suggests diagnoses from Spanish clinical notes. Not a medical device.",
        # FastAPI's own pages load scripts from the network.
        docs_url=None,
        redoc_url=None,
        # Its telemetry records exceptions' messages, and an environment variable can export it.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.engine, app.state.has_pages = engine, store is not None
    app.add_middleware(Guard, settings=settings, access=access, metrics=metrics)
    answer_mistakes(app)
    app.include_router(api_routes(engine, settings, metrics))
    if store:
        review = add_review_app(app, store, engine, settings)
        if access:
            app.include_router(sign_in_routes(access, review.sign_out))
    if access:
        _declare_tokens(app)
    return app


def _declare_tokens(app: FastAPI) -> None:
    """The guard checks them, out of FastAPI's sight."""
    schema = app.openapi()
    bearer = HTTPBearer().model.model_dump(mode="json", by_alias=True, exclude_none=True)
    schema["components"]["securitySchemes"] = {"token": bearer}
    schema["security"] = [{"token": []}]
    schema["paths"]["/health"]["get"]["security"] = []
