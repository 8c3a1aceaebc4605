"""The peers' held-out figures, which `benchmarks.cost` sets ours beside. They were measured once, and are kept here.

The folds are those of `benchmarks.cost` with the first seed 0. In each, optbinning bins the training rows anew, and
gives blanks their own weight of evidence. Four cards are made on those bins, and each has its cost per applicant:

best_cutoff     Logistic regression, with the cheapest cut-off.
cost_weighted   Logistic regression in which each row weighs what its error would cost.
per_loan        Logistic regression, whose default probability is set against each loan's own gain and loss.
empulse         empulse's ``CSLogitClassifier`` with C = 100.

``gini`` is that of optbinning's logistic regression, as the mean over the folds.
"""

from typing import NamedTuple


class Peers(NamedTuple):
    best_cutoff: float
    cost_weighted: float
    per_loan: float | None
    """It needs each loan's gain and loss, and a set may have only the cost of its outcome."""
    empulse: float
    gini: float

    @property
    def least_cost(self) -> float:
        return min(filter(None, (self.best_cutoff, self.cost_weighted, self.per_loan, self.empulse)))


PEERS = {
    "german_numeric": Peers(3.9271, 3.5256, 3.4041, 3.5266, gini=0.59141),
    "german": Peers(3.8707, 3.4403, 3.2345, 3.4684, gini=0.59398),
    "hmeq": Peers(831.58, 820.01, 827.93, 799.52, gini=0.82117),
    "taiwan": Peers(13099.0, 12911.0, 13177.0, 12851.0, gini=0.53749),
    "gmsc": Peers(378.22, 370.21, None, 367.86, gini=0.69724),
    "fico_heloc": Peers(0.44584, 0.44163, 0.44163, 0.44842, gini=0.59929),
    "home_credit": Peers(26693.0, 27264.0, 26469.0, 26494.0, gini=0.46194),
    "lendingclub_wide": Peers(2890.1, 2682.5, 2675.9, 2765.7, gini=0.42916),
    "polish_5year": Peers(0.29636, 0.31114, 0.30545, 0.31477, gini=0.83968),
    "sas_auto": Peers(1842.9, 1788.7, 1801.4, 1838.2, gini=0.52002),
    "sba_case": Peers(15529.0, 14143.0, 15510.0, 13486.0, gini=0.66536),
}
