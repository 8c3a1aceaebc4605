"""How often monitoring raises an alarm: ``python -m benchmarks.monitoring [PERIODS]``.

Each period is 2,000 new loans from a synthetic population. The card is learned once from the same population, so
its own errors of estimation count against it. A new card is learned for every 20 periods.
"""

import sys
import warnings
from collections import Counter

import numpy as np

import xlscore

LOANS, PERIODS_A_CARD = 2_000, 20
# The training rows, the intercept of the log-odds of default, and the strength of the signal.
POPULATIONS = {
    "typical": (10_000, -2.6, 1.0),
    "small sample": (1_000, -1.1, 1.0),
    "few defaults": (20_000, -3.8, 1.0),
    "weak signal": (10_000, -2.2, 0.45),
}
STATES = ("healthy", "shuffled", "doubled")


def loans(
    rng: np.random.Generator, rows: int, intercept: float, strength: float, state: str = "healthy"
) -> dict:
    hidden = rng.normal(size=(rows, 8))
    signal = hidden[:, :6] @ [0.6, -0.5, 0.45, 0.35, -0.3, 0.25] + 0.2 * hidden[:, 0] * hidden[:, 1]
    pd = 1 / (1 + np.exp(-intercept - strength * signal))
    is_bad = rng.random(rows) < (2 * pd if state == "doubled" else pd)
    table = {f"x{k}": np.exp(hidden[:, k] / 2 + 3).round(1) for k in (0, 1, 2, 3, 6)}
    table |= {f"x{k}": np.array(list("abcd"))[np.digitize(hidden[:, k], [-1, 0, 1])] for k in (4, 5, 7)}
    return table | {
        "outcome": np.where(rng.permutation(is_bad) if state == "shuffled" else is_bad, "bad", "good")
    }


def main(periods: int) -> None:
    warnings.simplefilter("ignore", xlscore.XlscoreWarning)
    print(f"Verdicts of {periods} periods of {LOANS:,} loans, as red / amber\n")
    print("| Population | Training rows | Bad rate | Gini | Healthy | Shuffled outcomes | Doubled defaults |")
    print("|---|---|---|---|---|---|---|")
    for seed, (name, (rows, *population)) in enumerate(POPULATIONS.items()):
        rng, verdicts, healthy = np.random.default_rng(seed), Counter(), []
        for period in range(periods):
            if period % PERIODS_A_CARD == 0:
                card = xlscore.fit(loans(rng, rows, *population))
            for state in STATES:
                found = xlscore.monitor(card, loans(rng, LOANS, *population, state)).to_json()
                verdicts[state, found["verdict"]] += 1
                healthy += [(found["defaults"]["actual"] / LOANS, found["gini"])] * (state == "healthy")
        bad_rate, gini = np.mean(healthy, axis=0)
        cells = [f"{verdicts[s, 'red'] / periods:.1%} / {verdicts[s, 'amber'] / periods:.1%}" for s in STATES]
        print(f"| {name} | {rows:,} | {bad_rate:.1%} | {gini:.2f} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
