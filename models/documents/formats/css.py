"""The style of each element of a web page, as the page's own CSS gives it on a wide screen."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Any

import soupsieve
import tinycss2
from bs4 import BeautifulSoup
from bs4.element import Tag

from covertrace.schemas.base import InputError

Style = dict[str, str]
Declaration = tuple[bool, str, str]  # Whether it is important, a property's name, and its value.

SCREEN = 1280  # In pixels.
DEEPEST_RULE, MOST_MATCHES = 5, 5_000_000
_INHERITED = re.compile("color|-webkit-text-fill-color|visibility|font-(?:size|weight|family)|list-style-type|paper")
_SHORTHANDS = {"font": "font-size", "background": "background-color", "list-style": "list-style-type"}
_BY_TAG = dict.fromkeys(("del", "s", "strike"), "text-decoration:line-through") | {"a": "color:blue"}
_BY_TAG |= dict.fromkeys(("b", "strong", "th", "dt", "summary"), "font-weight:bold")
_BY_ATTRIBUTE = {"color": "color:{}", "face": "font-family:{}", "bgcolor": "background:{}", "hidden": "display:none"}
_BY_ATTRIBUTE |= {"background": "background:url()", "text": "color:{}"}
# A linked style sheet is not at hand. It may give any block a background, and frameworks agree on what these hide.
_LINKED = """:is(body, div, section, header, table, tr, td, li, p)[class], th { background: url(); color: revert }
.hidden:not([class*=":"]), .d-none:not([class*="-block"], [class*="-inline"], [class*="-flex"]) { display: none }"""
_OTHER_MEDIUM = re.compile(r"^\s*not |print|speech|prefers-|forced-|portrait")
_WIDTH = re.compile(r"(min-width|max-width|width ?[<>])\D{0,4}(\d+)[.\d]*(r?em)?")
_SPECIFIC = (re.compile("#"), re.compile(r"[.\[:]"), re.compile(r"(?:^|[\s>+~])[a-zA-Z]"))
_PSEUDO = re.compile(r"::?(before|after|marker)$")
_VARIABLE = re.compile(r"var\( ?(--[\w-]+) ?(?:,([^()]*))?\)")


class Styles:
    """A style also has its `paper`: the background of its element or, if that has none, of the nearest around it.

    That is unknown in a dark colour scheme, and for an element that may be placed on any other.
    """

    def __init__(self, soup: BeautifulSoup) -> None:
        self._styles: dict[tuple[int, str], Style] = {(id(soup), ""): {"color": "black", "paper": "white"}}
        declared = _declared(soup)
        for tag in soup.find_all(True):
            usual = [_BY_TAG.get(tag.name, ""), *(_BY_ATTRIBUTE.get(name, "").format(tag[name]) for name in tag.attrs)]
            own = [*_inline(";".join(usual)), *declared.pop((id(tag), ""), ()), *_inline(str(tag.get("style", "")))]
            self._styles[id(tag), ""] = self._computed(tag, own)
        self._styles |= {key: {name: value for _, name, value in own} for key, own in declared.items()}

    def of(self, tag: Tag | None, part: str = "") -> Style:
        """The style of an element, or of its part "before", "after" or "marker"."""
        return self._styles.get((id(tag), part), {})

    def _computed(self, tag: Tag, declarations: list[Declaration]) -> Style:
        style = {name: value for name, value in self.of(tag.parent).items() if _INHERITED.fullmatch(name)}

        def variable(found: re.Match[str]) -> str:
            scopes = (style, *map(self.of, tag.parents))
            return next((each[found[1]][:200] for each in scopes if found[1] in each), found[2] or "unknown").strip()

        for _, name, value in sorted(declarations, key=lambda each: (not each[1].startswith("--"), each[0])):
            if value not in ("inherit", "unset"):
                style[_SHORTHANDS.get(name, name)] = _VARIABLE.sub(variable, value)
        image, fill = style.get("background-image", "none"), style.get("background-color", "none")
        if image != "none" or fill not in ("none", "transparent", "initial"):
            style["paper"] = fill if image == "none" else image
        elif style.get("position") in ("absolute", "fixed") or "dark" in style.get("color-scheme", ""):
            style["paper"] = "unknown"
        return style


def _declared(soup: BeautifulSoup) -> dict[tuple[int, str], list[Declaration]]:
    """What the style sheets say of each element, by its id and part. The most specific rule comes last."""
    sheets = [_LINKED] if soup.find("link", rel="stylesheet") else []
    sheets += [tag.get_text() for tag in soup("style") if _applies(str(tag.get("media", "")))]
    named: defaultdict[str, list[Tag]] = defaultdict(list)
    for tag in soup.find_all(True) if sheets else ():
        for name in {"*", tag.name, str(tag.get("id")), *tag.get_attribute_list("class")}:
            named[name.lower()].append(tag)
    rules = [rule for sheet in sheets for rule in _rules(tinycss2.parse_stylesheet(sheet), [], 0) if named[rule[1]]]
    if sum(len(named[name]) for _, name, _ in rules) > MOST_MATCHES:
        raise InputError("the page has too many styles for its length: save it as a PDF")
    declared: defaultdict[tuple[int, str], list[Declaration]] = defaultdict(list)
    for selector, name, own in sorted(rules, key=lambda rule: [len(kind.findall(rule[0])) for kind in _SPECIFIC]):
        whole, part, *_ = *_PSEUDO.split(selector), ""
        with suppress(soupsieve.SelectorSyntaxError, NotImplementedError):
            for tag in filter(soupsieve.compile(whole or "*").match, named[name]):
                declared[id(tag), part] += own
    return dict(declared)


def _rules(nodes: list[Any], selectors: list[list[Any]], depth: int) -> Iterator[tuple[str, str, list[Declaration]]]:
    """Each selector, with a name that its elements must have and what it declares. Rules may stand inside rules."""
    if own := _declarations(nodes):
        yield from ((tinycss2.serialize(each).strip(), _last_name(each), own) for each in selectors)
    for rule in (node for node in nodes if getattr(node, "content", None) and depth < DEEPEST_RULE):
        inside = tinycss2.parse_blocks_contents(rule.content)
        if rule.type == "qualified-rule":
            yield from _rules(inside, list(_selectors(rule.prelude, selectors)), depth + 1)
        elif rule.lower_at_keyword in ("media", "supports", "layer") and _applies(tinycss2.serialize(rule.prelude)):
            yield from _rules(inside, selectors, depth + 1)


def _selectors(prelude: list[Any], outer: list[list[Any]]) -> Iterator[list[Any]]:
    """A rule's selectors. One that is nested in `outer` ones stands after them, and may start with & for them."""
    around = f":is({','.join(map(tinycss2.serialize, outer))})" if outer else ""
    for own in (list(tokens) for is_comma, tokens in groupby(prelude, lambda token: token == ",") if not is_comma):
        yield tinycss2.parse_component_value_list(around + f" {tinycss2.serialize(own).strip()}".removeprefix(" &"))


def _last_name(selector: list[Any]) -> str:
    """The last tag, class or id that a selector asks of the element itself, or else *."""
    for token, before in pairwise([*reversed(selector), *selector[:1]]):
        if token.type == "hash" or (token.type == "ident" and before != ":"):
            return str(token.value).lower()
        if token.type == "whitespace" or token in (">", "+", "~"):
            break
    return "*"


def _applies(queries: str) -> bool:
    def fits(side: str, width: str, is_in_ems: str) -> bool:
        return (float(width) * (16 if is_in_ems else 1) <= SCREEN) == ("min" in side or ">" in side)

    usual = (query for query in queries.lower().split(",") if not _OTHER_MEDIUM.search(query))
    return any(all(fits(*found) for found in _WIDTH.findall(query)) for query in usual)


@lru_cache(maxsize=256)
def _inline(style: str) -> list[Declaration]:
    return _declarations(tinycss2.parse_blocks_contents(style))


def _declarations(nodes: list[Any]) -> list[Declaration]:
    found = ((each, tinycss2.serialize(each.value).strip()) for each in nodes if each.type == "declaration")
    return [(each.important, each.lower_name, value if '"' in value else value.lower()) for each, value in found]
