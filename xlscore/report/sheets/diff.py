"""The Diff sheet: the paper on which a committee replaces one card by another."""

from collections.abc import Sequence

from xlscore.errors import Note
from xlscore.evaluate.ranking import Estimate
from xlscore.evaluate.renewal.differences import SAME, CharacteristicChange
from xlscore.evaluate.renewal.impact import Impact, Migration, Outcomes
from xlscore.evaluate.renewal.replacement import LEARNED, Replacement
from xlscore.report.layout.page import COUNT, HEADLINE, PERCENT, RATIO, Content, Page, money, money_format
from xlscore.report.layout.sheet import Sheet
from xlscore.report.sheets.ledger import ledger_table
from xlscore.sample.ledger import Ledger

_SWAPS = {
    "both": "Accepted by both",
    "swap_in": "Swap-in: by the new alone",
    "swap_out": "Swap-out: by the old alone",
    "neither": "Accepted by neither",
}
_WIDTHS = [28, 25, 25, 12, 12, 12]
_LONGEST_LABEL = 200
_NOTABLE_SHARE = 0.1


def findings(found: Replacement) -> list[str]:
    """What differs, for whom, and what that is worth: a sentence or two for each."""
    sentences = [_what_differs(found)]
    if impact := found.impact:
        swap_in, swap_out = impact.swaps["swap_in"], impact.swaps["swap_out"]
        sentences.append(
            f'Of the {impact.accounts:,.0f} accounts in "{found.table_name}", the new card swaps in {swap_in:,.0f} '
            f"and swaps out {swap_out:,.0f}."
        )
        if impact.outcomes:
            sentences += _worth(found, impact.outcomes)
    return sentences


def _what_differs(found: Replacement) -> str:
    old, new, listed = found.old, found.new, found.differences
    if old.id == new.id:
        return f"Both are the card {new.id}."
    points = "The characteristics, bins and points are the same"
    if count := len(listed.changed):
        points = f"{count} of {len(listed.characteristics)} characteristics differ{'s' * (count == 1)}"
    settings = (x.name.split(" at ")[0] for x in listed.settings if x.is_changed)
    names = ", ".join(dict.fromkeys(name if name == "PD" else name.lower() for name in settings))
    return f"From the card {old.id} to {new.id}. {points}." + (
        f" Changes of policy: {names}." if names else ""
    )


def _worth(found: Replacement, outcomes: Outcomes) -> list[str]:
    """A figure that is not held out gets no verdict. Setting the PDs on these loans does not touch the Gini."""

    def verdict(gap: Estimate, is_held_out: bool) -> str:
        if not is_held_out:
            return "not held out"
        return "better" if gap.low > 0 else "worse" if gap.high < 0 else "within noise"

    sentences = []
    gain = outcomes.gain
    if gain and (gain.value or gain.standard_error):
        sentences.append(
            f"It {'gains' if gain.value >= 0 else 'loses'} {money(abs(gain.value))} per applicant "
            f"({verdict(gain, not found.not_held_out)})."
        )
        referred = outcomes.referred_gain
        if abs(referred) > _NOTABLE_SHARE * abs(gain.value):
            rest = round(gain.value - referred, 9)
            sentences.append(
                "That counts a referral as no loan. Without the applicants whom either card refers, it "
                f"{'gains' if rest >= 0 else 'loses'} {money(abs(rest))}."
            )
    gap = outcomes.gini_gain
    if gap and (old := outcomes.old.gini) and (new := outcomes.new.gini):
        said = verdict(gap, LEARNED not in found.not_held_out.values())
        moved = f"Gini goes from {old.value:z.3f} to {new.value:z.3f} ({said})."
        sentences.append(moved if gap.value or gap.standard_error else f"Gini stays {new.value:z.3f}.")
    return sentences


def diff_sheet(name: str, found: Replacement, ledger: Ledger | None, notes: Sequence[Note]) -> Sheet:
    impact = found.impact
    grades = len(impact.grades.new) if impact and impact.grades else 0
    widths = [*_WIDTHS, *[_WIDTHS[-1]] * (grades + 2 - len(_WIDTHS))]
    about = "What changes if the new card takes the place of the old one."
    page = Page.titled(name, widths, "The old card and the new", about)
    page.gap()
    changes, *results = findings(found)
    page.say(" ".join(results) or changes, HEADLINE)
    if results:
        page.say(changes)
    page.notes([note for note in notes if note.level == "warning"])
    if impact:
        if impact.outcomes:
            _outcomes(page, impact.outcomes, found.confidence)
        _swap_sets(page, impact)
        _migration(page, "Decisions", impact.decisions)
        if impact.grades:
            _migration(page, "Grade migration", impact.grades)
    _policy(page, found)
    _points(page, found.differences.characteristics)
    if ledger:
        ledger_table(page, ledger)
    in_ledger = ledger.notes if ledger else ()
    page.notes([note for note in notes if note.level != "warning" and note not in in_ledger])
    return page.sheet()


def _outcomes(page: Page, outcomes: Outcomes, confidence: float) -> None:
    old, new = outcomes.old, outcomes.new
    page.heading(
        "Money and ranking",
        f"On the {outcomes.accounts:,.0f} accounts whose outcome is known, of which {outcomes.bad_rate:.1%} are bad. "
        "Profit is what the accepted good loans earn, less what the accepted bad ones lose. The intervals are of the "
        f"difference on the same loans, with {confidence:.0%} confidence.",
    )
    headers = "Old card", "New card", "Difference", "From", "To"
    page.header([("Figure", None), *((header, RATIO) for header in headers)])

    def line(
        name: str, form: str, before: float | None, after: float | None, gap: Estimate | None = None
    ) -> None:
        change = None if before is None or after is None else after - before
        values: list[Content] = [name, before, after, change, *((gap.low, gap.high) if gap else (None, None))]
        page.line([None, *[form] * len(headers)], values, is_stressed=gap is not None)

    if outcomes.gain:
        line("Profit per applicant", _amount(outcomes), old.lending.profit, new.lending.profit, outcomes.gain)
    if old.gini and new.gini:
        line("Gini", RATIO, old.gini.value, new.gini.value, outcomes.gini_gain)
    line("Approval rate", PERCENT, old.lending.share, new.lending.share)
    line("Bad rate of the accepted", PERCENT, old.lending.bad_rate, new.lending.bad_rate)
    line("Mean PD", PERCENT, old.mean_pd, new.mean_pd)


def _amount(outcomes: Outcomes) -> str:
    return money_format(max(abs(standing.lending.profit) for standing in (outcomes.old, outcomes.new)))


def _swap_sets(page: Page, impact: Impact) -> None:
    page.heading(
        "Swap sets", "With every rule applied. A referral is no accept, so it earns and loses nothing here."
    )
    columns: list[tuple[str, str | None, Sequence[Content]]] = [
        ("Applicants", None, [_SWAPS[who] for who in impact.swaps]),
        ("Accounts", COUNT, [*impact.swaps.values()]),
        ("Share", PERCENT, [accounts / impact.accounts for accounts in impact.swaps.values()]),
    ]
    if outcomes := impact.outcomes:
        sets = outcomes.swaps.values()
        columns.append(("With an outcome", COUNT, [lending.loans for lending in sets]))
        columns.append(("Bad rate", PERCENT, [lending.bad_rate for lending in sets]))
        if outcomes.gain:
            columns.append(("Profit per applicant", _amount(outcomes), [lending.profit for lending in sets]))
    page.listing(*columns, stressed=[1, 2])


def _migration(page: Page, title: str, migration: Migration) -> None:
    page.heading(
        title, "Accounts by what the old card gives them, in the rows, and the new one, in the columns."
    )
    totals = [sum(column) for column in zip(*migration.accounts, strict=True)]
    rows = zip((*migration.old, "All"), (*migration.accounts, totals), strict=True)
    page.table(
        [("Old card", None), *((f"New: {name}", COUNT) for name in migration.new), ("All", COUNT)],
        [(name, *(count or None for count in row), sum(row)) for name, row in rows],
        stressed=[len(migration.old)],
    )


def _policy(page: Page, found: Replacement) -> None:
    old, new, settings = found.old, found.new, found.differences.settings
    page.heading("Cut-off, rules and grades", "What differs is shaded.")
    rows = [("Identifier", old.id, new.id), ("Made from", old.parent or "none", new.parent or "none")]
    stressed = [k for k, setting in enumerate(settings, len(rows)) if setting.is_changed]
    rows += [(setting.name, setting.old, setting.new) for setting in settings]
    page.table([("Setting", None), ("Old card", None), ("New card", None)], rows, stressed)


def _points(page: Page, characteristics: Sequence[CharacteristicChange]) -> None:
    changed = [item for item in characteristics if item.change != SAME]
    same = ", ".join(item.name for item in characteristics if item.change == SAME)
    about = (
        "A row is the applicants who fall in that bin of the old card and that bin of the new. "
        if changed
        else ""
    )
    page.heading(
        "Characteristics, bins and points", about + (f"The same on both cards: {same}." if same else "")
    )
    if not changed:
        return
    points = [x for item in changed for pair in item.bins for x in (pair.old_points, pair.new_points) if x]
    form = "0.00" if any(value % 1 for value in points) else "0"
    formats = [None, None, None, form, form, f"+{form};-{form};{form}"]
    headers = "Characteristic", "Old bin", "New bin", "Old points", "New points", "Change"
    page.header(list(zip(headers, formats, strict=True)))
    for number, item in enumerate(changed):
        if number:
            page.starts.append(page.row)
        page.line(formats, [item.name, item.change.capitalize(), *[None] * 4], is_stressed=True)
        for pair in item.bins:
            labels = _shortened(pair.old_bin), _shortened(pair.new_bin)
            page.line(formats, [None, *labels, pair.old_points, pair.new_points, pair.change])


def _shortened(label: str | None) -> str | None:
    return label if label is None or len(label) <= _LONGEST_LABEL else label[:_LONGEST_LABEL] + "…"
