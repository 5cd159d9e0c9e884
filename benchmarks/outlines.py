"""How often a heading stands under the parent that the plan's own contents page gives it.

    python benchmarks/outlines.py PLAN.pdf...

Only the first contents page is compared. The reader uses contents pages, so each plan is also read with its
contents, bookmarks and tags ignored.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from covertrace.models.documents.blocks import Bookmark
from covertrace.models.documents.conventions import bare, key_of
from covertrace.models.documents.formats.pdf.read import read_pdf
from covertrace.models.documents.layout import Layout, read_layout
from covertrace.models.documents.structure import outline, stated
from covertrace.models.documents.structure.contents import take_contents


def name(title: str) -> str:
    return key_of(bare(title))[:50]


def placements(contents: list[Bookmark], layout: Layout) -> Iterator[bool]:
    """For each entry that is found on its page, whether the nearest listed heading above it is its parent."""
    listed = {name(entry.title) for entry in contents}
    for index, entry in enumerate(contents):
        parent = next((name(each.title) for each in reversed(contents[:index]) if each.depth < entry.depth), None)
        paths = [
            [name(title) for title in (*each.heading, each.text.value)]
            for each in layout.elements
            if entry.page and abs(each.text.boxes[0].page - entry.page) <= 1
        ]
        own = [path[: path.index(name(entry.title))] for path in paths if name(entry.title) in path]
        if own:
            yield any(next((title for title in reversed(path) if title in listed), None) == parent for path in own)


def main() -> None:
    print("| Plan | Entries | Found | Right parent | By type and numbering alone |\n|---|--:|--:|--:|--:|")
    for path in map(Path, sys.argv[1:]):
        data = path.read_bytes()
        source = read_pdf(data, None, None)
        take_contents(source)
        contents = next(iter(source.outlines[1:]), [])
        if found := list(placements(contents, read_layout(path.name, data))):
            with patch.object(outline, "tie", lambda parts, _: stated.tie(parts, [])):
                alone = list(placements(contents, read_layout(path.name, data)))
            print(f"| {path.stem} | {len(contents)} | {len(found)} | {sum(found)} | {sum(alone)} of {len(alone)} |")


if __name__ == "__main__":
    main()
