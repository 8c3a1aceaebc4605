"""The chapter on the evidence: money, ranking and calibration, on each set of loans that the card was tested on."""

from collections.abc import Iterator

import numpy as np

from xlscore.evaluate.monitoring.verdict import SURE
from xlscore.evaluate.ranking import bands_of
from xlscore.evaluate.segments import CLEAR
from xlscore.report.document import policy
from xlscore.report.document.dossier import Dossier, Trial
from xlscore.report.document.findings import monitoring_says
from xlscore.report.document.parts import (
    Axis,
    Block,
    Figure,
    Heading,
    Line,
    Paragraph,
    Plot,
    Row,
    Table,
    count,
    joined,
    named,
    percent,
    points,
    ratio,
    share_axis,
    table,
    written,
)  # fmt: skip
from xlscore.report.layout.page import ACCENT, ALERT, MID_GREY, round_range

_COLOURS = ACCENT, "E08A1E", "3F8F6B"
"""Of the trials, in their order."""
_CURVE_POINTS, _SCORE_STEPS = 60, 14


def evidence(dossier: Dossier) -> Iterator[Block]:
    yield Heading("The tests")
    yield from (Paragraph(_how(dossier, trial), "bullet", f"{trial.name}.") for trial in dossier.trials)
    yield Paragraph(
        f"Intervals have {dossier.first.confidence:.0%} confidence, and a difference is called clear if it is over two "
        "standard errors. A referred applicant counts by their side of the cut-off."
        + (" Approvals and money allow for the rules that reject." if dossier.card.policy.rules else "")
    )
    yield from _money(dossier)
    ranked = [trial for trial in dossier.trials if trial.gini]
    if ranked:
        yield from _ranking(dossier, ranked)
    if dossier.card.has_pd:
        yield from _calibration(dossier)
    yield from policy.cutoff(dossier)
    yield from policy.grades(dossier)
    yield from policy.rules(dossier)
    yield from policy.incumbent(dossier)
    yield from policy.segments(dossier)
    yield from policy.refused(dossier)
    yield from _stability(dossier)


def _how(dossier: Dossier, trial: Trial) -> str:
    if trial.validation is None:
        return f"A card was made in the same way, by {trial.held_out.how}."
    if not trial.held_out.is_test_table:
        return (
            f"The loans were tested by {trial.held_out.how}: each part was decided by a card that was learned from the "
            "other parts alone, so these figures are held out."
        )
    text = f"The card decided the loans of {named(trial.sample.table.name)} as it stands."
    if trial.is_flattered:
        return f"{text} It was learned from some of them or recalibrated on them, so this is not held out."
    return text + (" This is held out only if its maker did not use them." if dossier.is_imported else "")


def _money(dossier: Dossier) -> Iterator[Block]:
    trials, money = dossier.trials, dossier.money

    def verdict(trial: Trial) -> str:
        gain = trial.gain
        how = "which is clear" if abs(gain.value) > CLEAR * gain.standard_error else "which could be chance"
        verb = "gains" if gain.value >= 0 else "loses"
        return f"{trial.opening} the card {verb} {money(abs(gain.value))} against {trial.baseline}, {how}."

    yield Heading("What the card earns")
    yield Paragraph(
        "A card must beat the better of two simple rules: to accept everyone, or to refuse everyone and earn nothing. "
        f"All amounts are per applicant. {' '.join(map(verdict, trials))}"
    )
    rows = [
        Row(["Profit with the card", *(money(x.profit) for x in trials)]),
        Row(["Profit if everyone is accepted", *(money(x.profit_of_all) for x in trials)]),
        Row(["Gain on the better simple rule", *(money(x.gain.value, "+") for x in trials)], "stressed"),
        Row(["Its interval", *(f"{money(x.gain.low)} to {money(x.gain.high)}" for x in trials)]),
        Row(["Cost of the card's wrong decisions", *(money(x.policy.figures.mean_cost) for x in trials)]),
        Row(["Share saved of the simple rule's cost", *(percent(x.saving) for x in trials)]),
        Row(["Share of decisions that are wrong", *(percent(x.policy.figures.error_rate) for x in trials)]),
    ]
    yield table("Profit and cost per applicant", ["", *(trial.name for trial in trials)], rows)


def _ranking(dossier: Dossier, trials: list[Trial]) -> Iterator[Block]:
    score = "risk score" if dossier.card.has_deal else "score"
    text = (
        f"The Gini says how well the {score} ranks good loans above bad ones, and KS is the widest gap between the "
        "scores of the two."
    )
    if dossier.card.has_deal:
        text += " The deciding score also weighs what a loan earns, and so may rank less well."
    headers, rows, curves = ["Test", "Gini", "Its interval", "KS"], [], []
    for trial, colour in zip(trials, _COLOURS, strict=False):
        ranking, gini = trial.held_out.ranking, trial.gini
        assert ranking and gini
        row = [trial.name, ratio(gini.value), f"{ratio(gini.low)} to {ratio(gini.high)}"]
        row.append(ratio(ranking.ks(trial.confidence).value))
        rows.append([*row, ratio(trial.whole_gini)] if dossier.card.has_deal else row)
        good, bad = ranking.roc()
        kept = np.unique(
            np.searchsorted(good + bad, np.linspace(0, 2, _CURVE_POINTS)).clip(max=len(good) - 1)
        )
        curves.append(Line(trial.name, good[kept].tolist(), bad[kept].tolist(), colour))
    yield Heading("Ranking")
    yield Paragraph(text)
    yield table("Ranking", headers + (["Gini of the deciding score"] if dossier.card.has_deal else []), rows)
    axes = share_axis("Good loans refused"), share_axis("Bad loans refused")
    roc = Plot("ROC curve", *axes, [*curves, Line("Chance", (0, 1), (0, 1), MID_GREY, "dashed")])
    caption = (
        f"The further the curves lie apart, the better the card ranks. The scores are those {trials[0].where}"
    )
    yield Figure(caption, [roc, _distributions(trials[0], score.capitalize())])
    yield _tenths(trials[0], score.capitalize())


def _distributions(trial: Trial, score: str) -> Plot:
    risk = trial.held_out.risk
    low, high, step = round_range(risk, _SCORE_STEPS)
    starts = np.arange(low, high + step, step)
    good, bad = trial.sample.counts(np.searchsorted(starts, risk, side="right").clip(min=1) - 1)
    middles = (starts[: len(good)] + step / 2).tolist()
    lines = (
        Line("Good", middles, (good / good.sum()).tolist()),
        Line("Bad", middles, (bad / bad.sum()).tolist(), ALERT),
    )
    first, last, tick = round_range(np.array(middles), 5)
    return Plot(
        "Scores of good and bad loans", Axis(score, "0", (first, last), tick), Axis("Share of each"), lines
    )


def _tenths(trial: Trial, score: str) -> Table:
    sample, pd = trial.sample, trial.held_out.pd
    risk = trial.held_out.risk.round(0 if np.ptp(trial.held_out.risk) > 10 else 2)
    rows, so_far = [], np.zeros(len(sample), dtype=bool)
    for band in bands_of(sample, risk):
        so_far |= band
        span = " to ".join(dict.fromkeys(map(points, (risk[band].min(), risk[band].max()))))
        rates = [
            percent(sample.mean(~sample.is_good, band)),
            *([] if pd is None else [percent(sample.mean(pd, band))]),
        ]
        caught = (percent(sample.mean(so_far, side)) for side in (~sample.is_good, sample.is_good))
        rows.append([span, count(sample.total(band)), *rates, *caught])
    headers = [
        score,
        "Accounts" if sample.is_sampled else "Loans",
        "Bad rate",
        *(["Mean PD"] if pd is not None else []),
    ]
    return table(
        f"Tenths of the loans by score, {trial.where}",
        [*headers, "Of all bad, so far", "Of all good, so far"],
        rows,
    )


def _calibration(dossier: Dossier) -> Iterator[Block]:
    sentences, lines = [], []
    for trial, colour in zip(dossier.trials, _COLOURS, strict=False):
        total, pd, sample = trial.performance.total, trial.held_out.pd, trial.sample
        assert pd is not None
        verdict = f"so it is too {'low' if total.sigmas > 0 else 'high'}, by more than chance"
        if abs(total.sigmas) <= SURE:
            verdict = f"a gap that could be chance in a test of {count(sample.loans())} loans"
        sentences.append(
            f"{trial.opening} the mean PD is {percent(total.mean_pd)} for a bad rate of "
            f"{percent(total.bad_rate)}, {verdict}."
        )
        bands = bands_of(sample, pd)
        rates = ([sample.mean(values, band) for band in bands] for values in (pd, ~sample.is_good))
        lines.append(Line(trial.name, next(rates), next(rates), colour, "none"))
    if dossier.kept("rejects"):
        sentences.append("Reject inference raises the PD, while these bad rates are of known outcomes only.")
    shown = np.array([0, *(rate for line in lines for rate in (*line.x, *line.y))])
    _, top, step = (percentage / 100 for percentage in round_range(100 * shown, 8))
    lines.append(Line("Perfect", (0, top), (0, top), MID_GREY, "dashed"))
    yield Heading("Calibration")
    yield Paragraph(" ".join(sentences))
    plot = Plot(
        "Bad rate against PD",
        Axis("Mean PD", "0%", (0, top), step),
        Axis("Bad rate", "0%", (0, top), step),
        lines,
    )
    yield Figure("Each dot is a tenth of the loans. Above the line, the PD is too low", [plot])


def _stability(dossier: Dossier) -> Iterator[Block]:
    refits, drifted = dossier.validation.bootstrap, [trial for trial in dossier.trials if trial.drifts]
    if refits or drifted:
        yield Heading("Stability")
    if refits:
        yield Paragraph(
            f"When the points are learned again on resampled customers, {percent(refits.flip_share)} of the decisions "
            f"change, on average over {count(refits.refits)} refits."
        )
    for trial in drifted:
        moved = [named(drift.name) for drift in trial.drifts if drift.verdict != "stable"]
        yield Paragraph(
            "The population stability index (PSI) is how far the answers have moved between the bins. From 0.1 it "
            f"is worth watching, and from 0.25 it is a shift. {trial.opening}, over their whole period, "
            + (
                f"{joined(moved)} moved by more than chance."
                if moved
                else "no characteristic has clearly moved that far."
            )
        )
        if flagged := dossier.drift_flagged(trial):
            yield Paragraph(f"A single period can be worse than the whole. {monitoring_says(flagged)}")
        rows = (
            Row(
                [x.name, ratio(x.psi), written(x.points_moved, "+.1f"), x.verdict.capitalize()],
                "plain" if x.verdict == "stable" else "alert",
            )
            for x in trial.drifts
        )
        headers = ["Characteristic", "PSI", "Change in mean points", "Verdict"]
        yield table(
            f"The applicants of {named(trial.sample.table.name)} over their whole period, against the card's own",
            headers,
            rows,
        )
