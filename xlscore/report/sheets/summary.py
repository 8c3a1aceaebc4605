"""The Summary sheet. Its first page is the committee's: what the card earns, and what is wrong with it.

The second accounts for the rows, the columns and the method.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from xlscore.errors import Note, NoteCode, worst_first
from xlscore.evaluate.evaluation import Evaluation, Validation
from xlscore.evaluate.figures import Figures
from xlscore.evaluate.policy.incumbent import Lending
from xlscore.evaluate.policy.waterfall import profit, referred_share, under_rules
from xlscore.evaluate.ranking import bands_of
from xlscore.evaluate.renewal.refit import Refitted
from xlscore.model.scorecard import Scorecard
from xlscore.report import sentences
from xlscore.report.card.scorecard_sheet import EDIT_COUNT, REFER_BAND
from xlscore.report.document.dossier import dossier_of_fit
from xlscore.report.document.findings import DATA, Finding, Severity, findings_of
from xlscore.report.layout.page import (
    COUNT,
    CUTOFF,
    HEADLINE,
    PERCENT,
    QUIET,
    RATIO,
    WARNING,
    Page,
    money,
    money_format,
    plotted,
)
from xlscore.report.layout.sheet import Area, Formula, Sheet
from xlscore.report.sheets.refit import refit_parts
from xlscore.sample.reading import Reading
from xlscore.sample.timing.horizon import pd_meaning
from xlscore.sample.weighing.costs import ASSUMPTION
from xlscore.training.defaults import is_scaled

_EDITED = "The card has been edited by hand. These figures are for the card as it was fitted: run Validate."
_FINDING = replace(WARNING, bold=True, fill="FBEDE4", indent=1)
_NAMES_IN_A_ROW = 25
_LEADING_FINDINGS, _LEADING_CHARACTERISTICS = 3, 4


def summary_sheet(name: str, evaluation: Evaluation, refitted: Refitted | None = None) -> Sheet:
    model, validation = evaluation.model, evaluation.validation
    about = f"{sentences.what_was_learned(evaluation)} Any test made since is on the Contents sheet."
    title = f"Credit scoring summary: {sentences.noun(model)} {model.id}"
    page = Page.titled(name, [39, 14, 14, 14, 15, 19], title, about)
    page.gap()
    if evaluation.reading.assumes_costs:
        page.say(str(ASSUMPTION), WARNING)
    page.say(sentences.headline(model, validation.held_out), HEADLINE)
    if evaluation.rejects:
        page.say(sentences.of_all_who_applied(evaluation.rejects), replace(HEADLINE, bold=False, size=10))
    findings, notes = _graded(evaluation)
    _findings(page, validation, findings[:_LEADING_FINDINGS])
    _beside_others(page, evaluation)
    _decision(page, validation)
    _ranking(page, validation)
    if refitted:
        refit_parts(page, refitted)
    if validation.held_out.ranking:
        _bad_rate_by_score(page, validation)
    _other_findings(page, findings)
    _method(page, evaluation)
    _rows(page, evaluation.reading)
    _left_out(page, evaluation.left_out, f"Columns that the {sentences.noun(model)} does not use")
    page.notes(notes)
    return page.sheet()


def _untold(evaluation: Evaluation) -> list[Note]:
    """The notes that no other part of the sheet gives."""
    told = {ASSUMPTION, *evaluation.reading.ledger.set_aside_notes}
    return [
        note
        for note in worst_first(evaluation.notes)
        if note.level == "warning" or not (note in told or note.code == NoteCode.LEFT_OUT)
    ]


def _graded(evaluation: Evaluation) -> tuple[list[Finding], list[Note]]:
    """The findings as the model document grades them, and the notes that are left. A warning is a finding."""
    card, notes = evaluation.model, _untold(evaluation)
    warnings = [note for note in notes if note.level == "warning"]
    others = [note for note in notes if note.level != "warning"]
    if not (isinstance(card, Scorecard) and evaluation.reading.sample.outcome.has_bad):
        return [Finding(Severity.MEDIUM, "", str(note)) for note in warnings], others
    remarks = [note for note in warnings if note not in evaluation.validation.notes]
    findings = findings_of(dossier_of_fit(card, evaluation, remarks))
    if evaluation.reading.assumes_costs:  # The sheet opens with that.
        findings = [finding for finding in findings if finding.chapter != DATA]
    return findings, others


def _findings(page: Page, validation: Validation, leading: Sequence[Finding]) -> None:
    page.gap(4)
    if leading:
        worst = leading[0]
        text = f"{worst.title} {worst.text}".strip()
        page.say(f"Worst finding of the fit ({worst.severity.label.lower()}): {text}", _FINDING)
    else:
        page.say("No test of these loans has found a fault.", QUIET)
    for finding in leading[1:]:
        page.say(f"•  {finding.severity.label}: {finding.title or finding.text}", WARNING)
    if isinstance(validation.model, Scorecard):
        page.say(Formula(f'=IF({EDIT_COUNT}>0,"{_EDITED}","")', ""), WARNING)


def _other_findings(page: Page, findings: Sequence[Finding]) -> None:
    """Those that the first page does not give in full."""
    others = [x for k, x in enumerate(findings[1:], 1) if x.title or k >= _LEADING_FINDINGS]
    if others:
        page.heading("The other findings")
    for finding in others:
        page.say(f"•  {finding.severity.label}: " + f"{finding.title} {finding.text}".strip(), WARNING)


def _beside_others(page: Page, evaluation: Evaluation) -> None:
    validation, noun = evaluation.validation, sentences.noun(evaluation.model)
    held_out, rows = validation.under_rules, validation.held_out.sample
    about = (
        f"{sentences.costs_used(validation.options, evaluation.reading.sample)} Held out by {held_out.how}."
    )
    if profit(held_out) is None:
        page.heading("Cost per applicant", about)
        figures_table(page, {f"{noun.capitalize()}, held out": held_out.figures, **held_out.baselines})
        return
    page.heading("Beside other policies", about)
    is_ruled = held_out is not validation.held_out
    own = Lending.of(rows, (held_out.decided > 0).astype(float))
    policies = {f"The {noun}, with its rules" if is_ruled else f"The {noun}": own}
    gains: list[float | None] = [None]
    if rival := validation.incumbent:
        label = (
            f'As "{rival.column}" decides'
            if rival.is_decision
            else f'"{rival.column}", if it approved as many'
        )
        policies[label] = rival.lending
        gains.append(rival.at_cutoff.gain)
    policies["Accept all, as these loans were"] = everyone = Lending.of(rows, np.ones(len(rows)))
    gains.append(own.profit - everyone.profit)
    if everyone.profit < 0:
        policies["Refuse all"] = Lending.of(rows, np.zeros(len(rows)))
        gains.append(own.profit)
    lendings = policies.values()
    amount = money_format(max(abs(lending.profit) for lending in lendings))
    page.listing(
        ("Policy", None, policies),
        ("Approval rate", PERCENT, [lending.share for lending in lendings]),
        ("Bad rate of the accepted", PERCENT, [lending.bad_rate for lending in lendings]),
        ("Profit per applicant", amount, [lending.profit for lending in lendings]),
        (f"The {noun} adds", f"+{amount};-{amount};0", gains),
        (
            f"Profit on all {rows.accounts:,.0f} accounts",
            COUNT,
            [lending.profit * rows.accounts for lending in lendings],
        ),
        stressed=[0],
    )


def figures_table(page: Page, rules: Mapping[str, Figures], stressed: Sequence[int] = (0,)) -> Area:
    amount = money_format(max(abs(figures.mean_cost) for figures in rules.values()))
    return page.listing(
        ("Rule", None, rules),
        ("Cost per applicant", amount, [f.mean_cost for f in rules.values()]),
        ("Standard error", amount, [f.standard_error for f in rules.values()]),
        ("Error rate", PERCENT, [f.error_rate for f in rules.values()]),
        ("Approval rate", PERCENT, [f.approval_rate for f in rules.values()]),
        ("Bad rate of the accepted", PERCENT, [f.bad_rate for f in rules.values()]),
        stressed=stressed,
    )


def _decision(page: Page, validation: Validation) -> None:
    card = validation.model
    page.heading("The decision")
    if not isinstance(card, Scorecard):
        page.fact("Rule", "DIPOL has regions, and neither points nor a cut-off: see the Regions sheet.")
        return
    meaning = "An applicant is accepted when the sum of points is greater."
    page.fact("Cut-off", Formula("=xlscore_cutoff", card.cutoff), CUTOFF, meaning)
    if card.refer_band:
        meaning = "Scores nearer the cut-off are referred."
        page.fact("Referral band", Formula("=" + REFER_BAND, card.refer_band), COUNT, meaning)
    if rules := card.policy.rules:
        first = "; ".join(f"{rule.verb} if {rule.condition}" for rule in rules[:3])
        page.fact(
            "Policy rules", len(rules), COUNT, first[0].upper() + first[1:] + ("; …" if rules[3:] else ".")
        )
    if referred := referred_share(card, validation.held_out):
        page.fact("Referred", referred, PERCENT, "Counted as approved if their score is above the cut-off.")
    ranges = {x.name: np.ptp(x.within.points) for x in card.sections}
    widest = sorted(ranges, key=lambda name: -ranges[name])[:_LEADING_CHARACTERISTICS]
    page.fact("Most points at stake", ", ".join(f"{name} ({ranges[name]:,.4g})" for name in widest) + ".")
    if against := sentences.deal_against_risk(card):
        page.fact("Deal against risk", against)


def _ranking(page: Page, validation: Validation) -> None:
    held_out, record = validation.held_out, validation.model.record
    if not held_out.ranking:
        return
    page.heading("Ranking")
    of_risk, *of_score = sentences.ginis(held_out)
    meaning = "How well the risk score ranks: 0 is chance, 1 is perfect."
    page.fact("Gini, held out", of_risk, RATIO, meaning)
    if of_score:
        meaning = "The score that decides weighs the deal too, and not only risk."
        page.fact("Gini of the deciding score", of_score[0], RATIO, meaning)
    late = validation.out_of_time
    if late and late.ranking:
        baseline = min(late.baselines, key=lambda name: late.baselines[name].mean_cost)
        gain = late.baselines[baseline].mean_cost - under_rules(validation.model, late).figures.mean_cost
        meaning = (
            f"On the latest {late.figures.rows:,} loans it earns {money(abs(gain))} "
            f"{'more' if gain >= 0 else 'less'} per applicant than “{baseline.lower()}”."
        )
        page.fact("Gini, out of time", late.ranking.gini_value(), RATIO, meaning)
    if rival := validation.incumbent:
        page.fact(
            "Gini of the incumbent", rival.gini.value, RATIO, f'Of "{rival.column}", on the same loans.'
        )
    if held_out.pd is not None:
        rows = held_out.sample
        meaning = f"The bad rate is {rows.mean(~rows.is_good):.1%}."
        if "rejects" in record.figures:
            meaning += " Reject inference raises the PD."
        page.fact("Mean probability of default (PD)", rows.mean(held_out.pd), PERCENT, meaning)
        page.fact(
            "Horizon",
            pd_meaning(record.settings)
            or "None was set: a PD covers the whole time that these loans were observed.",
        )


def _bad_rate_by_score(page: Page, validation: Validation) -> None:
    rows, score = validation.held_out.sample, validation.held_out.score
    bands, spec = bands_of(rows, score), ",.0f" if np.ptp(score) > 10 else ".2f"
    page.starts.append(page.row)
    over = page.room(11)
    area = page.aside(
        over.top,
        "For the chart: tenths of the loans",
        ("Score up to", "General", [format(score[band].max(), spec) for band in bands]),
        ("Bad rate", PERCENT, [rows.mean(~rows.is_good, band) for band in bands]),
    )
    which = (
        "score"
        if np.array_equal(score, validation.held_out.risk)
        else "the deciding score (risk and deal points)"
    )
    titles = f"Bad rate by {which}, held out", "Tenths of the loans, by their highest score", "Bad rate"
    page.chart("column", titles, over, plotted("Bad rate", area, 1, 2), y_format="0%")


def _method(page: Page, evaluation: Evaluation) -> None:
    validation, options = evaluation.validation, evaluation.validation.options
    page.heading("The method")
    if options.shape and isinstance(evaluation.model, Scorecard):
        page.fact("Shape", sentences.SHAPES[options.shape])
    if options.inputs:
        page.fact("Inputs", sentences.INPUTS[options.inputs])
    card = evaluation.model
    if isinstance(card, Scorecard) and card.has_pd:
        is_promised = is_scaled(validation.held_out.sample, options)
        page.fact("Scale", sentences.scale(card, validation.held_out.risk, is_promised))
    held_out, training = validation.held_out.figures, evaluation.training
    meaning = f"Of the score's errors, per applicant. In training: {money(training.mean_cost)}."
    page.fact("Cost, held out", held_out.mean_cost, money_format(held_out.mean_cost), meaning)
    page.fact(
        "Error rate, held out", held_out.error_rate, PERCENT, f"In training: {training.error_rate:.1%}."
    )
    if validation.test_bound is not None:
        meaning = f"The error rate is below this, with {options.confidence:.0%} confidence."
        page.fact("Bound from the test table", validation.test_bound, RATIO, meaning)
    if bounds := evaluation.bounds:
        page.fact("VC bound", bounds.bound, RATIO, sentences.bound_meaning(bounds, options.confidence))
        meaning = "No guarantee: it assumes fixed points and no training error."
        page.fact("VC bound as published", bounds.published_bound, RATIO, meaning, is_stressed=False)


def _rows(page: Page, reading: Reading) -> None:
    page.heading("Rows")
    sample, (first, *set_aside, last) = reading.sample, reading.ledger
    page.fact(*first, COUNT)
    for why, count in set_aside:
        page.fact("Set aside", count, COUNT, why, is_stressed=False)
    page.fact(*last, COUNT)
    if sample.loans() != last[1]:
        page.fact("Loans that they count", sample.loans(), COUNT)
    outcome = sample.outcome
    for label, name in enumerate(outcome.classes):
        among = sample.labels == label
        meaning = f"{sample.mean(among):.1%} of those."
        if sample.is_sampled:
            meaning = f"They stand for {sample.total(among):,.0f} accounts, which is {sample.mean(among):.1%} of all."
        if outcome.is_binary:
            name, values = (("Bad", outcome.bad), ("Good", outcome.good))[label]
            causes = [outcome.name] if (outcome.condition or outcome.over_time) and not label else []
            if values:
                causes.append(f'"{outcome.column}" is ' + ", ".join(f'"{value}"' for value in values))
            if causes:
                meaning += f" {', or '.join(causes)}."
        page.fact(name, sample.loans(among), COUNT, meaning, is_stressed=False)


def _left_out(page: Page, left_out: Mapping[str, str], heading: str) -> None:
    """Columns of one cause share a row, so that a wide table's list stays short."""
    by_cause: dict[str, list[str]] = {}
    for name, why in left_out.items():
        by_cause.setdefault(why, []).append(name)
    if by_cause:
        page.heading(heading)
    for why, names in by_cause.items():
        cause = f"{why[:1].upper()}{why[1:].rstrip('.')}"
        if len(names) <= 3:
            for name in names:
                page.fact(name, f"{cause}.")
            continue
        for start in range(0, len(names), _NAMES_IN_A_ROW):
            some = names[start : start + _NAMES_IN_A_ROW]
            page.fact(f"{len(some)} columns" if some[1:] else some[0], f"{cause}: {', '.join(some)}.")
