"""Word's styles and list numbering."""

import re
from collections import defaultdict

from covertrace.models.documents.blocks import BULLET
from covertrace.models.documents.formats.lines import counted
from covertrace.models.documents.formats.symbols import symbol
from covertrace.models.documents.formats.word.package import Node, attribute, name_of, number

Properties = dict[str, str]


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
            found["shd"] = attribute(child, "fill")
        else:
            value = attribute(child, default="1")
            found[name] = {"true": "1", "on": "1", "false": "0", "off": "0"}.get(value, value)
    return found


class Styles:
    """Each style's formatting, with what it inherits."""

    def __init__(self, root: Node) -> None:
        self._styles = {attribute(style, "styleId"): style for style in root.iterfind("{*}style")}
        self._known: dict[str, Properties] = {"": properties_of(root.find("{*}docDefaults//{*}rPr"))}
        self.default = next(
            (
                name
                for name, each in self._styles.items()
                if attribute(each, "default") and attribute(each, "type") == "paragraph"
            ),
            "",
        )

    def of_paragraph(self, name: str) -> Properties:
        return self._known[""] | self.of(name)

    def of(self, name: str) -> Properties:
        if name not in self._styles:
            return {}
        if name not in self._known:
            self._known[name], style = {}, self._styles[name]  # Empty at first, so that a circle of styles ends.
            own = properties_of(style.find("{*}pPr")) | properties_of(style.find("{*}rPr"))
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
