"""Answering requests with no broker, through the same retriever and assessor that the agents use."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from covertrace.intake.files import BadRow, Notice, read_requests
from covertrace.intake.records import read_records
from covertrace.intake.requests import requests_from
from covertrace.intake.transcript import Transcript
from covertrace.models.attributes.codes import parse_code
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.builders import build_rules
from covertrace.models.claims.whole_claims import read_together
from covertrace.models.clauses.reader import read_plan
from covertrace.models.payer.apply.lookup import NO_DOCUMENTS, PayerDocuments
from covertrace.models.payer.assessor import PayerAssessor
from covertrace.models.retrieval.retriever import Retriever
from covertrace.plans.payer_files import PayerFiles, documents_from
from covertrace.results.files import form_of, save_results
from covertrace.schemas.answers import Answer, Versions, answer
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Request
from covertrace.streams.validation import checked

Line = Request | Mapping[str, object] | str
"""A request; or a line's fields, with the values that a file may have; or just a code."""

_BATCH = 1024


class OpenPlan:
    """A plan with its rules built, ready for any number of requests."""

    def __init__(
        self,
        plan: Plan,
        *,
        builder: str = "local",
        engine: str = "compiled",
        payer_documents: PayerDocuments = NO_DOCUMENTS,
    ) -> None:
        vocabulary = load_vocabulary()
        self.plan, self.rule_set = plan, build_rules(plan, vocabulary, builder)
        self._assessor = PayerAssessor(plan, self.rule_set, vocabulary, engine)
        self._retriever = Retriever(vocabulary)
        self._payer_documents = payer_documents
        self.versions = Versions(
            plan=plan.version,
            rule_set=self.rule_set.version,
            vocabulary=vocabulary.version,
            model=self._retriever.model_version,
            documents=payer_documents.version,
        )

    def assess(self, lines: Iterable[Line]) -> list[Answer]:
        """The answers, in order. Any value that cannot be read raises InputError."""
        return list(assess([self], list(_requests(lines, self.plan.plan_id))))

    def assess_separately(self, requests: Sequence[Request]) -> Iterator[Answer]:
        """The answers to checked requests, without a look at the other lines of their claims."""
        queries = list(dict.fromkeys((request.code, request.description) for request in requests))
        rankings = dict(zip(queries, self._retriever.rank(self.plan, queries), strict=True))
        for request in requests:
            ranking = rankings[request.code, request.description]
            finding = self._assessor.assess(request, ranking, self._payer_documents)
            yield answer(request, self.versions, finding, datetime.now(UTC))


def open_plan(file: str | Path, *, builder: str = "local", engine: str = "compiled", **options: Any) -> OpenPlan:
    """Read a plan and build its rules. `options` are `read_plan`'s, such as plan_id, pages, option and riders.

    The payer's documents are given as lists of files: auth_lists, exclusion_lists and policies.
    """
    payer = PayerFiles(*(options.pop(name, ()) for name in ("auth_lists", "exclusion_lists", "policies")))
    if options.get("overrides"):
        options["overrides"] = Path(options["overrides"])
    return OpenPlan(
        read_plan(Path(file), **options),
        builder=builder,
        engine=engine,
        payer_documents=documents_from(list(payer.read())),
    )


def assess(plans: Sequence[OpenPlan], requests: Iterable[Request]) -> Iterator[Answer]:
    """One answer for each checked request, in order, under its own plan. A claim's lines are read together."""
    return read_together(_routed({each.plan.plan_id: each for each in plans}, iter(requests)))


def _routed(plans: Mapping[str, OpenPlan], requests: Iterator[Request]) -> Iterator[Answer]:
    while batch := list(islice(requests, _BATCH)):
        by_plan = defaultdict(list)
        for request in batch:
            if request.plan_id not in plans:
                raise InputError(f"a request names the plan {request.plan_id!r:.40}, not {' or '.join(plans)}")
            by_plan[request.plan_id].append(request)
        answers = {plan_id: plans[plan_id].assess_separately(own) for plan_id, own in by_plan.items()}
        yield from (next(answers[request.plan_id]) for request in batch)


def _requests(lines: Iterable[Line], plan_id: str) -> Iterator[Request]:
    for are_requests, run in groupby(enumerate(lines, 1), lambda numbered: isinstance(numbered[1], Request)):
        numbered: list[tuple[int, Any]] = list(run)
        if are_requests:
            yield from (checked(request) for _, request in numbered)
            continue
        records = ((f"line {at}", dict(line) if isinstance(line, Mapping) else line) for at, line in numbered)
        for row in requests_from(read_records(records), plan_id, source=str(numbered[0][0])):
            if not isinstance(row, Request):
                raise InputError(f"{row.where}: {row.message.removesuffix('; the line was read without that value')}")
            yield row


@dataclass
class FileAnswers:
    """A file's answers in order, the lines that could not be read, and what was passed over or assumed."""

    answers: list[Answer] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)


def assess_file(
    file: str | Path, *plans: OpenPlan, columns: Mapping[str, str] | None = None, output: str | Path | None = None
) -> FileAnswers:
    """Answer a file in any intake format, as `covertrace assess` does. With several plans, each line names its own."""
    found, requests, ids = FileAnswers(), [], [each.plan.plan_id for each in plans]
    transcript = Transcript() if output and form_of(Path(output), Path(file)) else None
    choices = [f"{name}={heading}" for name, heading in (columns or {}).items()]
    for row in read_requests(Path(file), default_plan(ids), plans=ids, columns=choices, transcript=transcript):
        if isinstance(row, Request):
            requests.append(row)
        elif isinstance(row, BadRow):
            found.bad_rows.append(row)
        else:
            found.notices.append(row)
    found.answers += assess(plans, requests)
    if output and transcript:
        save_results(transcript, found.answers, Path(output))
    return found


def default_plan(plan_ids: Sequence[str]) -> str:
    """The plan for a line that names none: the only one, if there is only one."""
    if len(set(plan_ids)) < len(plan_ids):
        raise InputError("two of the plans have the same id: give each its own")
    return plan_ids[0] if len(plan_ids) == 1 else ""


def assess_codes(plan_file: str | Path, codes: Iterable[str], *, option: str | None = None) -> list[Answer]:
    """The answers for some codes, written as people write them, under a plan file. Bad input raises InputError."""
    opened = open_plan(plan_file, option=option)
    return opened.assess(
        Request(request_id=str(number), plan_id=opened.plan.plan_id, code=code, modifiers=modifiers)
        for number, (code, modifiers) in enumerate(map(parse_code, codes), 1)
    )
