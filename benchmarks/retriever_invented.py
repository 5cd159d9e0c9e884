"""Turn the invented plans in benchmarks/labels/invented into labelled plans, to train on.

In a .provisions file, `#` and `##` start headings, `+` a benefit and `-` an exclusion. After a `|` come the codes that
the provision governs, with `?` where the answer is conditional. The plan does not address those after `silent |`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from covertrace.models.retrieval.labelled.plans import LabelledPlan, tie
from covertrace.models.training.labels.format import Governing, Label
from covertrace.schemas.base import digest
from covertrace.schemas.plans import Plan, Provision

FOLDER = Path(__file__).resolve().parent / "labels" / "invented"
MARKS = {"+": ("benefit", "covered"), "-": ("exclusion", "excluded"), "silent": (None, "escalated")}


def invented_plans(descriptions: Mapping[str, str | None]) -> Iterator[LabelledPlan]:
    for path in sorted(FOLDER.glob("*.provisions")):
        yield _read(path, descriptions)


def _read(path: Path, descriptions: Mapping[str, str | None]) -> LabelledPlan:
    heading, provisions, indications, governing = (), [], {}, defaultdict(list)
    for number, line in enumerate(path.read_text().splitlines()):
        mark, _, rest = line.partition(" ")
        if mark.startswith("#"):
            heading = (*heading[: len(mark) - 1], rest)
            continue
        (kind, indication), (text, codes) = MARKS[mark], rest.split("|")
        if kind:
            provisions.append(
                Provision(id=str(number), kind=kind, text=text.strip(), page=1, last_page=1, heading=heading)
            )
        for word in codes.split():
            code = word.removeprefix("?")
            indications[code] = indication if code == word else "conditional"
            governing[code] += [Governing(id=str(number))] if kind else []
    plan = Plan(plan_id=path.stem, version=digest(provisions), title=path.stem, provisions=tuple(provisions))
    labels = [
        Label(
            plan=path.stem,
            code=code,
            description=descriptions.get(code),
            indication=indication,
            provisions=tuple(governing[code]),
        )
        for code, indication in indications.items()
    ]
    return tie(plan, labels)
