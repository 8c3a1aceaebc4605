"""A segmented card is a card like any other.

Each of its characteristics applies to one segment, and has a last bin, `Outside`, that gives everybody else no points.
One more characteristic, the divider, is the segment itself. An unseen segment is an unseen value of the divider, and so
is referred.
"""

from collections.abc import Sequence

from xlscore.model.bins import Blank, Characteristic, Values
from xlscore.model.section import Section
from xlscore.sample.segment import Segment
from xlscore.table.text import category_key, fold


def dividing_section(items: Sequence[Characteristic]) -> int | None:
    columns = {fold(item.segment.column) for item in items if item.segment}
    return next((j for j, item in enumerate(items) if not item.segment and fold(item.name) in columns), None)


def segments_of(items: Sequence[Characteristic]) -> tuple[Segment, ...]:
    """In the divider's order. A bin of it that no characteristic applies to is a segment too, with one score."""
    divider = dividing_section(items)
    if divider is None:
        return ()
    by_key = {key: item.segment for item in items if item.segment for key in item.segment.keys}
    found = []
    for bin in items[divider].bins:
        values, with_blank = (bin.values, bin.with_blank) if isinstance(bin, Values) else ((), True)
        own = Segment(items[divider].name, values, with_blank)
        found += [by_key[key] for key in sorted(own.keys) if key in by_key] or [own]
    return tuple(dict.fromkeys(found))


def answers_in(segment: Segment, divider: Characteristic) -> list[bool]:
    """For each of the divider's answers, and for an unseen value, whether it is one of the segment's."""
    keys = ("" if bin == Blank() else category_key(bin.label) for bin in divider.answers.bins)
    return [*(key in segment.keys for key in keys), False]


def check_segments(sections: Sequence[Section]) -> None:
    """Raises ``ValueError`` with the cause unless each applicant gets the points of at most one segment."""
    items = [section.characteristic for section in sections]
    segments = {item.segment for item in items if item.segment}
    if not segments:
        return
    divider = dividing_section(items)
    columns = sorted({segment.column for segment in segments})
    if divider is None or len(columns) > 1 or items[divider].kind != "category":
        raise ValueError(f'its segments need the categories of "{columns[0]}" on it, and of no other column')
    for segment in segments:
        if sum(answers_in(segment, items[divider])) != len(segment.keys):
            raise ValueError(f'"{segment.column}" has no bin for the segment "{segment.label}"')
    keys = [key for segment in segments for key in segment.keys]
    if len(set(keys)) < len(keys):
        raise ValueError("two of its segments share a value")
    for section in sections:
        outside = section.characteristic.unseen - 1
        gives = section.points[outside] or section.risk_points[outside] or outside in section.referred
        if section.characteristic.segment and gives:
            raise ValueError(f'"{section.name}" must give the other segments 0 points, and not refer them')
