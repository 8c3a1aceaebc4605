"""The Fairness sheet: approval by group, the characteristics that carry a gap, and what dropping each would do."""

from collections.abc import Sequence

from xlscore.evaluate.fairness import FEWEST_LOANS, Fairness, Gap, ratio_text
from xlscore.evaluate.holdout import HeldOut
from xlscore.report.layout.page import (
    COUNT,
    PERCENT,
    RATIO,
    TEXT,
    WARNING,
    Content,
    Page,
    fitting_width,
    money_format,
)
from xlscore.report.layout.sheet import Sheet
from xlscore.report.sheets.statistics import signed


def fairness_sheet(name: str, attributes: Sequence[Fairness], held_out: HeldOut) -> Sheet:
    about = (
        f"The score's decisions by group, before any policy rule, held out by {held_out.how}. A card can treat groups "
        "unequally without reading the column that tells them apart. A gap among the good is one that the bad rates "
        "do not explain. These figures show where to look, and are no legal opinion."
    )
    labels = [group.label for each in attributes for group in each.groups]
    labels += [carrier.name for each in attributes for carrier in each.carriers]
    page = Page.titled(name, [fitting_width(labels, 22, 40), *[13] * 6], name, about)
    for each in sorted(attributes, key=lambda each: not (each.gap and each.gap.is_adverse)):
        _groups(page, each, held_out)
        if each.gap and each.carriers:
            _carriers(page, each, each.gap, held_out)
    return page.sheet()


def verdict(fairness: Fairness) -> str:
    """What was found on one attribute, in a few sentences."""
    gap = fairness.gap
    if gap is None:
        return f"No two groups of at least {FEWEST_LOANS} loans differ in their approval rates."
    text = (
        f'"{gap.low.label}" is approved {ratio_text(gap.ratio)} times as often as "{gap.high.label}" '
        f"({gap.low.approval_rate:.1%} against {gap.high.approval_rate:.1%})"
    )
    if not gap.is_clear:
        return f"{text}, which may be chance. {fairness.caveat}".strip()
    sentences = [f"{text}, which meets the four-fifths rule.", fairness.remedy, fairness.caveat]
    if gap.is_adverse:
        sentences = [f"{text}, which is under four fifths.", fairness.detail]
    if fairness.carriers and not fairness.alternative:
        sentences.append(
            "Dropping any one characteristic would clearly cost more, or not clearly narrow the gap."
        )
    return " ".join(filter(None, sentences))


def _groups(page: Page, fairness: Fairness, held_out: HeldOut) -> None:
    page.heading(f"By {fairness.name}")
    page.say(verdict(fairness), WARNING if fairness.warnings else TEXT)
    groups = fairness.groups
    page.listing(
        ("Group", None, [group.label for group in groups]),
        ("Rows" if held_out.sample.is_sampled else "Loans", COUNT, [group.rows for group in groups]),
        ("Approval rate", PERCENT, [group.approval_rate for group in groups]),
        ("Standard error", PERCENT, [group.approval_error for group in groups]),
        ("Approval of the good", PERCENT, [group.good_approval_rate for group in groups]),
        ("Bad rate", PERCENT, [group.bad_rate for group in groups]),
        ("Bad rate of the accepted", PERCENT, [group.bad_rate_accepted for group in groups]),
        stressed=[groups.index(group) for group in fairness.failing],
    )


def _carriers(page: Page, fairness: Fairness, gap: Gap, held_out: HeldOut) -> None:
    about = (
        f'How many more points "{gap.high.label}" gets than "{gap.low.label}" on average, and the results without each '
        "characteristic. The others take over what they can predict of its points, and the cut-off stays."
    )
    page.heading(f"What carries the gap by {fairness.name}", about)
    amount, carriers = money_format(held_out.figures.mean_cost), fairness.carriers
    columns = [
        ("Characteristic", None),
        ("Gap in points", signed("0.0")),
        ("Gap in approval without", PERCENT),
    ]
    columns += [("Ratio without", RATIO), ("Approval of all without", PERCENT)]
    columns += [("Extra cost per applicant", signed(amount)), ("Standard error", amount)]
    points, approval = sum(carrier.points for carrier in carriers), held_out.figures.approval_rate
    rows: list[list[Content]] = [["(the card as it is)", points, gap.size, gap.ratio, approval, None, None]]
    rows += [
        [
            c.name,
            c.points,
            c.gap_without,
            c.ratio_without,
            c.approval_rate_without,
            c.extra_cost,
            c.extra_cost_error,
        ]
        for c in carriers
    ]
    page.table(columns, rows, stressed=[0])
