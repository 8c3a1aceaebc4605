"""Customers, and not loans, are the evidence.

If a customer's m loans end alike with the correlation ρ, they tell as much as m ÷ (1 + (m − 1)·ρ) independent loans
would: Kish's design effect. So each is weighted by 1 ÷ (1 + (m − 1)·ρ). Where it is the customer who defaults, ρ is 1
and the loans count as one. Where each loan fails on its own, ρ is 0 and nothing is lost.

One customer's loans also end alike because they have the same income and age, which a card knows. So ρ is measured on
what a first model leaves unexplained.
"""

from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.learn.additive import logistic
from xlscore.sample.sample import Sample
from xlscore.training import tuning
from xlscore.training.bins.fine import fine_classings
from xlscore.training.evidence import prior_shift
from xlscore.training.weights.bayes import log_odds
from xlscore.training.weights.design import make_design


def weighed_by_customer(sample: Sample) -> Sample:
    """With each row's `Rows.worth`, where customers have several loans whose outcomes go together."""
    if sample.family is None or sample.worth is not None:
        return sample
    _, customer, loans = np.unique(sample.family, return_inverse=True, return_counts=True)
    if len(loans) > (1 - tuning.LEAST_REPEAT_SHARE) * len(sample):
        return sample
    correlation = intraclass_correlation(*_residuals(replace(sample, worth=1 / loans[customer])))
    if correlation < tuning.LEAST_CORRELATION:
        return sample
    return replace(sample, worth=1 / (1 + (loans[customer] - 1) * correlation))


def intraclass_correlation(residuals: Floats, family: Ints) -> float:
    """The correlation between two loans of one customer, from each loan's residual and customer.

    Each customer's pairs are weighted by 1 ÷ (m − 1), so that a few customers with very many loans do not decide it.
    """
    _, customer, loans = np.unique(family, return_inverse=True, return_counts=True)
    sums, squares = np.bincount(customer, residuals), np.bincount(customer, residuals**2)
    has_pairs = loans > 1
    products = (sums**2 - squares)[has_pairs] / (loans[has_pairs] - 1)
    return float(np.clip(products.sum() / (squares[has_pairs].sum() or 1.0), 0, 1))


def _residuals(sample: Sample) -> tuple[Floats, Ints]:
    """Of a logistic regression on the strongest characteristics, in which each customer counts once."""
    strongest = sorted(fine_classings(sample), key=lambda classing: classing.rank)[
        : tuning.MOST_CHARACTERISTICS
    ]
    design = make_design(sample, strongest)
    margins = design.margins(log_odds(design, tuning.ODDS).plane) - prior_shift(design)
    assert design.family is not None
    return design.is_good - logistic(margins), design.family
