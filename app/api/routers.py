"""The whole HTTP API, for a server to mount. Sign-in and Host checks are the server's."""

from fastapi import APIRouter, Depends
from fastapi.security import HTTPBearer

from covertrace.api.backend import Backend
from covertrace.api.cds_hooks import cds_router
from covertrace.api.docs import docs_router
from covertrace.api.requests import requests_router


def routers(backend: Backend, *, default_plan: str | None = None) -> list[APIRouter]:
    """`default_plan` serves the CDS Hooks calls whose Coverage names no plan."""
    token = HTTPBearer(auto_error=False, description="Needed if the server has API tokens.")  # The server checks it.
    api = APIRouter(dependencies=[Depends(token)])
    api.include_router(requests_router(backend))
    api.include_router(cds_router(backend, default_plan))
    return [api, docs_router()]
