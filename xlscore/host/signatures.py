"""The worksheet functions' arguments, and their help in the Function Wizard."""

from collections.abc import Mapping
from dataclasses import dataclass

OUTPUTS = ("score", "decision", "points", "pd", "reasons", "flags", "risk", "grade")


@dataclass(frozen=True)
class Signature:
    name: str
    help: str
    required: Mapping[str, str]
    optional: Mapping[str, str]

    @property
    def arguments(self) -> dict[str, str]:
        return {**self.required, **self.optional}


_OUTCOMES = {
    "scores": "One score per loan, in a row or a column.",
    "is_bad": 'For each loan: TRUE, 1 or "bad" if it went bad; FALSE, 0 or "good" if not.',
}
_COSTS = {"costs": "Each loan's cost of a wrong decision. Default: 1."}

SIGNATURES = (
    Signature(
        "COSTSCORE",
        "Scores applicants with a points card, one result per row. If it gives #VALUE!, ask it for "
        '"flags" to see why.',
        {
            "applicants": "The applicants' rows. The first row holds the column names, unless headers is given.",
            "card": "The card: xlscore_card, or the result of COSTSCORE_FIT.",
        },
        {
            "output": f"One of {', '.join(OUTPUTS)}. Default: score.",
            "headers": "The row of column names, if applicants does not start with it.",
        },
    ),
    Signature(
        "COSTSCORE_FIT",
        "Learns a points card from past loans, and spills it with its cut-off and VC bound.",
        {"table": "The past loans, with their column names and outcome."},
        {
            "method": "One of pocket, perceptron, svm, bayes, auto. Default: bayes, or perceptron on 0/1 attributes. "
            "On other tables the first three are guided by Bayes, unless the option inputs is plain.",
            "settings": "Two columns, with options such as bad, gain, loss, weight, grades and rule, and their values.",
        },
    ),
    Signature(
        "COSTSCORE_CUTOFF",
        "The cut-off with the least cost. Scores above it are accepted.",
        _OUTCOMES,
        _COSTS,
    ),
    Signature(
        "COSTSCORE_RISK",
        "The mean cost per applicant of accepting the scores above a cut-off.",
        {**_OUTCOMES, "cutoff": "Scores above this are accepted."},
        _COSTS,
    ),
    Signature(
        "COSTSCORE_VCBOUND",
        "The Vapnik-Chervonenkis bound on the error rate among new applicants.",
        {"rows": "The number of loans that the card was learned from.", "dimension": "The VC dimension."},
        {
            "error_rate": "The error rate on those loans. Default: 0.",
            "confidence": "The probability that the bound holds. Default: 0.9.",
        },
    ),
)
