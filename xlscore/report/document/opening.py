"""The first chapters: the findings, and what the card is for."""

from collections.abc import Iterator, Mapping, Sequence

from xlscore.evaluate.policy.waterfall import referred_share
from xlscore.report.document.dossier import Dossier
from xlscore.report.document.findings import Finding, Severity
from xlscore.report.document.parts import (
    Block,
    Paragraph,
    Row,
    Table,
    count,
    joined,
    named,
    percent,
    points,
    ratio,
    table,
)  # fmt: skip
from xlscore.report.sentences import of_all_who_applied
from xlscore.sample.timing.horizon import months_text
from xlscore.table.wording import counted


def summary(dossier: Dossier, findings: Sequence[Finding], numbers: Mapping[str, int]) -> Iterator[Block]:
    """The worst finding comes before the table, so it is on the first page. ``numbers`` are the chapters'."""

    def told(finding: Finding) -> str:
        return finding.text + (
            f" See chapter\N{NO-BREAK SPACE}{numbers[finding.chapter]}." if finding.chapter in numbers else ""
        )

    yield Paragraph(_what_it_does(dossier), "summary")
    if findings and findings[0].severity != Severity.LOW:
        worst, findings = findings[0], findings[1:]
        lead = f"The most serious finding ({worst.severity.label.lower()}). {worst.title}"
        yield Paragraph(told(worst), "alert", lead.strip())
        others = "The other findings follow, from the most serious."
    else:
        yield Paragraph("The tests in this document found nothing that speaks against using the card.")
        others = "These smaller points are worth knowing."
    yield _results(dossier)
    yield Paragraph(_how_to_read(dossier), "note")
    if findings:
        yield Paragraph(others)
    for finding in findings:
        yield Paragraph(told(finding), "bullet", f"{finding.severity.label}: {finding.title}".strip())


def _what_it_does(dossier: Dossier) -> str:
    card, first, money = dossier.card, dossier.first, dossier.money
    figures = first.policy.figures
    text = (
        f"The card adds up points for {counted(len(card.sections), 'characteristic')}, and accepts an applicant who "
        f"scores more than {points(card.cutoff)}. {first.opening} it accepts "
        f"{percent(figures.approval_rate)}"
    )
    if figures.bad_rate is not None:
        text += f", of whom {percent(figures.bad_rate)} go bad, against {percent(first.bad_rate)} of all"
    text += (
        f". It {_earns(dossier, first.profit)} per applicant, where accepting everyone "
        f"{_earns(dossier, first.profit_of_all)}{' and refusing everyone earns nothing' * (first.profit_of_all < 0)}."
    )
    if rival := dossier.validation.incumbent:
        gain = rival.at_equal_approval.gain
        text += (
            f" It earns {money(abs(gain))} {'more' if gain >= 0 else 'less'} than {named(rival.column)} would if "
            "both approved as many."
        )
    last = dossier.trials[-1]
    if last is not first:
        text += (
            f" {last.opening} it accepts {percent(last.policy.figures.approval_rate)} and "
            f"{_earns(dossier, last.profit)}, where accepting everyone {_earns(dossier, last.profit_of_all)}."
        )
    if dossier.making and dossier.making.door:
        text += f" {of_all_who_applied(dossier.making.door)}"
    return text


def _earns(dossier: Dossier, profit: float) -> str:
    return f"{'earns' if profit >= 0 else 'loses'} {dossier.money(abs(profit))}"


def _results(dossier: Dossier) -> Table:
    trials, money = dossier.trials, dossier.money
    rows = [
        Row(["Loans tested", *(count(x.sample.loans()) for x in trials)]),
        Row(["Approval rate", *(percent(x.policy.figures.approval_rate) for x in trials)]),
        Row(["Bad rate of the accepted", *(percent(x.policy.figures.bad_rate) for x in trials)]),
        Row(["Bad rate of all", *(percent(x.bad_rate) for x in trials)]),
    ]
    if dossier.card.has_pd:
        rows.append(
            Row(["Mean probability of default (PD)", *(percent(x.performance.total.mean_pd) for x in trials)])
        )
    rows.append(Row(["Gini", *(ratio(x.gini.value if x.gini else None) for x in trials)]))
    if dossier.card.has_deal:
        whole = (ratio(x.whole_gini if x.gini else None) for x in trials)
        rows.append(Row(["Gini of the deciding score, which also weighs the deal", *whole]))
    rows += [
        Row(["Profit per applicant", *(money(x.profit) for x in trials)], "stressed"),
        Row(["Profit if everyone is accepted", *(money(x.profit_of_all) for x in trials)]),
    ]

    return table("The results in brief", ["", *(trial.name for trial in trials)], rows)


def _how_to_read(dossier: Dossier) -> str:
    unit = "in the units of the table's gains and losses"
    if dossier.has_flat_costs or dossier.has_no_costs:
        unit = "in units of one good loan's gain"
    text = (
        f"Profit is what the accepted good loans gain less what the accepted bad ones lose, {unit}. Gini is 0 for a "
        "ranking by chance and 1 for a perfect one."
    )
    if not dossier.first.held_out.is_test_table:
        text += (
            " The development's figures are held out: each loan was decided by a card that had not seen it."
        )
    if referred := referred_share(dossier.card, dossier.first.held_out):
        text += (
            f" {dossier.first.opening}, {percent(referred)} of the applicants are referred to an underwriter. Here "
            "they count as approved if their score is above the cut-off."
        )
    booked = [trial for trial in dossier.trials if trial.is_booked]
    if booked:
        text += (
            f" The loans of {named(booked[0].sample.table.name)} look like booked loans, among which the card's "
            "refusals, and so its gain, cannot be seen."
        )
    return text


def purpose(dossier: Dossier) -> Iterator[Block]:
    card, policy = dossier.card, dossier.card.policy
    horizon = dossier.recorded.horizon
    outputs = ["a score", "a decision to accept, reject or refer", "the main reasons for a refusal"]
    if card.has_pd:
        within = f" within {months_text(horizon)} of opening" if horizon else ""
        outputs.append(f"the probability that the loan goes bad{within} (PD)")
    if policy.grades:
        outputs.append(f"one of {len(policy.grades)} grades")
    aim = " Its aim is the least loss of money, by bad loans that are accepted and by good ones that are refused."
    yield Paragraph(
        f"The card decides applications for credit. For each applicant it gives {joined(outputs)}."
        + aim * (not dossier.is_imported)
    )
    scope = f"It is meant for applicants like those in {dossier.source}"
    if not dossier.making:
        scope = "It is meant for applicants like those that it was made from"
    if where := dossier.recorded.where:
        scope += f", as far as they meet the condition {where}"
    outside = ["one with an answer that the card has no bin for"]
    for test in policy.scope:
        values = joined(map(named, test.values), "or")
        outside.append(f"one whose {named(test.name)} is {'' if test.is_negated else 'not '}{values}")
    yield Paragraph(
        f"{scope}. An applicant outside that scope is referred to an underwriter where the card can tell: "
        f"{joined(outside)}. Nothing here supports its use for other products or markets, for accounts that are "
        "already open, or for regulatory capital."
    )
    yield Paragraph(f"To score an applicant it needs {joined(map(named, card.columns))}.")
