"""Text and formulas as a workbook file holds them, within Excel's limits."""

import math
import re

from xlscore.report.layout.sheet import Value

_MAX_TEXT = 32_767
_MAX_FORMULA = 8_192
_MAX_LITERAL = 255
_MAX_NESTING = 64
_MAX_ARGUMENTS = 255

_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
# Also the underscore of whatever would read as an escape.
_NEEDS_ESCAPE = re.compile(rf"{_NOT_IN_XML}|_(?=x[0-9A-Fa-f]{{4}}(?:_|{_NOT_IN_XML}))")
_FORMULA_TOKEN = re.compile(r""""(?:[^"]|"")*"|'(?:[^']|'')*'|\{[^}"]*\}|\w?\(|[),]""")


def storable(value: Value) -> Value:
    """A cell cannot hold NaN, which is left empty, or an infinity, which becomes the text ``inf``."""
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return None if value == "" else value


def stored_text(text: str) -> str:
    """The text with ``_xHHHH_`` for what XML cannot carry. Too long a text is cut, and ends in ``…``."""
    if len(text) > _MAX_TEXT // 2 and _length(text) > _MAX_TEXT:
        text = _utf16(text)[: 2 * (_MAX_TEXT - 1)].decode("utf-16-le", "ignore") + "…"
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def escaped(text: str) -> str:
    """The `stored_text` as it stands between two tags."""
    stored = stored_text(text)
    return stored.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")


def text_element(tag: str, text: str) -> str:
    space = "" if text == text.strip() and "\n" not in text else ' xml:space="preserve"'
    return f"<{tag}{space}>{escaped(text)}</{tag}>"


def check_formula(formula: str) -> None:
    """Excel calls a whole file damaged for one formula over its limits, so it is a programming error."""
    if fault := _fault(formula):
        raise ValueError(f"Excel would refuse a formula that {fault}: {formula[:80]}")


def _fault(formula: str) -> str | None:
    if not formula.startswith("="):
        return "does not start with ="
    if _length(formula) > _MAX_FORMULA:
        return f"has over {_MAX_FORMULA:,} characters"
    arguments: list[int] = []  # Of each open bracket; 0 for one that only groups.
    for token in _FORMULA_TOKEN.findall(formula):
        if token[0] == '"' and _length(token[1:-1].replace('""', '"')) > _MAX_LITERAL:
            return f"has a text of over {_MAX_LITERAL} characters"
        if token[-1] == "(":
            arguments.append(len(token) - 1)
            if len(arguments) - arguments.count(0) > _MAX_NESTING:
                return f"nests over {_MAX_NESTING} functions"
        elif token == "," and arguments and arguments[-1]:
            arguments[-1] += 1
        elif token == ")":
            if not arguments:
                return "has unmatched brackets"
            if arguments.pop() > _MAX_ARGUMENTS:
                return f"gives a function over {_MAX_ARGUMENTS} arguments"
    return "has unmatched brackets" if arguments else None


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def _length(text: str) -> int:
    """As Excel counts it: an emoji is two characters."""
    return len(_utf16(text)) // 2
