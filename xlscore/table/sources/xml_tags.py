"""The tags of a piece of XML as arrays of offsets, so that a million of them take no Python loop."""

import html
import re

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.table.sources.digits import padded, plain_numbers, read_digits, slices

_SPACE = ord(" ")
_SPACED_TAG = re.compile(rb"<[^<>]*?(?:\s=|=\s)[^<>]*>")
_SPACED_EQUALS = re.compile(rb"\s*=\s*")


class Tags:
    """For XML without comments or CDATA, in which every ``<`` starts a tag. An offset of 0 means "none"."""

    def __init__(self, xml: bytes) -> None:
        self.xml = xml
        self.bytes = padded(xml)
        # "<" and "=" differ in their last bit alone, so one pass finds both.
        marks = np.flatnonzero((self.bytes | 1) == ord("="))
        is_tag = self.bytes.take(marks) == ord("<")
        self.starts = marks.compress(is_tag)
        self._first = self.bytes[1:].take(self.starts)
        among_marks = np.flatnonzero(~is_tag)
        self._equals = marks.take(among_marks)
        self._owners = among_marks - np.arange(1, len(among_marks) + 1)
        before = self.bytes.take(self._equals - 1)
        self._attributes = before * (self.bytes.take(self._equals - 2) <= _SPACE)
        self.has_spaced_equals = (np.minimum(before, self.bytes[1:].take(self._equals)) <= _SPACE).any()

    def named(self, first: bytes, second: bytes = b"") -> Ints:
        """The tags whose name starts with these two characters, or is this one."""
        tags = np.flatnonzero(self._first == ord(first))
        following = self.bytes[2:].take(self.starts.take(tags))
        return tags.compress(following == ord(second) if second else following < ord("A"))

    def attribute(self, name: bytes) -> Ints:
        """For each tag, the offset of the value of the attribute with this one-letter name."""
        found = np.flatnonzero(self._attributes == ord(name))
        offsets = np.zeros(len(self.starts), dtype=np.intp)
        offsets[self._owners.take(found)] = self._equals.take(found) + 2
        return offsets

    def parents(self, children: Ints, parents: Ints) -> Ints:
        """For each child, the index of the last of ``parents`` before it."""
        if len(children) == len(parents) and (children == parents + 1).all():
            return np.arange(len(parents))
        return np.searchsorted(parents, children) - 1

    def content(self, children: Ints, parents: Ints) -> tuple[Ints, Ints]:
        """For each parent, where the text of its child with a one-letter name starts and ends."""
        starts, ends = self.starts.take(children) + len(b"<v>"), self.starts.take(children + 1)
        for i in np.flatnonzero(self.bytes.take(starts - 1) != ord(">")).tolist():
            close = self.xml.index(b">", starts[i] - 1)
            starts[i] = ends[i] if self.xml[close - 1] == ord("/") else close + 1
        spans = np.zeros((2, len(parents)), dtype=np.intp)
        index = self.parents(children, parents)
        spans[0][index], spans[1][index] = starts, ends
        return spans[0], spans[1]

    def slices(self, starts: Ints, ends: Ints) -> list[bytes]:
        return slices(self.xml, starts, ends)

    def integers(self, offsets: Ints) -> Ints:
        return read_digits(self.bytes, offsets, offsets > 0)[0]

    def letters(self, offsets: Ints) -> Ints:
        """The numbers of the columns whose letters stand here."""
        return read_digits(self.bytes, offsets, offsets > 0, 4, letters=True)[0]

    def numbers(self, starts: Ints, ends: Ints) -> Floats:
        numbers = plain_numbers(self.xml, starts, ends).values
        others = np.flatnonzero(np.isnan(numbers))
        numbers[others] = [
            float(html.unescape(n.decode())) for n in self.slices(starts[others], ends[others])
        ]
        return numbers


def tags_of(xml: bytes) -> Tags:
    """XML allows spaces around an attribute's equals sign, which `Tags` does not."""
    tags = Tags(xml)
    if tags.has_spaced_equals and _SPACED_TAG.search(xml):
        return Tags(_SPACED_TAG.sub(lambda tag: _SPACED_EQUALS.sub(b"=", tag[0]), xml))
    return tags
