"""A card's policy, from the options and from what training saw."""

from dataclasses import replace

import numpy as np

from xlscore.errors import InputError
from xlscore.model.base import Labels
from xlscore.model.decision import Grade, Rule
from xlscore.model.grading import found_grades
from xlscore.model.inputs import Input
from xlscore.model.scope import scope_of
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.sample.language.derived import raw_columns
from xlscore.sample.language.expression import check, holds, names, parse_condition
from xlscore.sample.recipe import Recipe
from xlscore.sample.sample import Sample
from xlscore.sample.weighing.deal_ratio import as_arithmetic
from xlscore.table.coding import labels_of
from xlscore.table.text import fold, number_text


def with_policy(card: Scorecard, options: Options, sample: Sample | None = None) -> Scorecard:
    """With the options' rules and grades. From a sample it also gets its scope, its money and its inputs."""
    deals = [np.average(x.deal_points, weights=x.accounts) for x in card.sections if x.deal_points]
    policy = replace(
        card.policy,
        grades=_grades(card, options, sample),
        rules=tuple(map(Rule.parse, options.rule)),
        usual_deal=round(sum(deals)) if deals else None,
    )
    if sample is None:
        return replace(card, policy=policy)
    recipe, outcome = Recipe.of(options), sample.outcome
    defining = [
        outcome.column,
        *(names(parse_condition(outcome.condition, "bad_if")) if outcome.condition else ()),
    ]
    later = [*defining, *raw_columns(defining, recipe.derivations)]
    for rule in policy.rules:
        check(rule.tree, sample.table, "rule")
        _refuse_outcome(rule, later)
    scope = scope_of(recipe.conditions, [*later, options.date or "", options.incumbent or ""])
    # As a category, the 36 of "term = 36" would not match the training loans' own "36 months".
    scope = tuple(test for test in scope if holds(test, sample.table).all())
    gain, loss = _amounts(sample, options)
    card = replace(card, policy=replace(policy, scope=scope, gain=gain, loss=loss))
    read = [*card.policy.columns, *(test.name for test in scope), *card.policy.amount_columns]
    read += [name for derivation in card.derivations for name in derivation.reads]
    inputs = [Input.of(name, sample.table, sample.weight) for name in raw_columns(read, card.derivations)]
    labels = {x.name: Labels.of(own) for x in inputs if (own := labels_of(sample.table.column(x.name)))}
    return replace(
        card, policy=replace(card.policy, inputs=tuple(inputs)), record=replace(card.record, labels=labels)
    )


def _grades(card: Scorecard, options: Options, sample: Sample | None) -> tuple[Grade, ...]:
    if isinstance(options.grades, tuple) and card.has_pd:
        return tuple(Grade(*grade) for grade in options.grades)
    if isinstance(options.grades, int) and sample:
        return found_grades(card.pd(sample.table), sample.weight, options.grades)
    if options.grades:
        raise InputError(
            "grades go by the PD, and without loans this card has none. Give loans, or no grades."
        )
    return ()


def _amounts(sample: Sample, options: Options) -> tuple[str, str]:
    """The gain and the loss as arithmetic. A sample has neither where only each loan's realised cost is known."""
    if sample.gain is None or sample.loss is None:
        return "", ""
    if not options.gain or not options.loss:
        return number_text(float(sample.gain[0])), number_text(float(sample.loss[0]))
    return as_arithmetic(options.gain, sample.table), as_arithmetic(options.loss, sample.table)


def _refuse_outcome(rule: Rule, later: list[str]) -> None:
    for name in names(rule.tree):
        if fold(name) in map(fold, later):
            raise InputError(
                f'the rule "{rule}" reads "{name}", which gives the outcome and is not known when someone applies. '
                "Remove the rule, or use another column."
            )
