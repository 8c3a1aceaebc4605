"""A workbook file as a package of parts, of which only those that are changed are written anew."""

import io
import itertools
import posixpath
import re
import shutil
import zipfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from urllib.parse import unquote

from lxml import etree

Element = Any

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
LINK_ID = f"{{{RELATIONS}}}id"
_LINKS = "http://schemas.openxmlformats.org/package/2006/relationships"
_TYPES = "[Content_Types].xml"
_IS_ENCRYPTED = 0x01
_MAX_PARSED_BYTES = 200_000_000
_SPOOLED_BYTES, _PACKED_AT_ONCE = 16_000_000, 4_000_000


def main(tag: str) -> str:
    return f"{{{MAIN}}}{tag}"


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def parse(xml: bytes) -> Element:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, huge_tree=True))


def serialise(root: Element) -> bytes:
    return etree.tostring(root.getroottree(), xml_declaration=True, encoding="UTF-8", standalone=True)


def is_on(element: Element | None, attribute: str) -> bool:
    return element is not None and element.get(attribute) in ("1", "true")


def whole(text: str | None) -> int:
    """A count or an id, and 0 if it is missing or garbled."""
    return int(text) if text and text.strip().isdecimal() else 0


def child(parent: Element, name: str, order: Sequence[str]) -> Element:
    """The child of that name. A new one is put where ``order``, the schema's, wants it: Excel insists."""
    found = parent.find(main(name))
    if found is None:
        earlier = [main(tag) for tag in order[: order.index(name)]]
        position = max((i for i, other in enumerate(parent, 1) if other.tag in earlier), default=0)
        found = etree.SubElement(parent, main(name))
        parent.insert(position, found)
    return found


@dataclass(frozen=True)
class Link:
    """A relationship from one part to another. ``target`` is empty if it leads out of the package."""

    id: str
    kind: str
    target: str


class Package:
    """Parts are named without a leading slash, in any case. The package itself is the part ``""``."""

    def __init__(self, file: IO[bytes]) -> None:
        self._zip = zipfile.ZipFile(file)
        self._members = {_key(member.filename): member for member in self._zip.infolist()}
        self._parsed: dict[str, tuple[Element, bytes]] = {}
        self._written: dict[str, tuple[str, Iterable[bytes]]] = {}
        self._linked: set[str] = set()

    def __contains__(self, part: str) -> bool:
        return _key(part) in self._members or _key(part) in self._written

    def open(self, part: str) -> IO[bytes]:
        """The part as it came."""
        return self._zip.open(self._member(part))

    def read(self, part: str) -> Element:
        """The part as it came, in a tree of the caller's own."""
        if self._member(part).file_size > _MAX_PARSED_BYTES:
            raise zipfile.BadZipFile(f"{part} is implausibly large")
        with self.open(part) as file:
            return parse(file.read())

    def xml(self, part: str) -> Element:
        """The part's root. Changes to it are saved."""
        if _key(part) not in self._parsed:
            root = self.read(part)
            self._parsed[_key(part)] = root, serialise(root)
        return self._parsed[_key(part)][0]

    def write(self, part: str, chunks: Iterable[bytes]) -> None:
        """Set a part's content, which is not asked for until the package is saved."""
        self._parsed.pop(_key(part), None)
        self._written[_key(part)] = part, chunks

    def write_xml(self, part: str, root: Element) -> None:
        self.write(part, ())
        self._parsed[_key(part)] = root, b""

    def add(self, pattern: str, content_type: str, first: str = "1") -> str:
        """Make an empty part, named by the first number that is free in ``pattern``."""
        names = map(pattern.format, itertools.chain([first], itertools.count(2)))
        # Some programs leave links to parts that they never wrote, and their types. Ours inherit neither.
        self._linked = self._linked or self._reachable()
        part = next(name for name in names if name not in self and _key(name) not in self._linked)
        self._remove(part)
        self.write(part, ())
        self.set_content_type(part, content_type)
        return part

    def set_content_type(self, part: str, content_type: str) -> None:
        types = self.xml(_TYPES)
        entries = self._type_entries(part) or [
            etree.SubElement(types, types.tag.replace("}Types", "}Override"), PartName="/" + part)
        ]
        entries[0].set("ContentType", content_type)

    def links(self, part: str, only_id: str | None = None) -> list[Link]:
        if _links_part(part) not in self:
            return []
        return [
            Link(
                entry.get("Id", ""),
                entry.get("Type", "").rpartition("/")[2],
                "" if entry.get("TargetMode") == "External" else _resolve(part, entry.get("Target", "")),
            )
            for entry in self.xml(_links_part(part)).iterchildren("{*}Relationship")
            if only_id is None or entry.get("Id") == only_id
        ]

    def linked(self, part: str, kind: str) -> Link | None:
        return next((link for link in self.links(part) if link.kind == kind), None)

    def link(self, part: str, kind: str, target: str) -> Link:
        if _links_part(part) not in self:
            self.write_xml(
                _links_part(part), etree.Element(f"{{{_LINKS}}}Relationships", nsmap={None: _LINKS})
            )
        taken = {entry.get("Id") for entry in self.xml(_links_part(part))}
        free = next(name for n in itertools.count(1) if (name := f"rId{n}") not in taken)
        path = posixpath.relpath("/" + target, "/" + posixpath.dirname(part))
        attributes = {"Id": free, "Type": f"{RELATIONS}/{kind}", "Target": path}
        etree.SubElement(self.xml(_links_part(part)), f"{{{_LINKS}}}Relationship", attributes)
        return Link(free, kind, target)

    def unlink(self, part: str, link: Link) -> None:
        """Remove a link, and every part that only it led to."""
        before = self._reachable()
        entries = self.xml(_links_part(part))
        entries.remove(next(entry for entry in entries if entry.get("Id", "") == link.id))
        if not len(entries):
            self._remove(_links_part(part))
        self._linked = self._reachable()
        for orphan in before - self._linked:
            self._remove(orphan)

    def check(self) -> None:
        """Read the content types and every list of links, so that damage to them shows now."""
        self.xml(_TYPES)
        self._reachable()

    def save(self, file: IO[bytes]) -> None:
        # Programs that guess a file's type look for the content types at its start.
        keys = list(dict.fromkeys([_key(_TYPES), *self._members, *self._written]))
        with (
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            ThreadPoolExecutor(1) as maker,  # The next part is made while this one is packed.
        ):
            for key, (content, size) in zip(keys, maker.map(self._content, keys), strict=True):
                name = self._members[key].filename if key in self._members else self._written[key][0]
                is_huge = size * 1.05 > zipfile.ZIP64_LIMIT  # Excel may refuse ZIP64 where it is not needed.
                with content, archive.open(name, "w", force_zip64=is_huge) as member:
                    shutil.copyfileobj(content, member, _PACKED_AT_ONCE)

    def _content(self, key: str) -> tuple[IO[bytes], int]:
        """A part as it is to be saved, and its size."""
        root, before = self._parsed.get(key, (None, b""))
        if root is not None and (after := serialise(root)) != before:
            return io.BytesIO(after), len(after)
        if key not in self._written:
            return self._zip.open(self._members[key]), self._members[key].file_size
        content = SpooledTemporaryFile(_SPOOLED_BYTES)  # noqa: SIM115 - Whoever packs it closes it.
        size = sum(map(content.write, self._written[key][1]))
        content.seek(0)
        return content, size

    def _reachable(self) -> set[str]:
        found, waiting = {""}, [""]
        while waiting:
            targets = {_key(link.target) for link in self.links(waiting.pop())} - found
            found |= targets
            waiting += targets
        return found

    def _member(self, part: str) -> zipfile.ZipInfo:
        member = self._members.get(_key(part))
        if member is None or member.flag_bits & _IS_ENCRYPTED:
            raise zipfile.BadZipFile(f"{part} is missing or encrypted")
        return member

    def _type_entries(self, part: str) -> list[Element]:
        return [entry for entry in self.xml(_TYPES) if _key(entry.get("PartName") or "") == _key(part)]

    def _remove(self, part: str) -> None:
        for name in part, _links_part(part):
            for parts in self._members, self._parsed, self._written:
                parts.pop(_key(name), None)
            for entry in self._type_entries(name):
                entry.getparent().remove(entry)


@cache
def _key(part: str) -> str:
    return unquote(part).replace("\\", "/").lstrip("/").lower()


@cache
def _links_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", name + ".rels")


@cache
def _resolve(part: str, target: str) -> str:
    path = re.sub("#.*", "", target).replace("\\", "/")
    return path and posixpath.normpath(posixpath.join("/", posixpath.dirname(part), path)).lstrip("/")
