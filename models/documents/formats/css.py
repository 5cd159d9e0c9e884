"""What a web page's own CSS does to its words: hides, strikes, emboldens or adds to them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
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
    "color": re.compile(r"transparent|(?:rgb|hsl)a\((?:[^,]+,){3} ?0(?:\.0*)?\)"),
    "text-decoration": re.compile(".*line-through.*"),
    "text-decoration-line": re.compile(".*line-through.*"),
}
_BACKGROUNDS = ("background", "background-color", "background-image")
_OFF_SCREEN = {
    **dict.fromkeys(("left", "top", "text-indent"), re.compile(r"-\d{3,}[a-z]+")),
    **dict.fromkeys(("width", "height"), re.compile(r"0[a-z]*|1px")),
}
_WANTED = frozenset((*_HIDING, *_OFF_SCREEN, *_BACKGROUNDS, "font-size", "font-weight", "font-family"))
_SPECIFIC = (re.compile("#"), re.compile(r"[.\[:]"), re.compile(r"(?:^|[\s>+~])[a-zA-Z]"))
_WHITE = re.compile(r"white|#fff(?:fff)?|rgb\(255, ?255, ?255\)")
_TINY = re.compile(r"0[a-z%]*|[0-2](?:\.\d+)?p[xt]")
_PSEUDO = re.compile(r"(.+?)::?(before|after|marker)")


def style_of(tag: Tag) -> Style:
    return _inline(str(tag["style"])) if tag.has_attr("style") else {}


@lru_cache(maxsize=256)
def _inline(style: str) -> Style:
    return _declared(style)


def is_unseen(tag: Tag, style: Style) -> bool:
    """Whether an element is hidden or struck, too small to read, or a white sentence or part of one.

    Words that are moved off the screen are hidden only inside a sentence: elsewhere they describe an icon.
    """
    is_inside = all(isinstance(each, str) and each.strip() for each in (tag.previous_sibling, tag.next_sibling))
    if _has(style, _HIDING) or (is_inside and _has(style, _OFF_SCREEN)):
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
    is_sentence = tag.name in ("p", "li") and tag.get_text(strip=True).endswith(".")
    return not has_background and (
        is_sentence or any(isinstance(each, str) and each.strip() for each in tag.parent.children)
    )


def apply_style_sheets(soup: BeautifulSoup) -> None:
    """Copy what the page's own style sheets say into each element's style, ahead of what it has.

    The most specific rule wins, and then the last. Of very many rules, those that hide or show words are kept.
    """
    sheets = [tag.get_text() for tag in soup("style") if tag.get("media", "screen") in ("screen", "all")]
    rules = [rule for sheet in sheets for rule in _screen_rules(tinycss2.parse_stylesheet(sheet))]
    styles = [(each, style) for rule in rules if (style := _declared(rule.content)) for each in _selectors(rule)]
    order = sorted(range(len(styles)), key=lambda at: (_has(styles[at][1], _HIDING), "display" in styles[at][1]))
    kept = sorted(order[-MOST_SELECTORS:], key=lambda at: (_specificity(styles[at][0]), at), reverse=True)
    for selector, style in (styles[at] for at in kept):
        for tag in _select(selector, soup):
            tag["style"] = "".join(f"{name}:{value};" for name, value in style.items()) + str(tag.get("style", ""))
    for selector, side, content in list(_generated(rules))[:MOST_SELECTORS]:
        for tag in _select(selector, soup):
            words = "".join(_shown(token, tag) for token in content)
            is_list = side == "marker" and tag.name in ("ul", "ol")
            for each in tag("li", recursive=False) if is_list else [tag]:
                each.insert(len(each.contents) if side == "after" else 0, words)


def _screen_rules(rules: list[Any]) -> Iterator[Any]:
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type == "at-rule" and tinycss2.serialize(rule.prelude).strip() in ("screen", "all"):
            yield from (each for each in tinycss2.parse_rule_list(rule.content or []) if each.type == "qualified-rule")


def _selectors(rule: Any) -> list[str]:
    parts = groupby(rule.prelude, key=lambda token: token == ",")
    return [tinycss2.serialize(list(tokens)).strip() for is_comma, tokens in parts if not is_comma]


def _specificity(selector: str) -> list[int]:
    """How many ids, classes and tags a selector names."""
    return [len(kind.findall(selector)) for kind in _SPECIFIC]


def _select(selector: str, soup: BeautifulSoup) -> list[Tag]:
    with suppress(soupsieve.SelectorSyntaxError, NotImplementedError):
        return soupsieve.select(selector, soup)
    return []


def _declarations(style: object) -> Iterator[Any]:
    return (each for each in tinycss2.parse_blocks_contents(style) if each.type == "declaration")


def _declared(style: object) -> Style:
    wanted = (each for each in _declarations(style) if each.lower_name in _WANTED)
    return {each.lower_name: tinycss2.serialize(each.value).strip().lower() for each in wanted}


def _has(style: Style, values: dict[str, re.Pattern[str]]) -> bool:
    return any(name in values and values[name].fullmatch(value) for name, value in style.items())


def _generated(rules: list[Any]) -> Iterator[tuple[str, str, list[Any]]]:
    """Each selector that puts words before or after an element, or makes them a list's marker, with those words."""
    for rule in rules:
        for each in _declarations(rule.content):
            is_marker = each.lower_name in ("list-style", "list-style-type")
            content = list(filter(_is_words, each.value)) if is_marker or each.lower_name == "content" else []
            for selector in _selectors(rule) if any(t.type != "string" or t.value.strip() for t in content) else ():
                if found := _PSEUDO.fullmatch(f"{selector}::marker" if is_marker else selector):
                    yield found[1], found[2], content


def _is_words(token: Any) -> bool:
    """An icon font's private characters are no words."""
    return bool(token.value.isprintable() if token.type == "string" else getattr(token, "lower_name", "") == "attr")


def _shown(token: Any, tag: Tag) -> str:
    """A string, or the attribute that `attr(name)` asks for."""
    return str(token.value if token.type == "string" else tag.get(tinycss2.serialize(token.arguments).strip(), ""))
