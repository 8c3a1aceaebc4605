"""Characteristics as JSON, and the checks that a card from a file or a sheet must pass."""

import math
from dataclasses import asdict
from itertools import pairwise
from typing import Any

from xlscore.model.bins import Bin, Blank, Characteristic, Member, Outside, Range, Values, holds_blanks
from xlscore.sample.segment import Segment
from xlscore.table.text import category_key, fold, number_text

MOST_POINTS = 10**9


def characteristic_to_json(item: Characteristic) -> dict[str, Any]:
    known = {"known": _bin_to_json(item.known)} if item.known != Range() else {}
    return {
        "name": item.name,
        "kind": item.kind,
        **traits(item),
        **known,
        "bins": [*map(_bin_to_json, item.bins)],
    }


def traits(item: Characteristic) -> dict[str, Any]:
    lowest = {} if item.lowest is None else {"lowest": item.lowest}
    return {
        name: value
        for name in ("is_date", "is_whole", "takes_rest", "units", "menu")
        if (value := getattr(item, name))
    } | lowest


def traits_from_json(data: Any) -> dict[str, Any]:
    flags = {name: data.get(name) is True for name in ("is_date", "is_whole", "takes_rest")}
    lowest = finite(data["lowest"]) if "lowest" in data else None
    units, menu = tuple(map(text, data.get("units", ()))), tuple(sorted(map(finite, data.get("menu", ()))))
    return flags | {"lowest": lowest, "units": units, "menu": menu}


def characteristic_from_json(data: Any) -> Characteristic:
    """Raises ``ValueError``, ``TypeError`` or ``LookupError`` if the data is malformed."""
    characteristic = Characteristic(
        text(data["name"]),
        data["kind"],
        tuple(map(_bin_from_json, data["bins"])),
        known=_range_from_json(data["known"]) if "known" in data else Range(),
        **traits_from_json(data),
    )
    check_bins(characteristic)
    return characteristic


def check_bins(characteristic: Characteristic) -> None:
    """Raises ``ValueError`` with the cause unless every cell falls in at most one bin."""
    name, bins = characteristic.title, characteristic.within.bins
    allowed = {"number": (Range, Values, Blank), "category": (Values, Blank), "group": (Member,)}
    if not 0 < len(bins) < 2**16 - 1 or not all(
        isinstance(bin, allowed[characteristic.kind]) for bin in bins
    ):
        raise ValueError(f'the bins of "{name}" are missing, or of kinds that do not go together')
    if characteristic.kind == "number":
        _check_ranges(name, bins)
    if Member("") in bins[:-1] or bins == (Member(""),):
        raise ValueError(f'the bin of "{name}" for none of its columns must follow theirs')
    if not characteristic.known.lower < characteristic.known.upper:
        raise ValueError(f'the known values of "{name}" must start below their end')
    keys = [category_key(value) for bin in bins if isinstance(bin, Values) for value in bin.values]
    keys += [fold(bin.column) for bin in bins if isinstance(bin, Member)] + [""] * sum(
        map(holds_blanks, bins)
    )
    if len(set(keys)) < len(keys):
        twice = next(key for key in keys if keys.count(key) > 1)
        raise ValueError(f'"{name}" has two bins for "{twice or "blank"}"')


def _check_ranges(name: str, bins: tuple[Bin, ...]) -> None:
    ranges = [bin for bin in bins if isinstance(bin, Range)]
    are_first = bool(ranges) and ranges == list(bins[: len(ranges)])
    if not are_first or ranges[0].lower > -math.inf or ranges[-1].upper < math.inf:
        raise ValueError(f'the ranges of "{name}" must come first, and be open at both ends')
    for below, above in pairwise(ranges):
        if below.upper != above.lower or not below.lower < below.upper < above.upper:
            edges = " and ".join(
                number_text(e) if math.isfinite(e) else "none" for e in (below.upper, above.lower)
            )
            raise ValueError(
                f'the ranges of "{name}" must rise without a gap or an overlap, but have the edges {edges}'
            )


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r:.40} is not text")
    return value


def finite(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1.8e308:
        raise TypeError(f"{value!r:.40} is not a number")
    return float(value)


def whole(value: Any) -> int:
    if not finite(value).is_integer() or abs(value) > MOST_POINTS:
        raise ValueError(f"{value!r} is not a whole number up to {MOST_POINTS:,}")
    return int(value)


def _bin_to_json(bin: Bin) -> dict[str, Any]:
    blank = {"blank": True} if holds_blanks(bin) else {}
    match bin:
        case Range(lower, upper):
            edges = {"from": lower, "below": upper}
            return {key: edge if math.isfinite(edge) else None for key, edge in edges.items()} | blank
        case Values(values, is_split):
            return {"values": list(values)} | ({"split": True} if is_split else {}) | blank
        case Member(column):
            return {"column": column}
        case Outside(segment):
            return {"outside": asdict(segment)}
    return blank


def segment_from_json(data: Any) -> Segment:
    values = tuple(map(text, data["values"]))
    segment = Segment(text(data["column"]), values, data["with_blank"] is True, data["is_thin"] is True)
    if not segment.members:
        raise ValueError("a segment has no values")
    return segment


def _range_from_json(data: Any) -> Range:
    lower = -math.inf if data["from"] is None else finite(data["from"])
    return Range(
        lower, math.inf if data["below"] is None else finite(data["below"]), data.get("blank") is True
    )


def _bin_from_json(data: Any) -> Bin:
    match data:
        case {"from": _, "below": _}:
            return _range_from_json(data)
        case {"values": [_, *_] as values}:
            return Values(tuple(map(text, values)), data.get("split") is True, data.get("blank") is True)
        case {"column": column}:
            return Member(text(column))
        case {"outside": segment}:
            return Outside(segment_from_json(segment))
        case {"blank": True}:
            return Blank()
    raise ValueError(f"{data!r:.60} is not a bin")
