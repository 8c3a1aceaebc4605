"""The Summary's parts on a refit: what moved since the last fit, and the pins."""

from xlscore.evaluate.renewal.differences import CharacteristicChange
from xlscore.evaluate.renewal.refit import PinCost, Refitted, Succession
from xlscore.report.layout.page import PERCENT, Page, money_format
from xlscore.table.text import number_text


def refit_parts(page: Page, refitted: Refitted) -> None:
    if refitted.succession:
        _since_last_fit(page, refitted.succession)
    if refitted.pins:
        _pins(page, refitted.pins)


def _since_last_fit(page: Page, succession: Succession) -> None:
    page.heading("Since the last fit", succession.how)
    found = succession.differences
    settings = [setting for setting in found.settings if setting.is_changed]
    if not found.changed and not settings:
        page.fact("What moved", "Nothing.")
        return
    for item in found.changed:
        page.fact(item.name, _what_moved(item))
    for setting in settings:
        page.fact(setting.name, f"Now {setting.new}; was {setting.old}.")
    if succession.reversed_share is not None:
        meaning = "Of these loans, on the other side of the cut-off. Diff shows who, and each bin."
        page.fact("Decisions reversed", succession.reversed_share, PERCENT, meaning, is_stressed=False)


def _what_moved(item: CharacteristicChange) -> str:
    if item.change == "other points" and (most := max(abs(pair.change or 0) for pair in item.bins)):
        return f"The same bins. Points moved by up to {number_text(most)}."
    return f"{item.change.capitalize()}."


def _pins(page: Page, pins: tuple[PinCost, ...]) -> None:
    page.heading(
        "Pins",
        "What you have fixed, beside what the data would have given. The cost is held out and per applicant, against "
        "the card without that one pin: below 0 the pin saves. To release a pin, clear it on the Setup sheet.",
    )
    amount = money_format(max(max(abs(pin.cost), pin.standard_error) for pin in pins) or 1.0)
    formats = [None, None, "General", "General", amount, amount]
    titles = ["Pin", "", "Pinned", "From the data", "Cost, held out", "Standard error"]
    page.header(list(zip(titles, formats, strict=True)))
    for pin in pins:
        name = f"{pin.characteristic}: {pin.bin}" if pin.bin else pin.characteristic
        page.line(formats, [name, None, pin.pinned, pin.learned, pin.cost, pin.standard_error])
