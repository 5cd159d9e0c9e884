"""What a web page's own CSS does to its words: hides, strikes, emboldens or adds to them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import soupsieve
import tinycss2
from bs4 import BeautifulSoup
from bs4.element import Tag

Style = dict[str, str]

MOST_SELECTORS = 200
_HIDING = {
    "display": re.compile("none"),
    "visibility": re.compile("hidden|collapse"),
    "opacity": re.compile(r"0(?:\.0*)?%?"),
    "color": re.compile("transparent"),
    "text-decoration": re.compile(".*line-through.*"),
    "text-decoration-line": re.compile(".*line-through.*"),
}
_BACKGROUNDS = ("background", "background-color", "background-image")
_WANTED = frozenset((*_HIDING, *_BACKGROUNDS, "font-size", "font-weight"))
_WHITE = re.compile(r"white|#fff(?:fff)?|rgb\(255, ?255, ?255\)")
_TINY = re.compile(r"0[a-z%]*|[0-2](?:\.\d+)?p[xt]")
_PSEUDO = re.compile(r"(.+?)::?(before|after)")


def style_of(tag: Tag) -> Style:
    return _declared(tag["style"]) if tag.has_attr("style") else {}


def is_unseen(tag: Tag, style: Style) -> bool:
    """Whether an element is hidden or struck, too small to read, or white in a line of dark words."""
    if _hides(style):
        return True
    if _TINY.fullmatch(style.get("font-size", "")) and not tag.find(True):
        return True
    if not (_WHITE.fullmatch(style.get("color", str(tag.get("color", "")).lower())) and tag.parent):
        return False
    has_background = any(
        each.has_attr("bgcolor")
        or any(not _WHITE.fullmatch(style_of(each).get(name, "white")) for name in _BACKGROUNDS)
        for each in (tag, *tag.parents)
    )
    return not has_background and any(isinstance(each, str) and each.strip() for each in tag.parent.children)


def apply_style_sheets(soup: BeautifulSoup) -> None:
    """Copy what the page's own style sheets say into each element's style, ahead of what it has. The last rule wins."""
    sheets = [tag.get_text() for tag in soup("style") if tag.get("media", "screen") in ("screen", "all")]
    rules = [rule for sheet in sheets for rule in _screen_rules(tinycss2.parse_stylesheet(sheet))]
    styles = [(tinycss2.serialize(rule.prelude), style) for rule in rules if (style := _declared(rule.content))]
    styles.sort(key=lambda pair: _hides(pair[1]))
    for selector, style in reversed(styles[-MOST_SELECTORS:]):
        for tag in _select(selector, soup):
            tag["style"] = "".join(f"{name}:{value};" for name, value in style.items()) + str(tag.get("style", ""))
    for selector, side, words in list(_generated(rules))[:MOST_SELECTORS]:
        for tag in _select(selector, soup):
            tag.insert(0 if side == "before" else len(tag.contents), words)


def _screen_rules(rules: list[Any]) -> Iterator[Any]:
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type == "at-rule" and tinycss2.serialize(rule.prelude).strip() in ("screen", "all"):
            yield from (each for each in tinycss2.parse_rule_list(rule.content or []) if each.type == "qualified-rule")


def _select(selector: str, soup: BeautifulSoup) -> list[Tag]:
    with suppress(soupsieve.SelectorSyntaxError, NotImplementedError):
        return soupsieve.select(selector, soup)
    return []


def _declarations(style: object) -> Iterator[Any]:
    return (each for each in tinycss2.parse_blocks_contents(style) if each.type == "declaration")


def _declared(style: object) -> Style:
    wanted = (each for each in _declarations(style) if each.lower_name in _WANTED)
    return {each.lower_name: tinycss2.serialize(each.value).strip().lower() for each in wanted}


def _hides(style: Style) -> bool:
    return any(name in _HIDING and _HIDING[name].fullmatch(value) for name, value in style.items())


def _generated(rules: list[Any]) -> Iterator[tuple[str, str, str]]:
    """Each selector that puts words before or after an element. An icon font's private characters are no words."""
    for rule in rules:
        contents = (each.value for each in _declarations(rule.content) if each.lower_name == "content")
        words = "".join(token.value for content in contents for token in content if token.type == "string")
        for selector in tinycss2.serialize(rule.prelude).split(",") if words.strip() and words.isprintable() else ():
            if found := _PSEUDO.fullmatch(selector.strip()):
                yield found[1], found[2], words
