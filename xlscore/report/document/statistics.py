"""The chapters that a validator asks for: the usual statistics, and fairness."""

from collections.abc import Iterator
from itertools import combinations

from xlscore.evaluate.fairness import FEWEST_LOANS, Fairness, Gap, ratio_text
from xlscore.evaluate.regression import Coefficient
from xlscore.evaluate.statistics import HIGH_CORRELATION, HIGH_INFLATION, SIGNIFICANCE, Statistics
from xlscore.report.document.dossier import Dossier, Trial
from xlscore.report.document.parts import (
    Block,
    Heading,
    Paragraph,
    Row,
    Table,
    count,
    joined,
    named,
    percent,
    ratio,
    table,
    typeset,
    written,
)  # fmt: skip

_WIDEST_MATRIX, _PAIRS = 15, 12
"""The characteristics whose correlations fit across a page, and the pairs that are listed for more."""


def statistics(dossier: Dossier) -> Iterator[Block]:
    found = dossier.statistics
    if found is None:
        return
    yield from _coefficients(dossier, found)
    yield from _without_each(dossier, found)
    if len(found.characteristics) > 1:
        yield from _correlations(found)


def _coefficients(dossier: Dossier, found: Statistics) -> Iterator[Block]:
    yield Heading("Coefficients")
    yield Paragraph(
        f"As a check on the card, this logistic regression was fitted to the {count(found.loans)} loans of "
        f"{named(dossier.first.sample.table.name)}. The card's points do not come from it."
    )
    yield Paragraph(
        "ln(odds of being good) = intercept + Σ coefficient × WoE of the applicant's bin", "formula"
    )
    text = (
        "A coefficient is near 1 where a characteristic's evidence is its own, and less where others repeat it. The "
        f"variance inflation factor (VIF) is 1 where it is unrelated to the others. A VIF over {HIGH_INFLATION:g}, a "
        f"p-value over {SIGNIFICANCE:g} and a negative coefficient are marked."
    )
    if found.regression.is_robust:
        text += " Standard errors are robust: they go by the customers seen, not by weights or repeat loans."
    if dossier.card.has_deal:
        text += " A characteristic that is there for its deal points need not be significant."
    yield Paragraph(text)
    rows = [
        Row([x.name, *_test(x.coefficient), written(x.vif, ".2f")], "alert" if x.cautions else "plain")
        for x in found.characteristics
    ]
    rows.append(Row(["(intercept)", *_test(found.regression.intercept), ""]))
    headers = ["Characteristic", "Coefficient", "Standard error", "p-value", "VIF"]
    yield table("Regression on the weights of evidence", headers, rows)
    if dossier.first.is_later:
        yield Paragraph(
            "The weights of evidence are those that the card stores. If its bins were chosen or counted on these same "
            "loans, the p-values are optimistic, since the test does not allow for that."
        )
    else:
        yield Paragraph(found.optimism)


def _test(coefficient: Coefficient | None) -> list[str]:
    if coefficient is None:
        return [ratio(None)] * 3
    p_value = "<0.0001" if coefficient.p_value < 1e-4 else written(coefficient.p_value, ".4f")
    return [ratio(coefficient.value), ratio(coefficient.standard_error), p_value]


def _without_each(dossier: Dossier, found: Statistics) -> Iterator[Block]:
    trial, money = dossier.first, dossier.money
    gini, folds = trial.gini.value if trial.gini else None, len(trial.held_out.cards)
    each = sorted((item.without for item in found.characteristics), key=lambda x: x.gini or 0)
    needed = [named(x.name) for x in each if x.costs_clearly_more]
    yield Heading("Without each characteristic")
    yield Paragraph(
        f"Each characteristic was left out in turn, {trial.where}. The others took over what they could predict of its "
        "points, as they would in a refit. The cut-off stayed, and policy rules are not counted. "
        + (
            f"The card clearly costs more without {joined(needed, 'or')}."
            if needed
            else "No single one is clearly missed."
        )
    )
    whole = ["(nothing)", ratio(gini), "", money(trial.held_out.figures.mean_cost), "", ""]
    rows = [Row([*whole, *([""] if folds else [])], "stressed")]
    for x in each:
        change = None if gini is None or x.gini is None else x.gini - gini
        amounts = money(x.mean_cost), money(x.extra_cost, "+"), money(x.extra_cost_error)
        used = [f"{x.folds} of {folds}"] if folds else []
        rows.append(Row([x.name, ratio(x.gini), written(change, "+.3f"), *amounts, *used]))
    headers = [
        "Left out",
        "Gini",
        "Change in Gini",
        "Cost of wrong decisions",
        "Extra cost",
        "Its standard error",
    ]
    yield table(
        "Gini and cost without each characteristic", headers + (["Folds that use it"] if folds else []), rows
    )


def _correlations(found: Statistics) -> Iterator[Block]:
    items = found.characteristics
    pairs = [(a.name, b.name, a.correlations[b.name] or 0.0) for a, b in combinations(items, 2)]
    pairs.sort(key=lambda pair: -abs(pair[2]))
    (first, second, highest), high = pairs[0], sum(abs(pair[2]) > HIGH_CORRELATION for pair in pairs)
    yield Heading("Correlations")
    yield Paragraph(
        f"The weights of evidence of {named(first)} and {named(second)} are the most alike, with a correlation of "
        f"{written(highest, '.2f')}. Of the {count(len(pairs))} pairs, {high or 'none'} {'are' if high > 1 else 'is'} "
        f"past the usual limit of {HIGH_CORRELATION}."
    )
    if len(items) > _WIDEST_MATRIX:
        listed = ([f"{a} and {b}", written(value, ".2f")] for a, b, value in pairs[:_PAIRS])
        yield table(f"The {_PAIRS} highest correlations", ["Characteristics", "Correlation"], listed)
        return
    rows = []
    for i, item in enumerate(items):
        values = (
            written(item.correlations[x.name], ".2f") if j < i else "" for j, x in enumerate(items[:-1])
        )
        rows.append([f"{i + 1}. {item.name}", *values])
    headers = ["Characteristic", *(f"{j}." for j in range(1, len(items)))]
    yield table(
        "Correlations of the weights of evidence. Columns are numbered as the rows are", headers, rows
    )


def fairness(dossier: Dossier) -> Iterator[Block]:
    by_name: dict[str, list[tuple[Trial, Fairness]]] = {}
    for trial, validation in dossier.validated:
        for each in validation.fairness:
            by_name.setdefault(each.name, []).append((trial, each))
    if not by_name:
        yield Paragraph(
            "No column of the table holds sex, age, origin or another protected attribute, so approval could not be "
            "compared by group. That does not show that the card treats groups alike."
        )
        return
    yield Paragraph(
        "A card can treat groups unequally without reading the column that tells them apart. So approval by the score "
        f"is compared by {joined(map(named, by_name))}. Under the four-fifths rule, a group should be approved at "
        "least 0.8 times as often as any other. A gap among those who turned out good is one that the bad rates do "
        "not explain. These figures show where to look, and are no legal opinion."
    )
    for name, tested in by_name.items():
        # The detail is of the first test that finds an adverse gap, since the findings cite that one.
        trial, each = next(((t, x) for t, x in tested if x.gap and x.gap.is_adverse), tested[0])
        yield Heading(f"By {each.title}")
        yield Paragraph(" ".join([_use(dossier, name), *(_verdict(*pair) for pair in tested)]))
        yield _groups(trial, each)
        if each.gap and each.carriers:
            yield from _carriers(dossier, trial, each, each.gap)


def _use(dossier: Dossier, name: str) -> str:
    if name in dossier.card.score_columns or any(name == item.name for item in dossier.card.characteristics):
        return "This column gets points."
    return "This column gets no points" + (
        ", but a policy rule reads it. These figures are of the score alone."
        if name in dossier.card.columns
        else "."
    )


def _verdict(trial: Trial, found: Fairness) -> str:
    where, gap = trial.opening, found.gap
    if gap is None:
        return f"{where}, no two groups of at least {FEWEST_LOANS} loans differ in their approval rates."
    verdict = "breaks the rule" if gap.is_adverse else "meets the rule" if gap.is_clear else "could be chance"
    return (
        f"{where}, {named(gap.low.label)} is approved {ratio_text(gap.ratio)} times as often as "
        f"{named(gap.high.label)}, which {verdict}."
    )


def _groups(trial: Trial, found: Fairness) -> Table:
    rows = []
    for x in found.groups:
        approval = percent(x.approval_rate), written(x.approval_error, ".1%"), percent(x.good_approval_rate)
        cells = [x.label, count(x.rows), *approval, percent(x.bad_rate), percent(x.bad_rate_accepted)]
        rows.append(Row(cells, "alert" if x in found.failing else "plain"))
    headers = ["Group", "Loans", "Approval rate", "Its standard error", "Approval of the good", "Bad rate"]
    return table(f"Approval by {found.name}, {trial.where}", [*headers, "Bad rate of the accepted"], rows)


def _carriers(dossier: Dossier, trial: Trial, found: Fairness, gap: Gap) -> Iterator[Block]:
    top, total = found.carriers[0], sum(carrier.points for carrier in found.carriers)
    text = (
        f"On average {named(gap.high.label)} scores {written(total, '.1f')} points more than {named(gap.low.label)}. "
        f"{named(top.name)} carries the most, with {written(top.points, '.1f')}. "
    )
    if found.alternative:
        text += f"There is a less discriminatory alternative. {typeset(found.remedy)}"
    elif gap.is_clear:
        text += (
            "Dropping any one characteristic would clearly cost more, or would not clearly narrow the gap."
        )
    yield Paragraph(text.rstrip())
    rows = [
        Row(
            ["(the card as it is)", written(total, "+.1f"), percent(gap.size), ratio(gap.ratio), "", ""],
            "stressed",
        )
    ]
    for x in found.carriers:
        gaps = written(x.points, "+.1f"), percent(x.gap_without), ratio(x.ratio_without)
        costs = dossier.money(x.extra_cost, "+"), dossier.money(x.extra_cost_error)
        rows.append(Row([x.name, *gaps, *costs], "alert" if x.is_alternative else "plain"))
    headers = ["Characteristic", "Gap in points", "Gap in approval without it", "Ratio without it"]
    yield table(
        f"What carries the gap by {found.name}" + (". Alternatives are marked" if found.alternative else ""),
        [*headers, "Extra cost per applicant", "Its standard error"],
        rows,
    )
