"""Word's styles and list numbering."""

import re
from collections import defaultdict

from covertrace.models.documents.blocks import BULLET
from covertrace.models.documents.formats.colours import are_alike, colour
from covertrace.models.documents.formats.lines import counted, number
from covertrace.models.documents.formats.symbols import symbol
from covertrace.models.documents.formats.word.package import Node, attribute, name_of

Properties = dict[str, str]
TITLE_SIZE = 28  # In half points.
_HIGHLIGHTS = {"green": "lime", "darkGreen": "green", "darkYellow": "olive", "darkGray": "gray", "lightGray": "silver"}


def properties_of(node: Node) -> Properties:
    """The formatting in a pPr or rPr element, by name. A switch such as bold is "1" unless it is turned off."""
    found: Properties = {}
    for child in node if node is not None else ():
        name = name_of(child)
        if name == "numPr":
            found |= properties_of(child)
        elif name == "ind":
            found["ind"] = attribute(child, "left") or attribute(child, "start")
        elif name == "rFonts":
            found["font"] = attribute(child, "ascii") or attribute(child, "hAnsi")
        elif name == "shd":
            fill = attribute(child, "color" if attribute(child) == "solid" else "fill")
            found |= {"shd": fill} if fill not in ("", "auto") else {}
        else:
            value = attribute(child, default="1")
            found[name] = {"true": "1", "on": "1", "false": "0", "off": "0"}.get(value, value)
    return found


def is_unseen(look: Properties) -> bool:
    """Whether a run is struck or hidden, too small to read, or in the colour of what is behind it.

    Word turns the automatic colour white on dark shading, but not under a highlight. A title may stand on a picture.
    """
    if "1" in (look.get("strike"), look.get("dstrike"), look.get("vanish")) or look.get("sz") in ("1", "2", "3", "4"):
        return True
    is_title = "outlineLvl" in look or number(look.get("sz", "")) >= TITLE_SIZE
    ink, highlight = colour(f"#{look.get('color')}"), look.get("highlight", "none")
    if highlight != "none":
        return are_alike(ink or colour("black"), colour(_HIGHLIGHTS.get(highlight, highlight)))
    return are_alike(ink, colour("#" + look.get("shd", "" if is_title else look.get("paper", ""))))


class Styles:
    """Each style's formatting, with what it inherits."""

    def __init__(self, root: Node) -> None:
        self._styles = {attribute(style, "styleId"): style for style in root.iterfind("{*}style")}
        self._known: dict[str, Properties] = {"": properties_of(root.find("{*}docDefaults//{*}rPr"))}
        defaults = {attribute(each, "type"): name for name, each in self._styles.items() if attribute(each, "default")}
        self.default = defaults.get("paragraph", "")

    def of_paragraph(self, name: str) -> Properties:
        return self._known[""] | self.of(name)

    def paper(self, paragraph: Node) -> str:
        """The colour behind a paragraph. It is not known in a text box, or in a table whose style shades some cells."""
        for each in paragraph.iterancestors("{*}tc", "{*}tbl", "{*}txbxContent"):
            look = properties_of(each[0] if name_of(each[0]) in ("tcPr", "tblPr") else None)
            if "shd" in look or "shaded" in self.of(look.get("tblStyle", "")) or name_of(each) == "txbxContent":
                return look.get("shd", "")
        first = paragraph.getroottree().getroot()[0]
        return attribute(first, "color") if name_of(first) == "background" else "FFFFFF"

    def of(self, name: str) -> Properties:
        if name not in self._styles:
            return {}
        if name not in self._known:
            self._known[name], style = {}, self._styles[name]  # Empty at first, so that a circle of styles ends.
            own = properties_of(style.find("{*}pPr")) | properties_of(style.find("{*}rPr"))
            own |= {"shaded": "1"} if style.find(".//{*}tcPr/{*}shd") is not None else {}
            title = attribute(style.find("{*}name")).lower()
            if level := re.fullmatch(r"heading (\d)|title", title):
                own["outlineLvl"] = str(int(level[1]) - 1) if level[1] else "title"
            self._known[name] = self.of(attribute(style.find("{*}basedOn"))) | own
        return self._known[name]


class Numbering:
    """The markers of list items, which must be asked for in order."""

    def __init__(self, root: Node) -> None:
        lists = {attribute(each, "abstractNumId"): each for each in root.iterfind("{*}abstractNum")}
        self._levels: dict[tuple[str, int], Node] = {}
        self._counter_of: dict[str, str] = {}
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)
        for each in root.iterfind("{*}num"):
            name, shared = attribute(each, "numId"), attribute(each.find("{*}abstractNumId"))
            self._counter_of[name] = shared if each.find(".//{*}startOverride") is None else f"own {name}"
            for level in (*(lists[shared].iterfind("{*}lvl") if shared in lists else ()), *each.iter("{*}lvl")):
                self._levels[name, number(attribute(level, "ilvl"))] = level

    def next_marker(self, name: str, depth: int) -> tuple[str, str]:
        """The next marker of a list at a depth, and its indent in twentieths of a point, if it has one."""
        if (level := self._levels.get((name, depth))) is None:
            return "", ""
        form, indent = attribute(level.find("{*}lvlText")), properties_of(level.find("{*}pPr")).get("ind", "")
        if attribute(level.find("{*}numFmt")) == "bullet":
            drawn = symbol(form[:1] or BULLET, properties_of(level.find("{*}rPr")).get("font", ""))
            return BULLET if drawn == "☐" != form else drawn, indent
        counts = self._counts[self._counter_of[name]]
        counts[depth] = counts.get(depth, number(attribute(level.find("{*}start")), 1) - 1) + 1
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]
        return re.sub(r"%(\d)", lambda found: self._label(name, int(found[1]) - 1), form).strip(), indent

    def _label(self, name: str, depth: int) -> str:
        count, level = self._counts[self._counter_of[name]].get(depth, 1), self._levels.get((name, depth))
        return counted(count, "" if level is None else attribute(level.find("{*}numFmt")))
