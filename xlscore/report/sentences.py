"""The results in plain words, for the Summary sheet and the terminal alike."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.evaluate.bounds import Bounds
from xlscore.evaluate.evaluation import Evaluation
from xlscore.evaluate.figures import savings
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.policy.incumbent import Incumbent
from xlscore.evaluate.policy.strategy import earnings
from xlscore.evaluate.policy.through_the_door import ThroughTheDoor
from xlscore.evaluate.policy.waterfall import profit, referred_share, under_rules
from xlscore.evaluate.ranking import Ranking
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options, values
from xlscore.report.layout.page import money
from xlscore.sample.sample import Sample
from xlscore.table.wording import counted
from xlscore.table.wording import listed as in_a_list

METHOD_NAMES = {
    "pocket": "the pocket algorithm",
    "perceptron": "the cost perceptron",
    "svm": "a linear SVM",
    "bayes": "the Bayes rule",
    "dipol": "DIPOL",
}
INPUTS = {
    "plain": "Plain: the learner has the bins' 0/1 columns and your costs, as in the papers.",
    "guided": "Guided: the Bayes rule is fitted first, and the learner is fed inputs and costs that come from it. "
    "With the option inputs at plain, it is the papers' learner alone.",
}
SHAPES = {
    "strict": "Strict: few characteristics, solid bins, and risk points that follow the bad rate. A blank beats the "
    "stated answers only where it is common and clearly the safest.",
    "free": "Free: the points are not held to the rules of the strict shape.",
}


def noun(model: Model) -> str:
    return "card" if isinstance(model, Scorecard) else "model"


def what_was_learned(evaluation: Evaluation) -> str:
    model, sample = evaluation.model, evaluation.reading.sample
    what = f"A model of {counted(len(model.characteristics), 'characteristic')}"
    if isinstance(model, Scorecard):
        what = (
            f"A card of {counted(len(model.sections), 'characteristic')} in {counted(model.bin_count, 'bin')}"
        )
        if model.segments:
            what += f", for {counted(len(model.segments), 'segment')}"
    classes = f"{len(sample.outcome.classes)} classes"
    if sample.outcome.has_bad:
        classes = f"{sample.loans(sample.is_good):,} good, {sample.loans(~sample.is_good):,} bad"
    source = f'{sample.loans():,} loans in "{sample.table.name}" ({classes})'
    guided = " on guided inputs" if evaluation.validation.options.inputs == "guided" else ""
    weighted = f", weighted to {sample.accounts:,.0f} accounts" if sample.is_sampled else ""
    return f"{what}, learned by {METHOD_NAMES[model.method]}{guided} from {source}{weighted}."


def headline(model: Model, held_out: HeldOut) -> str:
    """Approvals, bad loans and profit with the rules counted; or where there is no profit, the cost."""
    whole, rows = under_rules(model, held_out), held_out.sample
    earned, figures = profit(whole), whole.figures
    if earned is None or figures.bad_rate is None:
        return cost_beside_baselines(model, held_out)
    loans = f'the held-out loans of "{rows.table.name}"' if held_out.is_test_table else "held-out loans"
    referred = referred_share(model, held_out, among=whole.decided > 0)
    approves = f"{figures.approval_rate:.1%}" + (f" (with {referred:.1%} that it refers)" if referred else "")
    return (
        f"On {loans} the {noun(model)} approves {approves} at a bad rate of {figures.bad_rate:.1%}, and "
        f"{_earns(earned)} per applicant. Accepting everyone gives a bad rate of {rows.mean(~rows.is_good):.1%}, and "
        f"{_earns(rows.mean(earnings(rows)))}."
    )


def _earns(amount: float) -> str:
    return f"{'earns' if amount >= 0 else 'loses'} {money(abs(amount))}"


def of_all_who_applied(door: ThroughTheDoor) -> str:
    now, then = (door.rates[name].approval_rate for name in ("With inference", "Lending so far"))
    return (
        f"Those figures are of booked loans. Of all who applied, the refused too, {then:.1%} were approved, and the "
        f"score would approve {now:.1%}."
    )


def deal_against_risk(card: Scorecard) -> str:
    """Names the characteristics in which a riskier answer gets more points than a safer one."""
    names = []
    for section in (x.within for x in card.sections if x.deal_points):
        risk, whole = (np.array(x)[section.stated] for x in (section.risk_points, section.points))
        if ((risk[:, None] < risk) & (whole[:, None] > whole)).any():
            names.append(f'"{section.name}"')
    if not names:
        return ""
    return (
        f"In {in_a_list([*dict.fromkeys(names)])} the deal points outweigh the risk points: a riskier answer can get "
        "more points, since such a loan earns more for what it can lose."
    )


def ginis(held_out: HeldOut) -> tuple[float, ...]:
    """Of the risk score, and then of the score that decides, if that differs in two decimals."""
    if not held_out.ranking:
        return ()
    of_risk = held_out.ranking.gini_value()
    of_score = Ranking.of(held_out.score, held_out.sample.is_good, held_out.sample.weight).gini_value()
    return (of_risk, of_score) if abs(of_risk - of_score) >= 0.005 else (of_risk,)


def in_figures(model: Model, held_out: HeldOut) -> str:
    """What follows the headline: the Gini, and the cost unless the headline had it."""
    both = zip(
        ("Gini {:.3f}", " for the risk score, and {:.3f} for the score that decides"),
        ginis(held_out),
        strict=False,
    )
    gini = "".join(words.format(value) for words, value in both)
    cost = cost_beside_baselines(model, held_out)
    sentences = [f"{gini}."] if gini else []
    if cost != headline(model, held_out):
        saved = savings(held_out.figures.mean_cost, held_out.baselines) or 0
        sentences.append(
            f"The score's wrong decisions cost {money(held_out.figures.mean_cost)} per applicant, {abs(saved):.1%} "
            f"{'less' if saved >= 0 else 'more'} than the better of “accept all” and “reject all”."
        )
    return " ".join(sentences)


def cost_beside_baselines(model: Model, held_out: HeldOut) -> str:
    cost, beside = held_out.figures.mean_cost, held_out.baselines
    shown = beside if len(beside) == 2 else sorted(beside, key=lambda name: beside[name].mean_cost)[:2]
    listed = " and ".join(
        f"{money(beside[name].mean_cost)} for “{name[0].lower()}{name[1:]}”" for name in shown
    )
    sentence = f"On held-out loans the {noun(model)} costs {money(cost)} per applicant, against {listed}."
    saved = savings(cost, beside)
    return (
        f"{sentence} It saves {saved:.1%} on the better of those."
        if saved is not None and saved > 0
        else sentence
    )


def beside_development(held_out: HeldOut, development: Mapping[str, Any]) -> str:
    if not development:
        return ""
    then = development.get("gini") if held_out.ranking else None
    gini = "" if then is None else f", and its Gini was {then:.3f}"
    return f"In development it cost {money(development['mean_cost'])}{gini}."


def against_incumbent(incumbent: Incumbent) -> str:
    gap = incumbent.gini_gain
    verdict = "better" if gap.low > 0 else "worse" if gap.high < 0 else "within noise"
    challenges = {"at its cut-off": incumbent.at_cutoff} if incumbent.is_decision else {}
    challenges["at equal approval"] = incumbent.at_equal_approval
    gains = " and ".join(
        f"{'gains' if each.gain >= 0 else 'loses'} {money(abs(each.gain))} {where}"
        for where, each in challenges.items()
    )
    ginis = f"from {incumbent.gini.value:z.3f} to {incumbent.card_gini.value:z.3f}"
    return f'Against "{incumbent.column}", Gini goes {ginis} ({verdict}). Per applicant, the card {gains}.'


def scale(card: Scorecard, risk: Floats, is_promised: bool) -> str:
    """What a risk score means. A scale that was not asked for is read off among the middle half of the loans."""
    assert card.curve
    low, at, high = np.quantile(risk, [0.25, 0.5, 0.75]).round() + np.array([-1, 0, 1])
    at = card.curve.scores[0] if is_promised else at
    first, log_odds, last = card.curve.at(np.array([low, at, high])).tolist()
    odds = math.exp(min(log_odds, 30))
    sentence = (
        f"A risk score of {at:,.10g} stands for odds of {odds:,.{3 if odds < 1000 else 12}g} good to 1 bad"
    )
    if last - first < 1e-9:
        return sentence + "."
    doubling = math.log(2) * (high - low) / (last - first)
    return f"{sentence}; {'' if is_promised else 'about '}{doubling:,.3g} more points double them."


def costs_used(options: Options, sample: Sample) -> str:
    if options.cost_matrix:
        return f"Actual > decided = cost: {values.written(values.cost_matrix, options.cost_matrix)}."
    if options.gain:
        gain, loss = (
            _amount(str(formula), sample, among)
            for formula, among in ((options.gain, sample.is_good), (options.loss, ~sample.is_good))
        )
        sentence = (
            f"A good loan gains {gain}, and a bad one loses {loss}. All money is in the unit of these two"
        )
        if options.correct_cost:
            return f"{sentence}. A right decision costs {options.correct_cost}."
    else:
        sentence = (
            f'A wrong decision costs "{options.cost}"' if options.cost else "Every wrong decision costs 1"
        )
    return sentence + (
        f", less {options.correct_cost} for the right decision." if options.correct_cost else "."
    )


def _amount(formula: str, sample: Sample, among: Flags) -> str:
    """A formula or a column, with its mean where it varies."""
    if not (among.any() and np.ptp(sample.cost[among])):
        return f"“{formula}”"
    return f"{money(sample.mean(sample.cost, among))} on average (“{formula}”)"


def bound_meaning(bounds: Bounds, confidence: float) -> str:
    if bounds.is_vacuous:
        return "At 1 or more it promises nothing: go by the held-out figures."
    if bounds.is_fixed:
        return f"The future error rate is below this, with {confidence:.0%} confidence."
    return "On the error rate. It is no guarantee, since the bins were learned."
