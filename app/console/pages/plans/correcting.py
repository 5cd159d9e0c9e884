"""Correcting a row of the grid: the form, the codes that it would move, and saving it."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Response
from pydantic import BaseModel, Field

from covertrace.console.pages.common import Visit, Visiting, go_to
from covertrace.console.pages.plans.checking import Checking, signature_of
from covertrace.console.pages.plans.grid import Checked
from covertrace.console.pages.plans.listing import NamedVersion
from covertrace.console.pages.plans.rows import NamedRow, quotations, row_path
from covertrace.console.plans import provisions, viewer
from covertrace.intake import values
from covertrace.models.attributes.codes import parse_code
from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.inspect.diff import differences
from covertrace.models.rules.inspect.grid import Row
from covertrace.models.rules.review.corrections import check_rule, service_reached
from covertrace.schemas.answers import Indication
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Plan, Provision
from covertrace.schemas.requests import Network
from covertrace.schemas.reviews import Authorization, Quote, Reach, Reviewed, ReviewedRule

router = APIRouter(prefix="/plans/{name}/rows/{service}/correct")
CHOICES = 12
LONGEST_QUESTION = 300


class Draft(BaseModel):
    """A correction as the form gives it. `kinds` has `|` between kinds; a `code` goes before it.

    `provision`, `limit` and `authorized_by` are provisions' ids. `limit_words` are the words of the limit in its own.
    """

    kinds: str = ""
    code: str = ""
    min_age: str = ""
    max_age: str = ""
    network: Literal[Network, ""] = ""
    fact: str = ""
    fact_holds: bool = True
    indication: Literal[Indication, ""] = ""
    provision: str = ""
    question: str = Field("", max_length=LONGEST_QUESTION)
    authorization: Literal[Authorization, ""] = ""
    authorized_by: str = ""
    limited: Literal["", "no", "yes"] = ""
    limit: str = ""
    limit_words: str = ""


class Asked(Draft):
    """`find` searches the plan, and `shown` is the provision to show in it."""

    find: str = ""
    shown: str = ""
    page: int | None = None


def _reach(draft: Draft, row: Row, vocabulary: Vocabulary) -> Reach:
    code = parse_code(draft.code)[0] if draft.code.strip() else ""
    if code and service_reached(Reach(code=code), vocabulary) != row.service.id:
        raise InputError(f"{code} is not in this row: search the grid for it")
    kinds = () if code else tuple(sorted(filter(None, draft.kinds.split("|"))))
    if not set(kinds) <= {each.kind for each in row.samples}:
        raise InputError("this row has no such kind of service")
    if draft.fact and draft.fact not in vocabulary.fact_names:
        raise InputError("there is no such fact")
    return Reach(
        service="" if code else row.service.id,
        kinds=kinds,
        code=code,
        min_age=_age(draft.min_age) or None,
        max_age=_age(draft.max_age),
        network=draft.network or None,
        fact=draft.fact,
        fact_holds=draft.fact_holds or not draft.fact,
    )


def _age(text: str) -> int | None:
    try:
        return values.age(text) if text.strip() else None
    except InputError as error:
        raise InputError(f"an age {error}") from None


def _rule(visit: Visit, draft: Draft, row: Row, plan: Plan) -> ReviewedRule:
    if draft.indication not in ("", "escalated") and not draft.provision:
        raise InputError("choose the provision that decides")
    if draft.limited == "yes" and not draft.limit:
        raise InputError("choose the provision that gives the limit")
    words = draft.limit_words if draft.limit_words in _parts(plan, draft.limit) else ""
    is_quoted = draft.authorized_by and draft.authorization in ("required", "not_required")
    rule = ReviewedRule(
        reach=_reach(draft, row, visit.services.vocabulary),
        indication=draft.indication or None,
        quote=Quote(provision_id=draft.provision) if draft.indication not in ("", "escalated") else None,
        question=" ".join(draft.question.split()) if draft.indication == "conditional" else "",
        authorization=draft.authorization or None,
        authorization_quote=Quote(provision_id=draft.authorized_by) if is_quoted else None,
        limits={"": None, "no": (), "yes": (Quote(provision_id=draft.limit, text=words),)}[draft.limited],
        signature=signature_of(visit.reviewer),
    )
    check_rule(rule, plan)
    return rule


def _parts(plan: Plan, provision_id: str) -> list[str]:
    """A provision's clauses and the cells beside it."""
    for one in plan.provisions:
        if one.id == provision_id:
            clauses = (one.text[each.start : each.end] for each in one.clauses if each.note is None)
            return list(dict.fromkeys((*clauses, *(note.text for note in one.notes))))
    return []


def _choices(checking: Checking, row: Row, asked: Asked) -> list[Provision]:
    """What was searched for, or else what is nearest to the service; and whatever has been chosen."""
    survey = checking.grid.survey
    if asked.find.strip():
        found = provisions.search(survey.plan.provisions, asked.find)[:CHOICES]
    else:
        profile = survey.vocabulary.profile(row.service.codes[0])
        near = provisions.suggestions(survey.plan, survey.rule_set, row.finding, profile)
        by_id = {one.id: one for one in survey.plan.provisions}
        ranked = [each.provision_id for each in survey.ranking(profile.code).nearest]
        first = [*(cited.provision_id for cited in quotations(row)), *ranked]
        found = [by_id[name] for name in dict.fromkeys((*first, *(one.id for one in near))) if name in by_id][:CHOICES]
    chosen = {asked.provision, asked.limit, asked.authorized_by} - {one.id for one in found}
    return [*(one for one in survey.plan.provisions if one.id in chosen), *found]


@router.get("")
def correction_page(
    visit: Visiting, entry: NamedVersion, checking: Checked, row: NamedRow, asked: Annotated[Asked, Query()]
) -> Response:
    plan, moves, problem = checking.grid.survey.plan, None, None
    if asked.indication or asked.authorization or asked.limited:
        try:
            moves = checking.grid.moves(_rule(visit, asked, row, plan), checking.work)
        except InputError as error:
            problem = str(error)
    cited = provisions.cite_by_id(plan, asked.shown) if asked.shown else next(iter(quotations(row)), None)
    return visit.page(
        "plans/correct.html",
        entry=entry,
        row=row,
        asked=asked,
        draft=asked.model_dump(include=set(Draft.model_fields)),
        choices=_choices(checking, row, asked),
        limit_parts=_parts(plan, asked.limit),
        facts=sorted(name for name in visit.services.vocabulary.fact_names if _is_circumstance(name, visit)),
        moves=moves,
        problem=problem,
        differences=differences,
        longest_question=LONGEST_QUESTION,
        view=viewer.view(visit.services.client, entry.plan_id, entry.version, cited, asked.page),
    )


def _is_circumstance(name: str, visit: Visit) -> bool:
    attribute = visit.services.vocabulary.attributes.get(f"is_{name}")
    return attribute is not None and attribute.kind in ("fact", "purpose")


@router.post("")
def correct(
    visit: Visiting, entry: NamedVersion, checking: Checked, row: NamedRow, draft: Annotated[Draft, Form()]
) -> Response:
    visit.require_editor()
    checking.save(Reviewed(rules=(_rule(visit, draft, row, checking.grid.survey.plan),)))
    return go_to(row_path(entry, row))
