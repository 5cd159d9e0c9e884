"""Whether a reader of a web page sees an element and its words."""

import re

from bs4.element import Tag

from covertrace.models.documents.formats.colours import WHITE, are_alike, colour
from covertrace.models.documents.formats.css import Style, Styles

_ZERO = r"(?=[0.])0*(?:\.0+)?[a-z%]*"
_STRUCK = re.compile(r"text-decoration(?:-line)?:[^;]*line-through")
_HIDDEN = re.compile(
    rf";(?:display:none|content-visibility:hidden|mso-hide:all|(?:opacity|scale):{_ZERO};"
    rf"|(?:transform|filter):[^;]*(?:scale[xy]?|opacity)\({_ZERO}[,)])"
)
_OFF_SCREEN = re.compile(
    r";(?:(?:margin-)?(?:left|top|right)|text-indent):-\d{3}|;clip:rect\([01]\D+[01]\D+[01]\D|;clip-path:inset\((?:5|10)0%"
)
_SHRUNK = re.compile(rf";(?:max-)?(?:width|height):(?:{_ZERO}|1px);")
_TINY = re.compile(rf"(?:{_ZERO}|[0-2](?:\.\d+)?p[xt]|0?\.[01]\d*r?em)(?:[/ ].*)?")
_CLEAR = re.compile(r"transparent|#\w{3}0|#\w{6}00|(?:rgb|hsl)a?\((?:(?:[^,]+,){3}|.*/) ?0(?:\.0*)?%?\)")
_PANEL = re.compile(r"\b(?:tabpanel|tab-pane|collapse|accordion|until-found)\b")


def is_panel(tag: Tag, style: Style) -> bool:
    """Whether a block opens on a click or fades in, and so is read even if it is closed."""
    before = next((each for each in tag.previous_siblings if isinstance(each, Tag)), tag)
    is_named = _PANEL.search(f"{tag.get('role')} {tag.get('class')} {tag.get('hidden')}")
    return bool(is_named or before.name == "button" or {"transition", "animation"} & {*style})


def is_gone(tag: Tag, style: Style, is_open: bool) -> bool:
    """Whether an element is struck, or is hidden and not `is_open`, with all that it holds.

    Words that are moved off the screen are hidden as a passage or inside a sentence: elsewhere they describe an icon.
    """
    said = "".join(f";{name}:{value}" for name, value in style.items()) + ";"
    is_away = _OFF_SCREEN.search(said) or (_SHRUNK.search(said) and re.search(";overflow(?:-.)?:hidden", said))
    is_inside = all(isinstance(each, str) and each.strip() for each in (tag.previous_sibling, tag.next_sibling))
    is_hidden = _HIDDEN.search(said) or (is_away and (is_inside or tag.get_text(strip=True).endswith(".")))
    return bool(_STRUCK.search(said) or (is_hidden and not is_open))


def is_faint(tag: Tag, styles: Styles) -> bool:
    """Whether an element's own words are invisible, tiny, or in the colour of their background.

    A heading may stand on a picture. A background that is not known, but has black words on it, is taken for white.
    """
    style, around = styles.of(tag), styles.of(tag.parent)
    if style.get("visibility") in ("hidden", "collapse") or _TINY.fullmatch(style.get("font-size", "")):
        return True
    ink, paper = style.get("-webkit-text-fill-color", style["color"]), colour(style["paper"])
    is_in_line = tag.name in ("span", "font") and tag.previous_sibling and tag.next_sibling
    if not paper and is_in_line and around["color"] in ("black", "revert") and around["paper"] == style["paper"]:
        paper = WHITE
    return bool(paper and _CLEAR.fullmatch(ink)) or (are_alike(colour(ink), paper) and tag.name not in ("h1", "h2"))
