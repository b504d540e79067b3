"""The FastAPI application."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response, Security
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPBearer
from spacy.language import Language
from starlette.requests import ClientDisconnect

from ..about import __version__
from ..annotations.serialization import record_from_dict
from ..graph.viewer import render_template
from ..graph.viewer_data import build_viewer_data
from ..tokens.extensions import to_dict
from ..tokens.tokenizer import CharTokenizer
from .batching import PredictionError, QueueFullError, RequestBatcher
from .lingering import LingeringCloseMiddleware
from .requests import Limits, cancel_on_disconnect, read_texts, validate_token
from .schemas import ErrorResponse, ExtractRequest, ExtractResponse, HealthResponse

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
_WARM_UP_TEXT = "肺炎可见发热。"
_ERROR_DESCRIPTIONS = {
    401: "The server has a token, and the request does not.",
    408: "The body did not arrive in time.",
    413: "The request has too many bytes, texts or characters.",
    422: "The body is not the expected JSON.",
    500: "The pipeline failed on one of the texts.",
    503: "The queue is full. Retry later.",
}
_REQUEST_BODY = {
    "required": True,
    "content": {"application/json": {"schema": ExtractRequest.model_json_schema()}},
}


def create_app(
    nlp: Language,
    *,
    token: str | None = None,
    allowed_hosts: Sequence[str] = LOOPBACK_HOSTS,
    limits: Limits = Limits(),  # noqa: B008 (it is immutable)
) -> FastAPI:
    """Return the ASGI application that serves nlp.

    token: if given, the bearer token that every request with a text must have.
    allowed_hosts: the accepted Host headers, without the port. "*" accepts any.
    limits: the limits on a request and on the queue.
    """
    batcher = RequestBatcher(
        partial(_predict_documents, nlp),
        max_requests=limits.max_queued_requests,
        max_characters=limits.max_queued_characters,
    )

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with batcher.run_worker():
            await batcher.predict([_WARM_UP_TEXT])
            yield

    app = FastAPI(
        title="spacy-cmrel",
        summary="Entities and triplets from Chinese medical text.",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,  # both documentation pages load their scripts from a CDN
        redoc_url=None,
        # OpenTelemetry's processors would have access to the request bodies.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=allowed_hosts, www_redirect=False)
    app.add_middleware(LingeringCloseMiddleware)
    page = _render_page(requires_token=bool(token))

    async def predict_request(request: Request) -> list[dict[str, Any]]:
        if token:
            validate_token(request, token)
        try:
            texts = await read_texts(request, limits)
            return await cancel_on_disconnect(request, batcher.predict(texts))
        except QueueFullError:
            raise HTTPException(503, _ERROR_DESCRIPTIONS[503], {"Retry-After": "1"}) from None
        except PredictionError as error:
            raise HTTPException(500, f"The pipeline raised {error} on one of the texts.") from None
        except ClientDisconnect:
            raise HTTPException(400, "The client disconnected.") from None

    @app.post(
        "/v1/extract",
        response_model=ExtractResponse,
        responses={
            status: {"model": ErrorResponse, "description": description}
            for status, description in _ERROR_DESCRIPTIONS.items()
        },
        dependencies=[Security(HTTPBearer(auto_error=False))] if token else [],  # for OpenAPI
        openapi_extra={"requestBody": _REQUEST_BODY},
    )
    async def extract_triplets(request: Request) -> Response:
        """Return the entities and triplets of each text."""
        return JSONResponse({"documents": await predict_request(request)})

    @app.post("/viewer-data", include_in_schema=False)
    async def extract_viewer_data(request: Request) -> Response:
        """Return the same results in the form that the page's viewer reads."""
        return await asyncio.to_thread(_build_viewer_response, await predict_request(request))

    @app.get("/health")
    async def get_health() -> HealthResponse:
        """Return status `ok`. The server answers only after the pipeline has loaded and run."""
        return HealthResponse(status="ok", version=__version__)

    @app.get("/", include_in_schema=False)
    async def get_page() -> Response:
        """Return the page to paste a text into."""
        return HTMLResponse(page, headers={"X-Frame-Options": "DENY"})

    return app


def _predict_documents(nlp: Language, texts: list[str]) -> list[dict[str, Any]]:
    # A word tokenizer adds every new word to the vocabulary, and a memory zone frees them again.
    # The characters are a bounded set, so caching those is safe, and faster.
    with nullcontext() if isinstance(nlp.tokenizer, CharTokenizer) else nlp.memory_zone():
        return [to_dict(doc) for doc in nlp.pipe(texts, batch_size=len(texts) or 1)]


def _build_viewer_response(documents: list[dict[str, Any]]) -> Response:
    return JSONResponse(build_viewer_data(list(map(record_from_dict, documents))))


def _render_page(*, requires_token: bool) -> str:
    directory = Path(__file__).parent
    return render_template(
        {**build_viewer_data([]), "requiresToken": requires_token},
        form_html=(directory / "form.html").read_text("utf-8"),
        form_script=(directory / "form.js").read_text("utf-8"),
    )
