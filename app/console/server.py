"""The one server: the console's pages and the HTTP API."""

import asyncio
import logging
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import Scope

from covertrace.api.routers import routers
from covertrace.console.backend import ConsoleBackend
from covertrace.console.guards import API_PATHS, Guards
from covertrace.console.pages import batches, documents, downloads, queue, rates
from covertrace.console.pages.cases import sending, showing
from covertrace.console.pages.common import STATIC, Visit
from covertrace.console.pages.plans import compare, correcting, grid, life, listing, rows, trying, uploading, version
from covertrace.console.services import Services
from covertrace.console.settings import ConsoleSettings
from covertrace.console.store.database import OUTAGES, Database
from covertrace.schemas.base import InputError
from covertrace.streams import logs
from covertrace.streams.client import Client
from covertrace.streams.errors import Unavailable
from covertrace.streams.settings import Settings

log = logging.getLogger(__name__)

PLAN_PAGES = listing, uploading, version, grid, rows, correcting, trying, life, compare


class CacheableFiles(StaticFiles):
    """Pages ask for these by a digest of their content, so a browser may keep them."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "private, max-age=31536000"
        return response


def create_app(services: Services) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        services.background.start()
        yield
        services.uploads.close()
        services.grids.close()
        await asyncio.to_thread(services.background.stop)

    app = FastAPI(title="covertrace", docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.services = services
    app.add_middleware(Guards, settings=services.settings)
    for pages in (queue, showing, sending, batches, rates, downloads, documents, *PLAN_PAGES):
        app.include_router(pages.router, include_in_schema=False)
    for router in routers(ConsoleBackend(services), default_plan=services.settings.cds_plan):
        app.include_router(router)
    app.mount("/static", CacheableFiles(directory=STATIC))
    app.add_api_route("/healthz", _alive, include_in_schema=False)
    app.add_api_route("/readyz", _ready, include_in_schema=False)
    for kind in (HTTPException, RequestValidationError, InputError, *OUTAGES):
        app.add_exception_handler(kind, _problem)
    return app


async def _alive() -> Response:
    return PlainTextResponse("ok")


def _ready(request: Request) -> Response:
    """Reviewers can work while the broker is away, so only the database counts. It must take a write."""
    with Visit(request).services.database.write():
        return PlainTextResponse("ok")


async def _problem(request: Request, error: Exception) -> Response:
    """A page that names the cause, or the API's form of refusal."""
    refusal = _refusal(error)
    if request.url.path.startswith(API_PATHS) or not hasattr(request.state, "reviewer"):
        response: Response = JSONResponse({"error": refusal.detail}, refusal.status_code)
    else:
        status = refusal.status_code
        response = Visit(request).page("problem.html", status, status=status, message=refusal.detail)
    response.headers.update(refusal.headers or {})
    return response


def _refusal(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["type"] == "string_pattern_mismatch":  # Its own message would show the pattern.
            return HTTPException(404, "This link is mistyped or cut short.")
        return HTTPException(404 if first["loc"][0] == "path" else 422, f"{first['loc'][-1]}: {first['msg']}.")
    if isinstance(error, OUTAGES):
        return HTTPException(503, "The console's database cannot be reached. Try again in a moment.")
    return HTTPException(503 if isinstance(error, Unavailable) else 422, str(error))


def serve() -> None:
    """Serve until SIGTERM or SIGINT, with the settings in the environment."""
    settings, stream = ConsoleSettings(), Settings()
    settings.check_exposure()
    logs.configure(stream)
    for stop in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises the signal again once it has shut down.
        signal.signal(stop, lambda *_: sys.exit())
    with closing(Database(settings)) as database, Client(stream) as client:
        log.info("started", extra={"url": settings.url})
        uvicorn.run(
            create_app(Services(database, client)),
            host=settings.host,
            port=settings.port,
            log_config=None,
            access_log=False,  # An address can hold a search for a claim.
            proxy_headers=False,  # Sign-in rests on the address of the real peer.
            server_header=False,
            timeout_graceful_shutdown=5,
        )
