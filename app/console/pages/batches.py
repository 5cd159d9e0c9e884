"""Taking a file of claims to answer."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, File, Response, UploadFile

from covertrace.console.pages.common import Visiting, address, go_to
from covertrace.console.pages.plans.listing import NamedVersion
from covertrace.console.plans.uploads import save
from covertrace.intake.files import BadRow, Notice, read_requests
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Request

router = APIRouter()
REMARKS_SHOWN = 50


@dataclass
class Remarks:
    """How many there were of one kind, and the first of them."""

    count: int = 0
    first: list[BadRow | Notice] = field(default_factory=list)

    def add(self, remark: BadRow | Notice) -> None:
        self.count += 1
        if self.count <= REMARKS_SHOWN:
            self.first.append(remark)


@router.post("/plans/{name}/claims")
def upload_claims(visit: Visiting, entry: NamedVersion, file: Annotated[UploadFile, File()]) -> Response:
    """Send the good rows of a file, and name the first of those that were left out or need a remark."""
    bad, notes = Remarks(), Remarks()

    def good(path: Path) -> Iterator[Request]:
        for row in read_requests(path, entry.plan_id):
            if isinstance(row, Request):
                yield row
            else:
                (bad if isinstance(row, BadRow) else notes).add(row)

    with TemporaryDirectory(prefix="covertrace-upload-") as folder:
        path = save(file, Path(folder))
        try:
            sent = visit.services.client.submit(good(path))
        except InputError as error:
            raise type(error)(str(error).replace(str(path), path.name)) from None
    if not (bad.count or notes.count):
        return go_to(address("/", plan=entry.plan_id))
    return visit.page("sent.html", entry=entry, name=path.name, sent=sent, bad=bad, notes=notes)
