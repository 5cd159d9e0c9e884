"""Reading labels files and keys, and finding the documents that they name."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from covertrace.models.attributes.codes import parse_code
from covertrace.models.clauses.folder import ClauseFolder
from covertrace.models.clauses.reader import read_plan
from covertrace.models.training.labels.format import Governing, Key, Label, Status
from covertrace.schemas.answers import Indication
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Plan


@dataclass
class LabelledPlan:
    """All the labels of one reading of one plan. `key` is the one that labels its clauses, if any does."""

    name: str
    file: Path
    pages: str | None = None
    option: str | None = None
    labels: list[Label] = field(default_factory=list)
    key: Key | None = None

    @property
    def issuer(self) -> str:
        return self.key.issuer if self.key and self.key.issuer else self.name

    @property
    def is_composed(self) -> bool:
        return bool(self.key and self.key.composed)

    def read(self, reader: ClauseFolder | None = None) -> Plan:
        """PLAN.json is a plan that was read already."""
        if self.file.suffix != ".json":
            return read_plan(self.file, plan_id=self.name, pages=self.pages, option=self.option, reader=reader)
        try:
            return msgspec.json.decode(self.file.read_bytes(), type=Plan)
        except (OSError, msgspec.DecodeError) as error:
            raise InputError(f"{self.file} is not a plan: {error}") from None


def read_labels(
    paths: Sequence[Path], folders: Sequence[Path], descriptions: Mapping[str, str | None] | None = None
) -> list[LabelledPlan]:
    """Labels files (.jsonl), keys (.json) and folders of them. Of two labels for one question, the later holds."""
    files = [file for path in paths for file in (sorted(path.glob("*.json*")) if path.is_dir() else [path])]
    labels: defaultdict[tuple[str, str, str], dict[object, Label]] = defaultdict(dict)
    keys = {}
    for each in (each for file in files for each in _read(file)):
        reading = labels[each.plan, each.pages or "", each.option or ""]
        if isinstance(each, Key):
            keys[each.plan, each.pages or "", each.option or ""] = each
        else:
            description = each.description or (descriptions or {}).get(each.code)
            reading[each.code, description] = msgspec.structs.replace(each, description=description)
    if not labels:
        raise InputError(f"there are no labels in {', '.join(map(str, paths))}")
    taken, beside = {file.resolve() for file in files}, (file for each in folders for file in sorted(each.glob("*")))
    documents = defaultdict(list)
    for file in (file for file in beside if file.is_file() and file.resolve() not in taken):
        documents[file.stem].append(file)
    return [
        LabelledPlan(
            name,
            _document(name, documents[name], folders),
            pages or None,
            option or None,
            list(found.values()),
            keys.get((name, pages, option)),
        )
        for (name, pages, option), found in sorted(labels.items())
    ]


def _document(name: str, named: Sequence[Path], folders: Sequence[Path]) -> Path:
    if not named:
        raise InputError(f"no file in {', '.join(map(str, folders))} is named after the plan {name!r}")
    return min(named, key=lambda file: file.suffix != ".json")


def _read(path: Path) -> Iterator[Label | Key]:
    """A file's labels of codes, and the key itself where it labels clauses."""
    where = str(path)
    try:
        content = path.read_text(encoding="utf-8-sig")
        if path.suffix == ".json":
            key = msgspec.json.decode(content, type=Key)
            _named(key, tuple(key.clauses))
            yield from [key] if key.clauses or not key.labels else []
            yield from map(_parsed, _key_labels(key))
            return
        for number, line in enumerate(content.split("\n"), 1):
            where = f"{path}, line {number}"
            if line.strip():
                yield _parsed(msgspec.json.decode(line, type=Label))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read the labels in {where}: {error}") from None


def _parsed(label: Label) -> Label:
    return msgspec.structs.replace(label, code=parse_code(label.code)[0])


def _key_labels(key: Key) -> Iterator[Label]:
    for code, row in key.labels.items():
        yield Label(
            plan=key.plan,
            code=code,
            description=row.description,
            indication=_indication(row.status),
            also=_indication(row.also) if row.also else None,
            provisions=_named(key, row.provisions) or (),
            pages=key.pages,
            option=key.option,
            prior_auth=row.prior_auth,
            authorization=_named(key, row.authorization),
            limits=_named(key, row.limits),
            criteria=_named(key, row.criteria),
        )


def _named(key: Key, names: tuple[str, ...] | None) -> tuple[Governing, ...] | None:
    if lacking := set(names or ()) - key.provisions.keys():
        raise InputError(f"the key cites {min(lacking)!r}, which it does not define")
    return None if names is None else tuple(key.provisions[name] for name in names)


def _indication(status: Status) -> Indication:
    return "escalated" if status == "not_addressed" else status
