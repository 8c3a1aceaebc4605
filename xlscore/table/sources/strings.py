"""The texts of a workbook's XML: shared, inline, or the result of a formula."""

import io
import re
from xml.etree import ElementTree

from xlscore.errors import InputError, Place
from xlscore.table.limits import MAX_TEXTS

_PLAIN_SHARED = re.compile(rb"<si><t(?: [^>/]*)?>([^<\r]*)</t></si>")
_PLAIN_INLINE = re.compile(rb"<is><t(?: [^>/]*)?>([^<&\r]*)</t></is>\s*")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


def shared_strings(name: str, xml: bytes) -> list[str]:
    count = xml.count(b"</si>")
    if max(count, xml.count(b":si>") // 2) > MAX_TEXTS:
        raise InputError(
            f"the workbook has more than {MAX_TEXTS:,} different texts, which is the limit. "
            "Save the table alone, as a CSV file.",
            Place(name),
        )
    plain = [cell_string(found[1]) for found in _PLAIN_SHARED.finditer(xml)]
    if plain and len(plain) == xml.count(b"<si") and b"<!" not in xml:
        return plain
    strings = []
    for _, item in ElementTree.iterparse(io.BytesIO(xml)):
        if item.tag.endswith("}si"):
            strings.append(_rich_text(item))
            item.clear()
    return strings


def cell_string(xml: bytes) -> str:
    """From an inline string's element, or from the bare content of one."""
    if not xml.startswith(b"<"):
        return _unescape(
            ElementTree.fromstring(b"<v>%b</v>" % xml).text or "" if b"&" in xml else xml.decode()
        )
    plain = _PLAIN_INLINE.fullmatch(xml)
    return _unescape(plain[1].decode()) if plain else _rich_text(ElementTree.fromstring(xml))


def _rich_text(item: ElementTree.Element) -> str:
    """The text of a shared or inline string, without its phonetic guide."""
    if len(item) == 1 and item[0].tag.endswith("}t"):
        return _unescape(item[0].text or "")
    return _unescape("".join(part.text or "" for part in item.findall("{*}t") + item.findall("{*}r/{*}t")))


def _unescape(text: str) -> str:
    if "_x" not in text:
        return text
    text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
