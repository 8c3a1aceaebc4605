"""The card that a fit starts from, and the options that it hands on: a base's recipe, and what was typed on a card."""

import os
from dataclasses import replace
from typing import Any

from xlscore.errors import InputError, Note
from xlscore.model.base import Model
from xlscore.model.decision import Rule
from xlscore.model.scorecard import Scorecard
from xlscore.options import OPTIONS, Options, parse_arguments, resolve
from xlscore.report.card.reader import has_card, read_card
from xlscore.sample.later import read_later
from xlscore.settings.setup_sheet import setup_in
from xlscore.table.book import Book, find_sheet
from xlscore.table.table import Table
from xlscore.table.text import fold
from xlscore.table.wording import listed
from xlscore.workflow.inputs.loading import load, require_card
from xlscore.workflow.making.record import recipe_of, recorded_options

NONE = "none"

_AS_FAR_AS_THEY_APPLY = ("where", "weight", "customer")
_OF_ITS_OWN_TABLE = ("bad_rate", "rejects", "reject_odds", "weight_kind")


def is_none(value: object) -> bool:
    return isinstance(value, str) and fold(value) == NONE


def base_card(book: Book, source: object) -> Scorecard | None:
    """The card of the option base: one in memory, a sheet of this workbook, or a file."""
    if source is None or is_none(source):
        return None
    if not isinstance(source, Model | str):
        raise InputError(
            "the option base is no card. Give a card, or the .json file or workbook that holds one."
        )
    if isinstance(source, str):
        if sheet := find_sheet(book, source):
            cells = book.cells(sheet)
            if has_card(cells):
                return read_card(cells, sheet)
        if not os.path.exists(source):  # noqa: PTH110 - Path.exists raises on a long name.
            raise InputError(
                f'the option base is "{source}", which is neither a file nor a sheet with a card. Give a .json file, '
                f'a workbook, Scorecard for this workbook\'s own card, or "{NONE}" to start afresh.'
            )
        source = load(source)
    return require_card(source, "a base")


def for_other_sheet(book: Book, options: Options) -> tuple[Options, list[Note]]:
    """Without what Setup says of its own sheet of loans, where a base is relearned on another."""
    own = setup_in(book)[1].get("sheet")
    if not (own and options.sheet) or fold(own) == fold(options.sheet):
        return options, []
    names = [name for name in _OF_ITS_OWN_TABLE if options.origin(name) == "setup"]
    if not names:
        return options, []
    origins = {name: origin for name, origin in options.origins.items() if name not in names}
    message = (
        f'Setup had {listed(names)} for the sheet "{own}". For these loans, give what still holds again.'
    )
    rest = resolve({}, {name: getattr(options, name) for name in origins})
    return replace(rest, origins=origins), [Note(message)]


def over_recipe_of(
    base: Scorecard, options: Options, table: Table | None, is_own: bool
) -> tuple[Options, list[Note]]:
    """The options, over those that the base was made with. Of the workbook's own card, Setup has those already.

    What described the base's table follows the rule for any later table, and is left out while there is no ``table``.
    """
    recorded = parse_arguments((name, value, None) for name, value in base.record.settings.items())
    # Setup may merely repeat what the base recorded. Its filter is still meant for its own sheet.
    repeated = {
        name
        for name in _AS_FAR_AS_THEY_APPLY
        if options.origin(name) == "setup" and getattr(options, name) == recorded.get(name)
        if name != "where" or options.is_argument("sheet")
    }
    origins = {name: origin for name, origin in options.origins.items() if name not in repeated}
    handed_on = (
        {name: recorded[name] for name in repeated} if is_own else _handed_on(base, recorded, options, table)
    )
    of_its_table = [name for name in _AS_FAR_AS_THEY_APPLY if name in handed_on and name not in origins]

    def resolved(card: dict[str, Any]) -> Options:
        merged = resolve({}, {name: getattr(options, name) for name in origins}, card=card)
        return replace(merged, origins={**merged.origins, **origins})

    if table is None or not of_its_table:
        return resolved({name: value for name, value in handed_on.items() if name not in of_its_table}), []
    dated = resolved(handed_on | ({"date": recorded["date"]} if "date" in recorded else {}))
    later = read_later(recipe_of(base, dated), table, "testing")
    applied = {name: getattr(later.recipe, name) for name in of_its_table}
    return replace(resolved(handed_on), **applied), list(later.ledger.notes)


def _handed_on(
    base: Scorecard, recorded: dict[str, Any], options: Options, table: Table | None
) -> dict[str, Any]:
    """Those of the base's options that make sense for other loans, and for the columns that they have."""
    unwanted = {*_OF_ITS_OWN_TABLE, *(option.name for option in OPTIONS if option.topic == "Validation")}
    if options.method not in (None, base.method):
        unwanted |= {"inputs", "svm_c"}
    on_card = {fold(name) for x in base.sections for name in (x.name, x.characteristic.name)}

    def is_there(column: str) -> bool:
        return table is not None and (fold(column) in on_card or table.find(column) is not None)

    handed_on = {}
    for option in (option for option in OPTIONS if option.name in recorded.keys() - unwanted):
        value = recorded[option.name]
        if option.form == "columns":
            value = tuple(filter(is_there, value))
        elif option.form == "by_column":
            value = {column: own for column, own in value.items() if is_there(column)}
        handed_on[option.name] = value
    return handed_on


def typed_points(card: Scorecard) -> dict[str, dict[str, int]]:
    """By characteristic and by bin, the points that were typed over."""
    typed = {
        section.name: {
            label: round(now)
            for label, fitted, now in zip(
                section.labels, section.fitted_points or (), section.points, strict=False
            )
            if fitted != now
        }
        for section in card.sections
    }
    return {name: points for name, points in typed.items() if points}


def with_typed(options: Options, card: Scorecard) -> Options:
    """What was typed on the card becomes options, which override Setup's and give way to arguments."""
    recorded, policy = recorded_options(card, None, {}), card.policy
    typed: dict[str, Any] = {}
    if card.fitted_cutoff is not None:
        typed["cutoff"] = card.cutoff
    elif (
        options.cutoff == recorded.cutoff != card.cutoff
    ):  # A recalibration has released the pin that Setup still has.
        typed["cutoff"] = None
    if card.refer_band != recorded.refer_band:
        typed["refer_band"] = card.refer_band
    if [rule.reason for rule in policy.rules] != [Rule.parse(text).reason for text in recorded.rule]:
        typed["rule"] = tuple(map(str, policy.rules))
    grades = tuple((grade.name, grade.highest_pd) for grade in policy.grades)
    if isinstance(recorded.grades, tuple) and grades != recorded.grades:
        typed["grades"] = grades
    typed = {name: value for name, value in typed.items() if not options.is_argument(name)}
    return replace(options, **typed, points=_points(options, card), reason=_reasons(options, recorded, card))


def _points(options: Options, card: Scorecard) -> dict[str, tuple[tuple[str, int], ...]]:
    spelled = {fold(name): name for name in options.points}
    points = dict(options.points)
    for name, typed in typed_points(card).items():
        key = spelled.get(fold(name), name)
        given, own = points.get(key), tuple(typed.items())
        if given != ():  # That is "none".
            # Of two pins on one bin, the later counts.
            is_argument = (
                given is not None and options.is_argument("points") and given != _recorded(card, name)
            )
            points[key] = (*own, *given) if given and is_argument else (*(given or ()), *own)
    return {name: pins for name, pins in points.items() if pins}


def _recorded(card: Scorecard, name: str) -> object:
    return recorded_options(card, None, {}).points.get(name)


def _reasons(options: Options, recorded: Options, card: Scorecard) -> dict[str, str]:
    """A reason that was typed on the card counts, unless the option has changed for that column too."""
    before, reasons = (
        {fold(name): (name, text) for name, text in x.reason.items()} for x in (recorded, options)
    )
    for section in card.sections:
        key, column = fold(section.name), fold(section.characteristic.name)
        was, asked = (known.get(key, known.get(column, ("", "")))[1] for known in (before, reasons))
        if section.reason != was and asked == was:
            reasons[key] = section.name, section.reason
    return {name: text for name, text in reasons.values() if text}
