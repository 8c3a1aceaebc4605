"""What is wrong with a card, or in doubt, from the worst down."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from xlscore.evaluate.calibration import TOO_LOW
from xlscore.evaluate.evaluation import Validation
from xlscore.evaluate.fairness import Fairness, ratio_text
from xlscore.evaluate.monitoring.verdict import FEWER_DEFAULTS, MORE_DEFAULTS, RED, SURE, Cause, gini_cause
from xlscore.evaluate.policy.grades import RuleFigures
from xlscore.evaluate.segments import CLEAR
from xlscore.evaluate.statistics import HIGH_INFLATION, SIGNIFICANCE
from xlscore.evaluate.warnings import WEAK_GINI
from xlscore.report.document.dossier import Dossier, Trial
from xlscore.report.document.parts import joined, named, percent, ratio, typeset, written
from xlscore.table.wording import counted

DATA, VINTAGES, EVIDENCE = "Data and the definition of bad", "Vintages", "Evidence"
STATISTICS, FAIRNESS, OVERRIDES = "Statistics of the characteristics", "Fairness", "Overrides and pins"
METHOD, LINEAGE, RECORD = "Method", "The version that it replaces", "Record"
_NOTABLE_SHARE = 0.1
"""Of the card's gain: a rule that costs less is no finding."""


class Severity(IntEnum):
    HIGH = 0
    MEDIUM = 1
    LOW = 2

    @property
    def label(self) -> str:
        return self.name.capitalize()


@dataclass(frozen=True)
class Finding:
    severity: Severity
    title: str
    text: str
    """The figures, and what to do about them."""
    chapter: str = EVIDENCE
    """The title of the one that has the detail."""


def findings_of(dossier: Dossier) -> list[Finding]:
    """Of equal severity, money comes first, and the test that is furthest from the development."""
    trials = dossier.trials[::-1]
    found = [
        *(finding for trial in trials for finding in _on_money(dossier, trial)),
        *_on_barred(dossier),
        *_once(finding for trial in trials for finding in _on_ranking(trial)),
        *_once(finding for trial in trials for finding in _on_pd(dossier, trial)),
        *_once(
            x for trial, validation in dossier.validated[::-1] for x in _on_policy(dossier, trial, validation)
        ),
        *_on_replacement(dossier),
        *_on_fairness(dossier),
        *(finding for trial in trials for finding in _on_drift(dossier, trial)),
        *(Finding(Severity.MEDIUM, "", str(note), "") for note in dossier.remarks if note.level == "warning"),
        *_on_the_tests(dossier),
        *_on_the_making(dossier),
        *_on_statistics(dossier),
    ]
    return sorted(found, key=lambda finding: finding.severity)


def _once(findings: Iterator[Finding]) -> list[Finding]:
    """The worst of those that have the same title."""
    by_title: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda finding: finding.severity):
        by_title.setdefault(finding.title, finding)
    return [*by_title.values()]


def _on_money(dossier: Dossier, trial: Trial) -> Iterator[Finding]:
    """Among booked loans a sound card cannot beat accepting all, so there only an outright loss counts."""
    gain, money = trial.gain, dossier.money
    is_clear = abs(gain.value) > CLEAR * gain.standard_error
    if trial.is_booked and trial.profit >= 0:
        return
    figures = (
        f"It earns {money(trial.profit)} per applicant, where {trial.baseline} earns "
        f"{money(trial.profit - gain.value)}."
    )
    if gain.value < 0:
        more = f" Its wrong decisions cost {percent(-trial.saving)} more." if trial.saving else ""
        doubt = "" if is_clear else " The difference could be chance, but the test shows no gain."
        title = f"The card does worse than {trial.baseline} {trial.where}."
        yield Finding(Severity.HIGH, title, f"{figures}{more}{doubt} Find the cause before the card is used.")
    elif not is_clear:
        title = f"The card is not clearly better than {trial.baseline} {trial.where}."
        text = (
            f"{figures} The gain of {money(gain.value)} has a standard error of {money(gain.standard_error)}."
        )
        yield Finding(Severity.MEDIUM if trial.is_later else Severity.HIGH, title, text)


def _on_barred(dossier: Dossier) -> Iterator[Finding]:
    for name, why in dossier.overruled.items():
        text = f"It would have been left out, as it is {why}. Its use needs a justification."
        yield Finding(Severity.HIGH, f"{named(name)} gets points.", text, OVERRIDES)


def _on_ranking(trial: Trial) -> Iterator[Finding]:
    gini = trial.gini
    if gini is None:
        return
    if trial.is_later and trial.card.has_pd and (cause := gini_cause(trial.performance)):
        text = (
            f"Its Gini {trial.where} is {ratio(gini.value)}, where its PDs promise "
            f"{ratio(trial.performance.expected_gini)}. That calls for a new fit, and not for a recalibration."
        )
        severity = Severity.HIGH if cause.level == RED else Severity.MEDIUM
        yield Finding(severity, "The card ranks less well than it should.", text)
    elif not trial.is_booked and (gini.value < WEAK_GINI or gini.low <= 0):
        text = (
            f"Its Gini {trial.where} is {ratio(gini.value)} (from {ratio(gini.low)} to {ratio(gini.high)}), where 0 "
            "is chance. More loans or better characteristics are needed."
        )
        yield Finding(Severity.HIGH, "The card hardly ranks good above bad.", text)


def _on_pd(dossier: Dossier, trial: Trial) -> Iterator[Finding]:
    total = trial.performance.total
    if total.ratio is None or abs(total.sigmas) <= SURE:
        return
    figures = (
        f"{trial.opening}, {percent(total.bad_rate)} went bad, where the mean PD is {percent(total.mean_pd)}."
    )
    if total.ratio >= min(MORE_DEFAULTS.values()):
        severity = Severity.HIGH if total.ratio >= MORE_DEFAULTS[RED] else Severity.MEDIUM
        text = f"{figures} Recalibrate before the PDs are used for pricing or provisions."
        yield Finding(severity, "The PDs are too low.", text)
    elif total.ratio < 1 / min(MORE_DEFAULTS.values()):
        why = "The card is too cautious, or the loans are still young."
        if dossier.kept("rejects"):
            why = "Reject inference raises the PDs on purpose, which explains at least a part of it."
        is_large = total.ratio <= FEWER_DEFAULTS and not dossier.kept("rejects")
        severity = Severity.MEDIUM if is_large else Severity.LOW
        yield Finding(severity, "The PDs are too high.", f"{figures} {why}")


def _on_policy(dossier: Dossier, trial: Trial, validation: Validation) -> Iterator[Finding]:
    where = trial.opening
    failed = [grade for grade in validation.grades if grade.verdict == TOO_LOW]
    if failed:
        each = (f"{x.name} has {percent(x.bad_rate)} bad for a PD of {percent(x.mean_pd)}" for x in failed)
        text = f"{where}, grade {joined(each)}. Recalibrate, or price by the observed rates."
        yield Finding(Severity.MEDIUM, "A grade has more bad loans than its PD allows.", text)
    rival = validation.incumbent
    if rival and (rival.gini_gain.high < 0 or rival.at_equal_approval.gain < 0):
        gain = rival.at_equal_approval
        is_clear = rival.gini_gain.high < 0 or gain.gain < -CLEAR * gain.standard_error
        text = (
            f"{where}, its Gini is {ratio(rival.card_gini.value)} against {ratio(rival.gini.value)}, and at the same "
            f"approval rate the profit per applicant changes by {dossier.money(gain.gain, '+')}."
        )
        title = f"The card does not beat {named(rival.column)}, which decides today."
        yield Finding(Severity.HIGH if is_clear else Severity.MEDIUM, title, text)
    by = validation.segments
    if by and by.split and not by.split.pays:
        text = "One card for all segments does as well on held-out loans, and is simpler to keep."
        yield Finding(Severity.LOW, f"The split by {named(by.column)} does not pay.", text)
    for rule in validation.rules:
        if rule.cost > _NOTABLE_SHARE * abs(trial.gain.value):
            yield _on_rule(dossier, trial, rule)


def _on_rule(dossier: Dossier, trial: Trial, rule: RuleFigures) -> Finding:
    text = (
        f"{trial.opening}, the loans that it stops are worth {dossier.money(rule.cost)} of profit per applicant. The "
        f"card's whole lead over {trial.baseline} is {dossier.money(trial.gain.value)}."
    )
    if rule.action == "reject":
        return Finding(Severity.LOW, f"The rule {named(rule.reason)} costs money.", text)
    text += " The profit shown is reached only if underwriters accept those loans."
    severity = Severity.MEDIUM if rule.cost > trial.gain.value else Severity.LOW
    return Finding(severity, f"The rule {named(rule.reason)} refers profitable loans.", text)


def _on_replacement(dossier: Dossier) -> Iterator[Finding]:
    """What only lies with referred applicants is no loss yet."""
    found = dossier.replacement
    outcomes = found.impact.outcomes if found and found.impact and not found.not_held_out else None
    if not (found and outcomes):
        return
    gain, gini, worse = outcomes.gain, outcomes.gini_gain, []
    if gain and gain.high < min(outcomes.referred_gain, 0):
        worse.append(f"earns {dossier.money(-gain.value)} less per applicant")
    if gini and gini.high < 0:
        worse.append(f"has a Gini that is {ratio(-gini.value)} lower")
    if worse:
        title = f"The card does worse than card {found.old.id}, which it replaces."
        yield Finding(Severity.HIGH, title, f"On {named(found.table_name)} it {joined(worse)}.", LINEAGE)


def _on_fairness(dossier: Dossier) -> Iterator[Finding]:
    for name in dict.fromkeys(x.name for _, validation in dossier.validated for x in validation.fairness):
        tested = [(trial, x) for trial, found in dossier.validated for x in found.fairness if x.name == name]
        adverse = [(trial, x) for trial, x in tested if x.gap and x.gap.is_adverse]
        if adverse:
            yield _adverse(*adverse[0])
        elif tested[0][1].alternative:
            yield _could_be_fairer(*tested[0])


def _could_be_fairer(trial: Trial, fairness: Fairness) -> Finding:
    assert fairness.gap
    text = (
        f"{trial.opening}, the lowest ratio of two groups' approval rates is {ratio_text(fairness.gap.ratio)}, which "
        f"meets the four-fifths rule. {fairness.remedy} {fairness.caveat}"
    )
    return Finding(
        Severity.LOW, f"The card could be fairer by {fairness.title}.", typeset(text.strip()), FAIRNESS
    )


def _adverse(trial: Trial, fairness: Fairness) -> Finding:
    assert fairness.gap
    low, high = fairness.gap.low, fairness.gap.high
    text = (
        f"{trial.opening}, {percent(low.approval_rate)} of {named(low.label)} are approved and "
        f"{percent(high.approval_rate)} of {named(high.label)}, which is under four fifths. {typeset(fairness.detail)}"
    )
    severity = Severity.HIGH if fairness.alternative and fairness.kind else Severity.MEDIUM
    return Finding(severity, f"Approval is unequal by {fairness.title}.", text, FAIRNESS)


def _on_drift(dossier: Dossier, trial: Trial) -> Iterator[Finding]:
    """It is as grave as monitoring finds it, which also looks at each period."""
    moved = [drift for drift in trial.drifts if drift.verdict != "stable"]
    flagged = dossier.drift_flagged(trial)
    if not (moved or flagged):
        return
    sentences = []
    if moved:
        each = (f"{named(drift.name)} (PSI {written(drift.psi, '.2f')})" for drift in moved)
        sentences.append(f"Over the whole period they differ in {joined(each)}.")
    if flagged:
        sentences.append(monitoring_says(flagged))
    is_red = any(x.verdict == "shifted" for x in moved) or any(cause.level == RED for cause in flagged)
    yield Finding(
        Severity.HIGH if is_red else Severity.MEDIUM,
        "The later applicants are not like those of the development.",
        f"{' '.join(sentences)} Check whether the applicants changed, or the data.",
    )


def monitoring_says(causes: Sequence[Cause]) -> str:
    return " ".join(f"Monitoring is {cause.level}: {typeset(str(cause))}." for cause in causes)


def _on_the_tests(dossier: Dossier) -> Iterator[Finding]:
    flattered = [trial for trial in dossier.trials if trial.is_flattered]
    if flattered:
        text = (
            f"The card has seen loans of {joined(named(trial.sample.table.name) for trial in flattered)}, so the "
            "figures on them flatter it. Test it on loans that it has not seen."
        )
        is_all = len(flattered) == len(dossier.trials)
        yield Finding(Severity.HIGH if is_all else Severity.MEDIUM, "A test is not held out.", text)
    elif not dossier.is_tested_later:
        text = (
            "The figures hold only if applicants and the economy stay as they were. Test it on newer loans."
        )
        yield Finding(Severity.MEDIUM, "The card has not been tested on later loans.", text)
    if dossier.has_flat_costs:
        text = (
            "Every bad loan is taken to lose five times what a good one gains. The cut-off and every amount "
            "rest on that, so confirm it or supply the real figures."
        )
        yield Finding(Severity.MEDIUM, "The costs are a flat assumption.", text, DATA)
    elif dossier.has_no_costs:
        text = (
            "A wrong acceptance counts the same as a wrong refusal, so loans are accepted up to a PD of 50%."
        )
        yield Finding(Severity.MEDIUM, "No costs were given.", text, DATA)


def _on_the_making(dossier: Dossier) -> Iterator[Finding]:
    making, card = dossier.making, dossier.card
    if making and making.is_reproduced is False:
        text = "Learning again with the recorded settings gave other points. The table or the software has changed."
        yield Finding(Severity.MEDIUM, "The card could not be reproduced.", text, RECORD)
    for pin in making.pins if making else ():
        if pin.cost > CLEAR * pin.standard_error:
            what = (
                f"The pin on {named(f'{pin.characteristic}: {pin.bin}')}" if pin.bin else "The pinned cut-off"
            )
            text = f"Held out, it costs {dossier.money(pin.cost)} per applicant against what the data give."
            yield Finding(Severity.MEDIUM, f"{what} costs money.", text, OVERRIDES)
    if card.changes:
        what = "Its bins were changed" if card.is_reshaped else f"It has {counted(len(card.edits), 'edit')}"
        text = f"{what}. An edit that was made after seeing these loans flatters the results."
        yield Finding(Severity.LOW, "The card was edited by hand.", text, OVERRIDES)


def _on_statistics(dossier: Dossier) -> Iterator[Finding]:
    """A characteristic that is there for its deal points need not tell anything of the risk."""
    items = dossier.statistics.characteristics if dossier.statistics else ()
    for_deal = {section.name for section in dossier.card.sections if section.deal_points}
    tested = [(x.name, x.coefficient) for x in items if x.coefficient and x.name not in for_deal]
    reversed_ = [named(name) for name, x in tested if x.value < 0 and x.p_value <= SIGNIFICANCE]
    if reversed_:
        text = f"Beside the others, {joined(reversed_)} clearly points the other way than it does alone."
        yield Finding(Severity.MEDIUM, "Some evidence is reversed.", text, STATISTICS)
    inflated = [named(x.name) for x in items if (x.vif or 0) > HIGH_INFLATION]
    if inflated:
        text = f"The variance inflation is over {HIGH_INFLATION:g} for {joined(inflated)}, whose points are unsteady."
        yield Finding(Severity.LOW, "Characteristics repeat each other.", text, STATISTICS)
    weak = [named(name) for name, x in tested if x.p_value > SIGNIFICANCE]
    if weak:
        text = f"Beside the others, {joined(weak)} {'are' if weak[1:] else 'is'} not significant at {SIGNIFICANCE:.0%}."
        yield Finding(Severity.LOW, "Some characteristics add little.", text, STATISTICS)
