"""The routes that programs call."""

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import JSONResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from cascade.serving.bodies import body_of, notes_of
from cascade.serving.engine import Engine
from cascade.serving.metrics import Metrics
from cascade.serving.schema import Health, Predictions, PredictOptions, notes_body, refusals
from cascade.serving.settings import MAX_NOTES, MAX_SUGGESTIONS, Settings


def api_routes(engine: Engine, settings: Settings, metrics: Metrics) -> APIRouter:
    router = APIRouter()
    options = PredictOptions.model_json_schema()["properties"]
    # Described by hand too, since FastAPI's own parsing would double a small request's cost.
    parameters = [{"name": name, "in": "query", "schema": kind} for name, kind in options.items()]

    @router.post(
        "/v1/predict",
        response_model=Predictions,
        responses=refusals(
            {
                413: f"Over {settings.max_mb:g} MB, or {MAX_NOTES:,} notes.",
                422: "The body or an option is wrong.",
                429: "The queue is full. Try again after Retry-After seconds.",
            }
        ),
        openapi_extra=notes_body() | {"parameters": parameters},
    )
    async def predict(request: Request) -> Response:
        """Suggest diagnoses for JSON notes, HL7 v2 messages or a FHIR resource. Nothing is kept."""
        notes, asked = await notes_of(request, await body_of(request, settings.max_mb))
        if len(notes) * min(asked.k, len(engine.model.manifest.diseases)) > MAX_SUGGESTIONS:
            raise HTTPException(
                413, f"An answer holds {MAX_SUGGESTIONS:,} suggestions at most. Lower k."
            )
        predictions = await engine.predict(notes, asked.request())
        return JSONResponse({"predictions": [prediction.to_dict() for prediction in predictions]})

    @router.get("/health")
    async def health() -> Health:
        """Answers once the model is ready."""
        return Health(model=engine.model.manifest.id)

    @router.post("/v1/reload", responses=refusals({422: "It can't be loaded. The old one stays."}))
    async def reload() -> Health:
        """Load the model's folder again, and answer with that model from now on."""
        await engine.reload()
        return Health(model=engine.model.manifest.id)

    @router.get("/metrics", response_class=Response)
    async def prometheus() -> Response:
        """Counts and times, in Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return router
