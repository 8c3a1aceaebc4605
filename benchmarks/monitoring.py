"""How often monitoring and validation raise an alarm: ``python -m benchmarks.monitoring [PERIODS]``.

Each period is 2,000 new loans from a synthetic population. The card is learned once from the same population, so
its own errors of estimation count against it. A new card is learned for every 10 periods.

Booked loans are those that the card accepts, half of those that it refers, and as overrides one in five of those
that it rejects by less than half a standard deviation of the score.
"""

import sys
import warnings
from collections import defaultdict

import numpy as np

import xlscore

LOANS, PERIODS_A_CARD = 2_000, 10
# The training rows, the intercept of the log-odds of default, the strength of the signal, and the loss on a bad loan.
POPULATIONS = {
    "typical": (10_000, -2.6, 1.0, 8),
    "small sample": (1_000, -1.1, 1.0, 2),
    "few defaults": (20_000, -3.8, 1.0, 25),
    "weak signal": (10_000, -2.2, 0.45, 8),
}
STATES = {
    "healthy": "Healthy",
    "shuffled": "Shuffled outcomes",
    "doubled": "Doubled defaults",
    "moved": "One characteristic moved by 0.6 SD",
}


def loans(
    rng: np.random.Generator, rows: int, intercept: float, strength: float, state: str = "healthy"
) -> dict:
    hidden = rng.normal(size=(rows, 8))
    if state == "moved":
        hidden[:, 1] -= 0.6
    signal = hidden[:, :6] @ [0.6, -0.5, 0.45, 0.35, -0.3, 0.25] + 0.2 * hidden[:, 0] * hidden[:, 1]
    pd = 1 / (1 + np.exp(-intercept - strength * signal))
    is_bad = rng.random(rows) < (2 * pd if state == "doubled" else pd)
    table = {f"x{k}": np.exp(hidden[:, k] / 2 + 3).round(1) for k in (0, 1, 2, 3, 6)}
    table |= {f"x{k}": np.array(list("abcd"))[np.digitize(hidden[:, k], [-1, 0, 1])] for k in (4, 5, 7)}
    return table | {
        "outcome": np.where(rng.permutation(is_bad) if state == "shuffled" else is_bad, "bad", "good")
    }


def booked(rng: np.random.Generator, card: xlscore.Scorecard, applicants: dict) -> dict:
    scored = card.apply(applicants)
    decision = np.array(scored.decision.tolist())
    is_near = scored.score > card.cutoff - scored.score.std() / 2
    chance = np.select([decision == "accept", decision == "refer", is_near], [1, 0.5, 0.2], 0)
    rows = np.flatnonzero(rng.random(len(chance)) < chance)[:LOANS]
    return {name: values[rows] for name, values in applicants.items()}


def measured(seed: int, periods: int, rows: int, intercept: float, strength: float, loss: float) -> dict:
    """For each kind of table and each state, the verdicts; and whether a grade failed."""
    rng, found = np.random.default_rng(seed), defaultdict(list)
    for period in range(periods):
        if period % PERIODS_A_CARD == 0:
            training = loans(rng, rows, intercept, strength)
            card = xlscore.fit(training, gain=1, loss=loss, grades=7, refer_band=2)
        for state in STATES:
            applicants = loans(rng, 2 * LOANS, intercept, strength, state)
            table = {name: values[:LOANS] for name, values in applicants.items()}
            found["Applicants", state].append(xlscore.monitor(card, table).verdict)
            found["Booked loans", state].append(xlscore.monitor(card, booked(rng, card, applicants)).verdict)
            grades = xlscore.validate(card, table).to_json()["grades"]
            found["Grades", state].append(any(grade["verdict"] == "PD too low" for grade in grades))
    return found


def main(periods: int) -> None:
    warnings.simplefilter("ignore", xlscore.XlscoreWarning)
    print(
        f"Verdicts of {periods} periods of {LOANS:,} loans, as red / amber; and how often one of 7 grades fails\n"
    )
    print(f"| Population | Training rows | Of | {' | '.join(STATES.values())} |")
    print("|---" * (3 + len(STATES)) + "|")
    for seed, (name, population) in enumerate(POPULATIONS.items()):
        found = measured(seed, periods, *population)
        for kind in ("Applicants", "Booked loans", "Grades"):
            levels = (True,) if kind == "Grades" else ("red", "amber")
            cells = [
                " / ".join(f"{found[kind, state].count(level) / periods:.0%}" for level in levels)
                for state in STATES
            ]
            print(f"| {name} | {population[0]:,} | {kind} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
