"""From the labels in the option points to the bins of a card."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from xlscore.errors import InputError
from xlscore.model.bins import Blank, Values
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import BY_BIN, Section
from xlscore.options import Options
from xlscore.sample.sample import Sample
from xlscore.table.text import category_key, fold
from xlscore.training.sections import recounted

_OR_BLANK = ", or blank"
_MOST_NAMED = 15


@dataclass(frozen=True)
class Pin:
    section: int
    code: int
    points: int


def located(
    card: Scorecard, options: Options, sample: Sample, earlier: Scorecard | None
) -> tuple[Scorecard, list[Pin]]:
    """The pins on this card, which gains a bin for a pinned category that training had put with others.

    A range's label can change while the range does not, as "1" becomes "0 to 1" when a 0 turns up. So a pin may also
    bear its label on the ``earlier`` card.
    """
    sections, pins = list(card.sections), {}
    places = {fold(section.name): j for j, section in enumerate(sections)}
    before = {fold(section.name): section for section in (earlier.sections if earlier else ())}
    for name, entries in options.points.items():
        if (j := places.get(fold(name))) is None:
            raise _not_on_card(name, card)
        if fold(name) not in map(fold, options.groups):
            for label, _ in entries:
                sections[j] = _with_bin_for(sections[j], label, sample)
        codes = dict(_codes(sections[j], before.get(fold(name))))
        for label, points in entries:
            code = codes.get(_key(label), _holding_just(sections[j], label))
            if code is None or not sections[j].applies[code]:
                raise _gone(label, points, sections[j])
            pins[j, code] = Pin(j, code, points)
    return replace(card, sections=tuple(sections)), [pins[key] for key in sorted(pins)]


def pinned_points(card: Scorecard, pins: list[Pin]) -> dict[str, tuple[tuple[str, int], ...]]:
    """The option points, in the card's own labels."""
    points: dict[str, tuple[tuple[str, int], ...]] = {}
    for pin in pins:
        section = card.sections[pin.section]
        points[section.name] = (*points.get(section.name, ()), (section.labels[pin.code], pin.points))
    return points


def _key(label: str) -> str:
    """Without case, spaces or the separators of thousands."""
    return re.sub(r"(?<=\d),(?=\d{3}\b)|\s", "", fold(label))


def _codes(section: Section, earlier: Section | None) -> Iterator[tuple[str, int]]:
    """Each way to name a bin. The later of two that are alike counts."""
    item = section.characteristic
    if Blank() in item.bins:
        yield "blank", item.blank
    if earlier and earlier.characteristic.bins == item.bins:
        yield from ((_key(label), code) for code, label in enumerate(earlier.labels))
    yield from ((_key(bin.label), code) for code, bin in enumerate(item.bins))
    for code, label in enumerate(section.labels):
        yield _key(label.removesuffix(_OR_BLANK)), code
        yield _key(label), code


def _categories(section: Section, label: str) -> tuple[int | None, set[str]]:
    """The one bin that holds all the values of a label, if any, and their keys."""
    known, label = section.characteristic.keys, label.removesuffix(_OR_BLANK)
    keys = {category_key(x.strip()) for x in ([label] if category_key(label) in known else label.split(","))}
    codes = {known.get(key) for key in keys}
    return codes.pop() if len(codes) == 1 else None, keys


def _holding_just(section: Section, label: str) -> int | None:
    """The bin of just these categories, in whichever order."""
    code, keys = _categories(section, label)
    return code if keys == {key for key, own in section.characteristic.keys.items() if own == code} else None


def _with_bin_for(section: Section, label: str, sample: Sample) -> Section:
    code, keys = _categories(section, label)
    if code is None or _holding_just(section, label) is not None:
        return section
    item = section.characteristic
    shared = item.bins[code]
    assert isinstance(shared, Values)
    own = Values(tuple(value for value in shared.values if category_key(value) in keys))
    rest = replace(shared, values=tuple(value for value in shared.values if value not in own.values))
    doubled: dict[str, Any] = {
        name: (*values[: code + 1], *values[code:]) for name in BY_BIN if (values := getattr(section, name))
    }
    section = replace(
        section,
        **doubled,
        characteristic=replace(item, bins=(*item.bins[:code], own, rest, *item.bins[code + 1 :])),
        terms=None,
        referred=tuple(other + (other > code) for other in section.referred),
    )
    return recounted(section, sample)


def _some(names: list[str]) -> str:
    return "; ".join(f'"{name}"' for name in names[:_MOST_NAMED]) + ("; …" if names[_MOST_NAMED:] else "")


def _not_on_card(name: str, card: Scorecard) -> InputError:
    return InputError(
        f'points are pinned for "{name}", which is not on the card. It has {_some([x.name for x in card.sections])}. '
        f"Correct the name, put the column on the card with the option keep, or remove the pin: clear its Points on "
        f'the Setup sheet, or give --points "{name}:none".'
    )


def _gone(label: str, points: int, section: Section) -> InputError:
    name, labels = section.name, list(section.within.labels[:-1])
    return InputError(
        f'{points} points are pinned on the bin "{label}" of "{name}", but that bin is gone, or never was. The bins '
        f"are {_some(labels)}. Pin one of those, restore the bin, or remove the pin: clear its "
        f'Points on the Setup sheet or undo what you typed on the Scorecard, or give --points "{name}:none". '
        "If the loans have changed, --base Scorecard keeps the last card's bins."
    )
