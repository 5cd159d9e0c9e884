"""What every page uses: the visit's reviewer and services, and the templates."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, get_args
from urllib.parse import quote, urlencode

import jinja2
from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import Field

from covertrace.console import clock, wording
from covertrace.console.arbitration import Status, line_of, person
from covertrace.console.guards import NAME_COOKIE
from covertrace.console.pages import charts
from covertrace.console.plans import provisions, viewer
from covertrace.console.services import Services
from covertrace.console.store.plan_cases import is_from_a_former_version
from covertrace.models.payer.describe import joining
from covertrace.plans.sheets import codes_of
from covertrace.results.columns import amount
from covertrace.schemas.answers import Answer, Indication, PayerSource
from covertrace.schemas.base import digest
from covertrace.schemas.payer import PayerVersion

STATIC = Path(__file__).parents[1] / "static"


def address(path: str, **query: object) -> str:
    """A path with those parameters that have a value."""
    given = {name: value for name, value in query.items() if value is not None and value != ""}
    return f"{path}?{urlencode(given)}" if given else path


def plan_path(plan_id: str, version: str) -> str:
    """A plan's id may hold any character, so its address is a digest."""
    return f"/plans/{digest(plan_id, version)}"


def document_path(source: PayerSource | PayerVersion, rest: str = "", **query: object) -> str:
    """A list's or policy's own page. Its id, which may hold any character, goes in the query."""
    return address(f"/documents/{source.version}{rest}", of=source.document_id, **query)


@cache
def _static(name: str) -> str:
    """A file's address, which changes when the file does."""
    return address(f"/static/{name}", v=digest((STATIC / name).read_bytes())[:8])


templates = jinja2.Environment(
    loader=jinja2.PackageLoader("covertrace.console"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals.update(
    address=address,
    plan_path=plan_path,
    document_path=document_path,
    joining=joining,
    static=_static,
    charts=charts,
    now=clock.now,
    Status=Status,
    INDICATIONS=get_args(Indication),
    STATUSES=wording.STATUSES,
    ACTIONS=wording.ACTIONS,
    EFFECTS=wording.EFFECTS,
    BANDS=wording.BANDS,
    quoted=viewer.quoted,
    key_boxes=viewer.key_boxes,
    for_a_letter=wording.for_a_letter,
    line_of=line_of,
    codes_of=codes_of,
)
templates.filters.update(
    words=wording.words,
    advice=wording.advice,
    around=wording.around,
    without_heading=wording.without_heading,
    amount=amount,
    service=wording.service,
    coded=wording.coded,
    why=wording.why,
    sureness=wording.sureness,
    when=wording.when,
    day=wording.day,
    left=wording.left,
    percent=wording.percent,
    counted=wording.counted,
    excerpt=provisions.excerpt,
    moment=clock.moment,
    thousands="{:,}".format,
)


@dataclass(frozen=True)
class Visit:
    """One request for a page."""

    request: Request

    @property
    def services(self) -> Services:
        services: Services = self.request.app.state.services
        return services

    @property
    def reviewer(self) -> str:
        return str(self.request.state.reviewer)

    @property
    def is_named(self) -> bool:
        """Whether the reviewer has signed in or given a name. Until then they go by the console's own login."""
        return bool(self.services.settings.user_header) or NAME_COOKIE in self.request.cookies

    @property
    def may_edit_plans(self) -> bool:
        editors = self.services.settings.plan_editors
        return not editors or person(self.reviewer) in map(person, editors)

    def require_editor(self) -> None:
        if not self.may_edit_plans:
            raise HTTPException(403, "Only plan editors can add plans, sign them off and activate rules.")

    def is_from_a_former_version(self, answer: Answer) -> bool:
        return is_from_a_former_version(self.services.client.catalog, answer)

    def here(self, **changes: object) -> str:
        """This page's address, with some parameters changed. None takes one away."""
        return address(quote(self.request.url.path), **{**self.request.query_params, "done": None, **changes})

    def page(self, template: str, status_code: int = 200, **values: Any) -> HTMLResponse:
        page = templates.get_template(template).render(visit=self, vocabulary=self.services.vocabulary, **values)
        return HTMLResponse(page, status_code)


async def _visit(request: Request) -> Visit:
    return Visit(request)


Start = Annotated[int, Field(ge=0, le=1_000_000)]  # Where a page of a long list begins.
Visiting = Annotated[Visit, Depends(_visit)]


def go_to(location: str) -> RedirectResponse:
    return RedirectResponse(location, 303)


def workbook_file(content: bytes, name: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name, safe='')}.xlsx"}
    return Response(content, 200, headers, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")
