"""Laying out one characteristic on the card: its points and counts, in the order that reads best."""

import math
from collections.abc import Sequence

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.model.bins import Blank
from xlscore.model.section import BayesTerms, Section, plain
from xlscore.sample.rows import Rows
from xlscore.training.bins.classing import Classing, Groups, membership

MOST_COST_RATIO = 2.0
TRIFLE = 0.01
"""Of the scores' spread: about a quarter of a point."""


def with_neutral(classing: Classing, weights: Floats) -> Floats:
    """Rows of weights by bin, with the training mean for unseen values and for bins without rows.

    An empty bin within an order keeps the weight that its neighbours gave it.
    """
    neutral = weights @ classing.shares[0] / classing.shares[0].sum()
    is_learned = classing.size > 0
    is_learned[classing.line] |= classing.is_ordered
    return np.column_stack([np.where(is_learned, weights, neutral[:, None]), neutral])


def with_blank_points(classing: Classing, weights: Floats, is_capped: bool) -> None:
    """Set a blank's risk and deal weights as the analyst has asked, or hold both within one answer's."""
    answers = classing.answers
    if Blank() not in classing.item.bins or not answers:
        return
    (risk, deal), blank, asked = weights, classing.item.blank, classing.predictor.blank
    if asked == "neutral":
        weights[:, blank] = np.average(weights[:, answers], axis=1, weights=classing.shares[0, answers])
    elif asked == "worst":
        risk[blank] = risk[:-1].min()
        deal[blank] = deal[:-1].min()
    elif is_capped and not asked:
        risk[blank] = min(risk[blank], risk[answers].max())
        deal[blank] = min(deal[blank], deal[answers][risk[answers] >= risk[blank]].max())
    weights[:, -1] = weights[:, :-1] @ classing.shares[0] / classing.shares[0].sum()


def flatten_trifles(classings: Sequence[Classing], weights: list[Floats]) -> None:
    """Give equal weights to a characteristic that hardly moves a score, and would get a point only by rounding."""
    variances = [
        ((own[:, :-1] - own[:, -1:]) ** 2 @ x.shares[0]).sum()
        for x, own in zip(classings, weights, strict=True)
    ]
    for classing, own, variance in zip(classings, weights, variances, strict=True):
        if variance < TRIFLE**2 * sum(variances) and not classing.predictor.is_kept:
            own[:] = own[:, -1:]


def make_section(
    classing: Classing, points: Ints, terms: Floats | None, rows: Rows, groups: Groups
) -> Section:
    """``points`` has a row each for risk and deal, and ``terms`` for the log-odds, log gain and log loss."""
    members = membership([*groups, [classing.item.unseen]])
    size = len(members)
    good, bad = (counts @ members for counts in rows.counts(classing.codes, size))
    seen = np.bincount(classing.codes, minlength=size)
    risk, deal = points[:, members.argmax(axis=0)]
    if terms is not None:
        terms = (terms * (seen + 1e-6)) @ members / ((seen + 1e-6) @ members)
    return Section(
        classing.grouped(groups),
        tuple((risk + deal).tolist()),
        _plain(good),
        _plain(bad),
        classing.predictor.reason,
        None if terms is None else BayesTerms(*map(tuple, terms.round(6).tolist())),
        deal_points=tuple(deal.tolist()) if deal.any() else None,
        rows=_plain(seen @ members) if rows.is_weighted else None,
    )


def _plain(counts: Floats) -> tuple[float, ...]:
    return tuple(plain(float(f"{count:.12g}")) for count in counts.tolist())


def tidy_groups(classing: Classing, points: Ints, terms: Floats | None, is_strict: bool) -> Groups:
    """Neighbours with equal points as one, and categories from best to worst. What the analyst gave stays."""
    item, predictor, line = classing.item, classing.predictor, classing.line
    is_analysts = predictor.edges is not None or predictor.groups is not None or item.kind == "group"
    is_numbered = item.kind == "category" and bool(item.special_numbers)
    if classing.is_given if is_strict else is_analysts or is_numbered:
        return classing.apart
    if not classing.is_ordered:
        line = sorted(line, key=lambda code: tuple(-points[:, code]))
    may_merge, amounts = is_strict or item.kind == "number", None if is_strict else terms
    groups: Groups = []
    for code in line:
        if groups and may_merge and _are_alike(groups[-1][0], code, points, amounts):
            groups[-1].append(code)
        else:
            groups.append([code])
    return [*groups, *(group for group in classing.apart if group[0] not in line)]


def _are_alike(first: int, second: int, points: Ints, terms: Floats | None) -> bool:
    """Loans of very different size stay apart, for their expected profit."""
    ratio = 1.0 if terms is None else math.exp(np.abs(terms[1:, first] - terms[1:, second]).max())
    return bool((points[:, first] == points[:, second]).all()) and ratio <= MOST_COST_RATIO
