"""Adding the draft's cell formats to a workbook's. None of its own moves, and none is added twice."""

from collections.abc import Hashable
from copy import deepcopy

from lxml import etree

from xlscore.batch.xlsx.package import Element, child, local_name, main

_ORDER = ("numFmts", "fonts", "fills", "borders", "cellStyleXfs", "cellXfs", "cellStyles")
_RESERVED = {"fonts": 1, "fills": 2, "borders": 1, "cellStyleXfs": 1, "cellXfs": 1, "cellStyles": 1}
"""How many entries of each list mean "no format". A workbook that lacks them is given the draft's."""
_FIRST_CUSTOM_FORMAT = 164
_FONT_ORDER = ("b", "i", "sz", "color", "name", "family", "scheme")
"""As Excel writes them, and strict readers want them. openpyxl has an order of its own."""


def merge_styles(styles: Element, draft: Element) -> list[str]:
    """For each of the draft's cell formats, its number in ``styles``."""
    for font in draft.find(main("fonts")):
        font[:] = sorted(font, key=lambda element: _FONT_ORDER.index(local_name(element)))
    lists = {name: _List(child(styles, name, _ORDER)) for name in _RESERVED}
    for name, count in _RESERVED.items():
        for entry in draft.find(main(name))[lists[name].length : count]:
            lists[name].append(entry)
    number_formats = {
        entry.get("numFmtId"): _number_format(styles, entry.get("formatCode"))
        for entry in draft.iter(main("numFmt"))
    }
    numbers = ["0"]
    for original in draft.find(main("cellXfs"))[1:]:
        entry = deepcopy(original)
        for kind in "font", "fill", "border":
            used = draft.find(main(f"{kind}s"))[int(entry.get(f"{kind}Id"))]
            entry.set(f"{kind}Id", lists[f"{kind}s"].number(used))
        entry.set("numFmtId", number_formats.get(entry.get("numFmtId"), entry.get("numFmtId")))
        for kind in "NumberFormat", "Font", "Fill", "Border":
            entry.set(f"apply{kind}", "1")
        numbers.append(lists["cellXfs"].number(entry))
    return numbers


class _List:
    """Fonts, fills or the like, which are referred to by their position."""

    def __init__(self, element: Element) -> None:
        self._element = element
        entries = element.findall("*")
        self._positions = {_content(entry): position for position, entry in enumerate(entries)}
        self.length = len(entries)

    def append(self, entry: Element) -> None:
        self._element.append(deepcopy(entry))
        self._positions[_content(entry)] = self.length
        self.length += 1
        self._element.set("count", str(self.length))

    def number(self, entry: Element) -> str:
        if _content(entry) not in self._positions:
            self.append(entry)
        return str(self._positions[_content(entry)])


def _content(element: Element) -> Hashable:
    return element.tag, frozenset(element.items()), tuple(map(_content, element.iterchildren("*")))


def _number_format(styles: Element, code: str) -> str:
    formats = child(styles, "numFmts", _ORDER)
    for entry in formats:
        if entry.get("formatCode") == code and entry.get("numFmtId"):
            return entry.get("numFmtId")
    # Conditional formats define number formats too, outside the list.
    taken = {entry.get("numFmtId") for entry in styles.iter(main("numFmt"), main("xf"))}
    number = _FIRST_CUSTOM_FORMAT
    while str(number) in taken:
        number += 1
    etree.SubElement(formats, main("numFmt"), numFmtId=str(number), formatCode=code)
    formats.set("count", str(len(formats.findall("*"))))
    return str(number)
