"""Trying one request on a plan version, and sending it to the queue."""

from datetime import date
from typing import Annotated, Any
from uuid import uuid4

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel

from covertrace.console.pages.common import Visiting, address, go_to
from covertrace.console.pages.plans.listing import NamedVersion
from covertrace.console.services import Services
from covertrace.intake import values
from covertrace.models.payer.assessor import PayerAssessor
from covertrace.schemas.base import InputError
from covertrace.schemas.catalog import PlanVersion
from covertrace.schemas.requests import Request
from covertrace.schemas.rules import RuleSet
from covertrace.streams.catalog.index import Index
from covertrace.streams.validation import checked

router = APIRouter(prefix="/plans/{name}")

_READERS = {"age": values.age, "diagnoses": values.diagnoses, "network": values.network, "facts": values.facts}


class Trial(BaseModel):
    """A request as it is typed."""

    code: str = ""
    description: str = ""
    age: str = ""
    diagnoses: str = ""
    network: str = ""
    facts: str = ""
    service_date: date | None = None

    def request(self, plan_id: str, request_id: str) -> Request:
        fields: dict[str, Any] = {"description": self.description.strip() or None, "service_date": self.service_date}
        for name, read in _READERS.items():
            if text := getattr(self, name).strip():
                try:
                    fields[name] = read(text)
                except InputError as error:
                    raise InputError(f"{name} {error}") from None
        return checked(Request(request_id=request_id, plan_id=plan_id, code=self.code, **fields))


class Sending(Trial):
    """The page gives the request its id, so that sending it twice makes one case."""

    request_id: str = ""


def day_for(index: Index, entry: PlanVersion, given: date | None) -> date | None:
    """A day of service on which this version answers: the one given, or else the nearest to today. None if none."""
    day = given or date.today()
    own = [each for each in index.timeline(entry.plan_id) if each.entry.version == entry.version]
    days = [min(max(day, each.first or date.min), each.last or date.max) for each in own]
    nearest = min(days, key=lambda each: abs(each - day), default=None)
    return nearest if given in (None, nearest) else None


def tried(services: Services, entry: PlanVersion, rule_set: RuleSet, trial: Trial) -> dict[str, Any]:
    """Answer one request here, with any rule set and without making a case."""
    catalog = services.client.catalog
    try:
        request = trial.request(entry.plan_id, uuid4().hex)
    except InputError as error:
        return {"problem": str(error)}
    plan = catalog.plan(entry.plan_id, entry.version)
    (ranking,) = services.retriever.rank(plan, [(request.code, request.description)])
    finding = PayerAssessor(plan, rule_set, services.vocabulary).assess(
        request, ranking, catalog.payer.serving(entry.plan_id)
    )
    day = day_for(catalog, entry, trial.service_date)
    typed = trial.model_dump(include=set(Trial.model_fields), exclude_none=True)
    return {
        "finding": finding,
        "sentence": services.rule_sentence(plan.plan_id, rule_set.version, finding),
        "sending": day and typed | {"request_id": request.request_id},
        "day": day,
    }


@router.post("/request")
def send_request(visit: Visiting, entry: NamedVersion, form: Annotated[Sending, Form()]) -> Response:
    client = visit.services.client
    if (day := day_for(client.catalog, entry, form.service_date)) is None:
        raise InputError("This version does not answer for that day, so the case would be another version's.")
    if day != date.today():
        form.service_date = day
    request = form.request(entry.plan_id, form.request_id or uuid4().hex)
    client.submit([request])
    return go_to(address("/", plan=entry.plan_id, q=request.code))
