"""The options, with their defaults and help."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from xlscore.options import values

CARD_METHODS = ("pocket", "perceptron", "svm", "bayes")
METHODS = (*CARD_METHODS, "dipol", "auto")

Shape = Literal["single", "columns", "by_column"]


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    topic: str
    help: str
    metavar: str
    read: values.Reader
    shape: Shape
    """One value, a list of columns, or a value for each of some columns."""
    choices: tuple[str, ...]

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


def _option(
    topic: str,
    metavar: str,
    help: str,
    read: values.Reader = values.text,
    *,
    default: Any = None,
    shape: Shape = "single",
    choices: tuple[str, ...] = (),
) -> Any:
    if choices:
        read = values.choice(*choices)
    empty: dict[Shape, Callable[[], Any]] = {"single": lambda: default, "columns": tuple, "by_column": dict}
    about = {
        "topic": topic,
        "help": help,
        "metavar": metavar,
        "read": read,
        "shape": shape,
        "choices": choices,
    }
    return field(default_factory=empty[shape], metadata={**about, "default": default})


_positive = values.number("a number above 0", lambda n: 0 < n < math.inf)


@dataclass(frozen=True)
class Options:
    """Checked values. Build them with `resolve`."""

    sheet: str | None = _option("Table", "NAME", "Sheet that holds the table. Default: the only usable one.")
    label: str | None = _option("Table", "COLUMN", "Outcome column. Default: the last, if it has two values.")
    bad: str | None = _option(
        "Table", "VALUE", 'Outcome of a bad customer. Default: "bad", or the rarer value.'
    )
    decimal: str | None = _option(
        "Table", "MARK", "Decimal mark of numbers held as text, if it is unclear.", choices=(".", ",")
    )

    cost: str | None = _option("Costs", "COLUMN", "Each row's cost of a wrong decision. Default: 1.")
    gain: str | None = _option(
        "Costs", "EXPR", "Gain from accepting a good customer: a number, column or arithmetic."
    )
    loss: str | None = _option(
        "Costs", "EXPR", "Loss from accepting a bad customer: a number, column or arithmetic."
    )
    correct_cost: str | None = _option("Costs", "EXPR", "Cost of a correct decision, negative for a gain.")
    cost_matrix: tuple[tuple[str, str, float], ...] | None = _option(
        "Costs", "ENTRIES", "Costs by class, such as bad>good=5; good>bad=1.", values.cost_matrix
    )

    method: str = _option(
        "Learner", "NAME", "The learner; auto compares them and fits the best card.", default="perceptron",
        choices=METHODS,
    )  # fmt: skip
    svm_c: float | None = _option(
        "Learner", "C", "The SVM's C; inf for a hard margin. Default: cross-validated.",
        values.number("a number above 0, or inf", lambda n: n > 0),
    )  # fmt: skip
    clusters: tuple[int, ...] | None = _option(
        "Learner", "N", "DIPOL's clusters per class, or bad; good. Default: cross-validated.", values.clusters
    )
    resample: float | None = _option(
        "Learner", "N", "Learn without costs from N times the rows, drawn in proportion to cost.",
        values.number("a number above 0 and up to 100", lambda n: 0 < n <= 100),
    )  # fmt: skip
    seed: int = _option("Learner", "N", "Seed of everything random.", values.whole(0, 2**32 - 1), default=0)

    max_bins: int = _option(
        "Card", "N", "Most ranges for a numeric characteristic.", values.whole(2, 50), default=10
    )
    max_characteristics: int | None = _option(
        "Card", "N", "Most characteristics on the card. Default: all.", values.whole(1, 10_000)
    )
    base_score: float | None = _option(
        "Card", "POINTS", "Score at the base odds. Any of these three scales the card; then 600.",
        values.number("a number from -100,000 to 100,000", lambda n: abs(n) <= 1e5),
    )  # fmt: skip
    base_odds: float | None = _option(
        "Card", "ODDS", "Good customers per bad one at the base score; 50.", _positive
    )
    pdo: float | None = _option(
        "Card",
        "POINTS",
        "Points to double the odds; 20.",
        values.number("a number from 1 to 10,000", lambda n: 1 <= n <= 1e4),
    )

    min_approval: float | None = _option(
        "Decision", "SHARE", "Accept at least this share of applicants.", values.share
    )
    max_bad_rate: float | None = _option(
        "Decision", "SHARE", "Highest bad rate among the accepted.", values.share
    )
    refer_band: int = _option(
        "Decision",
        "POINTS",
        "Refer scores within this many points of the cut-off.",
        values.whole(0, 10**6),
        default=0,
    )

    folds: int = _option("Validation", "N", "Folds of the cross-validation.", values.whole(2, 20), default=5)
    test: str | None = _option("Validation", "TABLE", "A second sheet or file to test on, in place of folds.")
    test_sheet: str | None = _option(
        "Validation", "NAME", "The sheet of that file, if it has several tables."
    )
    date: str | None = _option(
        "Validation", "COLUMN", "Date column for an out-of-time test on the latest quarter."
    )
    group: str | None = _option("Validation", "COLUMN", "Column to report approval and bad rates by.")
    bootstrap: int = _option(
        "Validation",
        "N",
        "Refits on resampled rows, for intervals on the points.",
        values.whole(0, 2000),
        default=0,
    )
    confidence: float = _option(
        "Validation", "SHARE", "Of the bounds and intervals.", values.share, default=0.9
    )

    exclude: tuple[str, ...] = _option("Columns", "COLUMN", "Leave this column out.", shape="columns")
    include: tuple[str, ...] = _option(
        "Columns", "COLUMN", "Use this column although it looks like an identifier or text.", shape="columns"
    )
    categorical: tuple[str, ...] = _option(
        "Columns", "COLUMN", "Read this column's numbers as categories.", shape="columns"
    )
    monotone: Mapping[str, str] = _option(
        "Columns", "COLUMN:up|down", "Points only rise, or only fall, as the value rises.", shape="by_column",
        choices=("up", "down"),
    )  # fmt: skip
    edges: Mapping[str, tuple[float, ...]] = _option(
        "Columns",
        "COLUMN:12;24",
        "Bin edges; an edge belongs to the bin above it.",
        values.edges,
        shape="by_column",
    )
    groups: Mapping[str, tuple[tuple[str, ...], ...]] = _option(
        "Columns", "COLUMN:a,b;c,d", "Categories that share a bin.", values.groups, shape="by_column"
    )
    special: Mapping[str, tuple[str, ...]] = _option(
        "Columns",
        "COLUMN:-999",
        "Special codes, each with a bin of its own.",
        values.items,
        shape="by_column",
    )
    reason: Mapping[str, str] = _option(
        "Columns",
        "COLUMN:TEXT",
        "Words for this characteristic as a reason for rejection.",
        shape="by_column",
    )

    @property
    def is_scaled(self) -> bool:
        """Whether the points follow a base score and points to double the odds."""
        return any(value is not None for value in (self.base_score, self.base_odds, self.pdo))


OPTIONS = tuple(Option(name=item.name, **item.metadata) for item in fields(Options))
