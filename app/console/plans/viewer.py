"""The plan beside a case: a page of the PDF with the quotation marked, or the text around it."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from covertrace.models.documents.text import clip
from covertrace.models.payer.apply.lookup import IndexedDocument
from covertrace.schemas.answers import Citation, Finding
from covertrace.schemas.payer import PayerVersion
from covertrace.schemas.plans import Box, Diagnostic, Document, Plan, Provision
from covertrace.streams.client import Client
from covertrace.streams.errors import Unavailable

BEFORE, AFTER = 10, 20


@dataclass(frozen=True)
class Paragraph:
    """A provision in the text view. Its `heading` is given where it changes; its text is split around the quotation."""

    heading: tuple[str, ...]
    lead_in: str
    pieces: tuple[str, str, str]
    provision: Provision


@dataclass(frozen=True)
class View:
    """One page of one of a plan's documents. It has `paragraphs` where there is no PDF to show.

    It may be of the list or policy that is `cited`, which on its own page has no `plan`.
    """

    plan: Plan | None
    number: int
    document: Document
    page: int
    cited: Citation | None
    boxes: list[Box]
    paragraphs: list[Paragraph] | None

    @property
    def warnings(self) -> list[Diagnostic]:
        """What was doubtful in reading this page of the plan. A rider's warnings open with its file's name."""
        if self.plan is None or (self.cited and self.cited.source):
            return []
        riders = tuple(f"{each.name}: " for each in self.plan.documents[1:])
        on_page = (each for each in self.plan.diagnostics if each.page == self.page)
        if self.number:
            return [each for each in on_page if each.message.startswith(riders[self.number - 1])]
        return [each for each in on_page if not each.message.startswith(riders)]


def quoted(finding: Finding) -> list[Citation]:
    """All that a finding quotes, in the order of their numbers on its page. The first is number 1."""
    authorization = filter(None, [finding.prior_auth_citation])
    return [*finding.citations, *finding.criteria, *authorization, *finding.limits, *finding.cost]


def quotation(finding: Finding, number: int) -> Citation | None:
    return next(iter(quoted(finding)[max(number, 1) - 1 :]), None)


def key_boxes(cited: Citation) -> list[Box]:
    """Where the words that name the service stand."""
    start = cited.text.find(cited.focus) if cited.focus else -1
    return list(clip(cited.boxes, start, start + len(cited.focus))) if start >= 0 else []


def key_page(cited: Citation) -> int:
    """Of a quotation over a page break, the page with its key words, or else with most of its words."""
    sizes = Counter[int]()
    for box in key_boxes(cited) or cited.boxes:
        sizes[box.page] += box.end - box.start
    return sizes.most_common(1)[0][0] if sizes else cited.page


def is_pdf(document: Document) -> bool:
    return document.name.lower().endswith(".pdf")


def pdf_of(client: Client, plan_id: str, version: str, number: int) -> Path | None:
    """The file of a plan's document, if it was published and is a PDF."""
    documents = client.catalog.plan(plan_id, version).documents
    if 0 <= number < len(documents) and is_pdf(documents[number]):
        return client.catalog.source(plan_id, version, number)
    return None


def view(client: Client, plan_id: str, version: str, cited: Citation | None, page: int | None = None) -> View | None:
    """The citation's page, or another page of its document. None if the topics do not hold the plan."""
    if (manifest := client.catalog.entry(plan_id, version)) is None:
        return None
    number = cited.document if cited else 0
    try:
        plan = client.catalog.plan(plan_id, version)
        # Only the manifest has the dates, if they were changed after the plan was added.
        plan = replace(plan, effective_from=manifest.effective_from, effective_to=manifest.effective_to)
        if cited and cited.source:
            entry = client.catalog.payer.entry(cited.source.document_id, cited.source.version)
            return view_of_payers(plan, entry, client.catalog.payer.indexed(entry), cited, page) if entry else None
        pdf = pdf_of(client, plan_id, version, number)
    except Unavailable:
        return None
    last = max((one.last_page for one in plan.provisions), default=1)
    document = plan.documents[number] if plan.documents else Document(name=plan.title, sha256="", pages=last)
    page = max(1, min(document.pages, page or (key_page(cited) if cited else 1)))
    boxes = [box for box in (cited.boxes if cited else ()) if box.page == page]
    return View(plan, number, document, page, cited, boxes, None if pdf else _paragraphs(plan, number, page, cited))


def view_of_payers(
    plan: Plan | None, entry: PayerVersion, indexed: IndexedDocument, cited: Citation, page: int | None
) -> View:
    """A page of a list or policy. With no PDF, its statements and rows stand in for its text."""
    page = max(1, min(entry.file.pages, page or key_page(cited)))
    boxes = [box for box in cited.boxes if box.page == page]
    if is_pdf(entry.file):
        return View(plan, 0, entry.file, page, cited, boxes, None)
    read = (
        *(each.excerpt for each in indexed.document.statements),
        *(each.excerpt for each in indexed.document.listings),
    )
    on_page = [each for each in read if each.boxes[0].page == page]
    holding = [place for place, each in enumerate(on_page) if cited.text in each.text]
    at = min(holding, key=lambda place: len(on_page[place].text), default=None)
    first = max(0, (at or 0) - BEFORE)
    paragraphs: list[Paragraph] = []
    for place, each in enumerate(on_page[first : first + BEFORE + AFTER], first):
        heading = () if paragraphs and paragraphs[-1].provision.heading == each.heading else each.heading
        provision = Provision(id="", kind="other", text=each.text, page=page, last_page=page, heading=each.heading)
        pieces = each.text.partition(cited.text) if place == at else (each.text, "", "")
        paragraphs.append(Paragraph(heading, "", pieces, provision))
    return View(plan, 0, entry.file, page, cited, boxes, paragraphs)


def _paragraphs(plan: Plan, number: int, page: int, cited: Citation | None) -> list[Paragraph]:
    on_page = [one for one in plan.provisions if one.document == number and one.page <= page <= one.last_page]
    at = next((place for place, one in enumerate(on_page) if cited and one.id == cited.provision_id), None)
    paragraphs: list[Paragraph] = []
    for one in on_page if at is None else on_page[max(0, at - BEFORE) : at + AFTER]:
        pieces = one.text, "", ""
        if cited and one.id == cited.provision_id:
            pieces = one.text.partition(cited.text) if cited.text and cited.text in one.text else ("", one.text, "")
        last = paragraphs[-1].provision if paragraphs else None
        heading = () if last and last.heading == one.heading else one.heading
        paragraphs.append(Paragraph(heading, "" if last and last.lead_in == one.lead_in else one.lead_in, pieces, one))
    return paragraphs
