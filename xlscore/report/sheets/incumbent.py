"""The Incumbent sheet: what changes if the card takes the place of the present score or decisions."""

from xlscore.evaluate.evaluation import Validation
from xlscore.evaluate.policy.incumbent import Incumbent
from xlscore.report import sentences
from xlscore.report.layout.page import COUNT, HEADLINE, MID_GREY, PERCENT, RATIO, Page, money_format, plotted
from xlscore.report.layout.sheet import Sheet

_SWAPS = {
    "both": "Accepted by both",
    "swap_in": "Swap-in: by the card alone",
    "swap_out": "Swap-out: by the incumbent alone",
    "neither": "Accepted by neither",
}


def incumbent_sheet(name: str, incumbent: Incumbent, validation: Validation) -> Sheet:
    about = (
        f'"{incumbent.column}" is read as {incumbent.read_as}. The card is held out by {validation.held_out.how}, '
        f"and both are judged on the same {incumbent.rows:,} rows. If the incumbent chose these loans, they lack its "
        "worst, which flatters the card."
    )
    title = "Against the incumbent" + ("" if validation.training else ", on later loans")
    page = Page.titled(name, [36, *[14] * 5], title, about)
    page.gap()
    page.say(sentences.against_incumbent(incumbent), HEADLINE)

    page.heading("Ranking", f"Intervals have {validation.options.confidence:.0%} confidence.")
    ginis = {"Incumbent": incumbent.gini, "Card": incumbent.card_gini, "Difference": incumbent.gini_gain}
    columns = [("Score", None), ("Gini", RATIO), ("From", RATIO), ("To", RATIO)]
    page.table(columns, [(who, gini.value, gini.low, gini.high) for who, gini in ginis.items()], [2])

    about = (
        "Profit is what the accepted good loans earn, less what the accepted bad ones lose, per applicant."
    )
    if not incumbent.is_decision:
        about += " The incumbent is cut where it approves as many as the card."
    page.heading("Money", about)
    challenges = {"Card at its cut-off": incumbent.at_cutoff} if incumbent.is_decision else {}
    challenges["Card at equal approval"] = incumbent.at_equal_approval
    challenges["Card at equal bad rate"] = incumbent.at_equal_bad_rate
    lendings = [incumbent.lending, *(challenge.lending for challenge in challenges.values())]
    amount = money_format(max(abs(lending.profit) for lending in lendings))
    page.listing(
        ("Policy", None, ["Incumbent", *challenges]),
        ("Approval rate", PERCENT, [lending.share for lending in lendings]),
        ("Bad rate of the accepted", PERCENT, [lending.bad_rate for lending in lendings]),
        ("Profit", amount, [lending.profit for lending in lendings]),
        ("Gain on the incumbent", amount, [None, *(challenge.gain for challenge in challenges.values())]),
        ("Standard error", amount, [None, *(challenge.standard_error for challenge in challenges.values())]),
    )

    page.heading("Swap sets", "With the card at its cut-off. Swap-ins should be better than swap-outs.")
    columns = [
        ("Loans", None),
        ("Number", COUNT),
        ("Share", PERCENT),
        ("Bad rate", PERCENT),
        ("Profit if accepted", amount),
    ]
    page.table(
        columns,
        [(_SWAPS[who], s.loans, s.share, s.bad_rate, s.profit) for who, s in incumbent.swaps.items()],
        [1, 2],
    )

    if not incumbent.is_decision:
        over, headers = page.room(16), ("Approval rate", "Incumbent's bad rate", "Card's bad rate")
        values = zip(*incumbent.bad_rates, strict=True)
        area = page.aside(
            over.top,
            "For the chart: bad rates",
            *((h, PERCENT, v) for h, v in zip(headers, values, strict=True)),
        )
        series = plotted("Incumbent", area, 1, 2, MID_GREY), plotted("Card", area, 1, 3)
        titles = "Bad rate by approval rate", "Approval rate", "Bad rate of the accepted"
        page.chart("scatter", titles, over, *series, x_format="0%", y_format="0%", x_range=(0, 1))
    return page.sheet()
