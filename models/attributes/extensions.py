"""Adding to the user's vocabulary from a program."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile

import msgspec

from covertrace.models.attributes.catalogue import ENDING, FORMAT, Stored
from covertrace.models.attributes.codes import parse_code
from covertrace.models.attributes.hierarchy import Attribute
from covertrace.models.attributes.syntax import Source
from covertrace.models.attributes.vocabulary import Vocabulary, extension_folder, load_vocabulary
from covertrace.schemas.base import InputError

_FILE_NAME = re.compile(r"\w[\w.-]{0,99}")
_ATTRIBUTE = re.compile(r"(?:is_)?([a-z][a-z0-9_]{0,79}\??)")
_SYNTAX = re.compile(r'[\s#:;|()"]+')


def store_descriptions(name: str, descriptions: Mapping[str, str]) -> Path:
    """Keep an imported catalogue, in place of any earlier one of that name."""
    path = _path(name, ENDING)
    _write(path, msgspec.json.encode(Stored(FORMAT, dict(descriptions))))
    return path


def store_extension(name: str, attributes: Iterable[Attribute], codes: Mapping[str, Sequence[str]]) -> Vocabulary:
    """Append attributes and code entries to the user's files of that name, and return the vocabulary with them.

    An attribute of a code ends in "?" where it is unknown. Terms are taken as plain phrases. Nothing is written unless
    the whole vocabulary still loads.
    """
    additions = {
        _path(name, ".attributes"): [_attribute_lines(attribute) for attribute in attributes],
        _path(name, ".codes"): [f"{parse_code(code)[0]}: {_names(names)}" for code, names in codes.items()],
    }
    texts = {source.name: source.text for source in load_vocabulary().sources}
    changed = {path: "\n".join([texts.get(str(path), ""), *lines, ""]) for path, lines in additions.items() if lines}
    texts |= {str(path): text for path, text in changed.items()}
    Vocabulary([Source(*item) for item in texts.items()])
    for path, text in changed.items():
        _write(path, text.lstrip("\n").encode())
    return load_vocabulary()


def _attribute_lines(attribute: Attribute) -> str:
    parents = _names([*attribute.parents, *(f"{name}?" for name in attribute.maybe)])
    head = f'{_names([attribute.name])}{"" if attribute.default else "!"} "{_plain(attribute.label)}"'
    terms = "; ".join(map(_plain, attribute.terms))
    return f"[{attribute.kind}]\n{head}{' < ' if parents else ''}{parents} : {terms} :: {_plain(attribute.question)}"


def _names(names: Iterable[str]) -> str:
    written = []
    for name in names:
        if not (match := _ATTRIBUTE.fullmatch(name)):
            raise InputError(f"{name!r:.60} is not an attribute's name, such as is_hearing_aid")
        written.append(match[1])
    return " ".join(written)


def _plain(text: str) -> str:
    return _SYNTAX.sub(" ", text).strip()


def _path(name: str, ending: str) -> Path:
    if not _FILE_NAME.fullmatch(name):
        raise InputError(f"the name {name!r:.60} may hold only letters, digits, dots, hyphens and underscores")
    return extension_folder() / f"{name}{ending}"


def _write(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    with NamedTemporaryFile(dir=path.parent, suffix=".partial", delete=False) as partial:
        partial.write(content)
    Path(partial.name).replace(path)
