"""The options: each one's name in plain words, its default, its help and the methods that use it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Literal

from xlscore.options import values

CARD_METHODS = ("pocket", "perceptron", "svm", "bayes")
METHODS = (*CARD_METHODS, "dipol", "auto")
Origin = Literal["default", "card", "setup", "characteristics", "argument"]


@dataclass(frozen=True)
class Option:
    topic: str
    title: str
    metavar: str
    help: str
    read: values.Reader = values.text
    default: Any = None
    form: Literal["single", "lines", "columns", "by_column"] = "single"
    """One value, several, a list of columns, or a value for each of some columns."""
    choices: tuple[str, ...] = ()
    methods: tuple[str, ...] = METHODS
    is_promise: bool = False
    """A method that does not use it is refused, since to go on would mislead. Otherwise there is a warning."""
    is_local: bool = False
    """It says where a table is or how it was saved, and so does not carry over to another."""
    is_free_text: bool = False
    """Its value for a column may hold colons, so in COLUMN:VALUE the column's name ends at the first one."""
    heading: str = ""
    """The header of its column on the Setup sheet, where that is not its title."""
    name: str = ""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


def _option(*described: Any, **about: Any) -> Any:
    if "choices" in about:
        about["read"] = values.choice(*about["choices"])
    option = Option(*described, **about)
    empty: dict[str, Callable[[], Any]] = {"single": lambda: option.default, "by_column": dict}
    return field(default_factory=empty.get(option.form, tuple), metadata=vars(option))


_table = partial(_option, "Table", is_local=True)
_database = partial(_option, "Database", is_local=True)
_rejects = partial(_option, "Reject inference", methods=CARD_METHODS)
_linked = partial(_option, "Other tables")
_outcome = partial(_option, "Outcome")
_costs = partial(_option, "Costs")
_learner = partial(_option, "Learner")
_card = partial(_option, "Card", methods=CARD_METHODS)
_decision = partial(_option, "Decision", methods=CARD_METHODS)
_validation = partial(_option, "Validation")
_columns = partial(_option, "Columns", form="columns")
_by_column = partial(_option, "Columns", form="by_column")
_positive = values.number("a number above 0", lambda n: 0 < n < math.inf)


# fmt: off
@dataclass(frozen=True)
class Options:
    """Checked values. Build them with `resolve`."""

    sheet: str | None = _table("Sheet", "NAME", "Sheet that holds the table. Default: the only usable one.")
    decimal: str | None = _table(
        "Decimal mark", "MARK", "Decimal mark of numbers held as text, if it is unclear.", choices=(".", ","))
    encoding: str | None = _table(
        "Text encoding", "NAME", "Encoding of a text file, such as cp1250. Default: found.", values.encoding)
    separator: str | None = _table(
        "Field separator", "MARK", "Separator of a text file, such as ; or tab. Default: found.", values.separator)
    table: str | None = _database("Database table", "NAME", "The table to read, with a database URL as TABLE.")
    query: str | None = _database("Database query", "SQL", "The SELECT to read, with a database URL as TABLE.")

    history: Any = _linked(  # noqa: RUF009
        "Monthly history", "TABLE", "A table with a row for each account and month, which gives the outcome.",
        values.source, is_local=True)
    month: str | None = _linked("Its month column", "NAME", "The history's dates or numbered months. Default: found.")
    join: tuple[Any, ...] = _linked(
        "Table to join", "TABLE", "A table with more columns for each loan.", values.source, form="lines",
        is_local=True)
    key: str | None = _linked(
        "Key column", "COLUMN", "Matches their rows to the loans; A=B if named apart. Default: the shared identifier.")

    label: str | None = _outcome(
        "Outcome column", "COLUMN", "Outcome column. Default: the one that plainly is, by its name and values.")
    bad: str | None = _outcome(
        "Bad outcomes", "A;B", 'Outcomes of bad customers. Default: "bad", or the rarer value.', values.joined)
    ignore: str | None = _outcome(
        "Indeterminate outcomes", "C;D", "Outcomes that are scored but not learned from.", values.joined)
    bad_if: str | None = _outcome("Bad if", "CONDITION", "The outcome as a rule, such as DPD >= 90.")
    horizon: int | None = _outcome(
        "Horizon", "MONTHS", "The months in which a loan can turn bad; 0 keeps every loan. Default: found.",
        values.whole(0, 600))
    where: str | None = _outcome("Rows to use", "CONDITION", 'The rows to use, such as Product = "Car".')
    derive: tuple[str, ...] = _outcome(
        "Derived column", "NAME=EXPR", "A column worked out from others, such as LTV = Amount/Value.", form="lines")
    weight: str | None = _outcome("Row weight", "EXPR", "How many accounts a row stands for. Default: 1.")
    weight_kind: str | None = _outcome(
        "Kind of weight", "KIND", "counts of real loans, or sampling weights. Default: found.",
        choices=("counts", "sampling"))
    customer: str | None = _outcome("Customer column", "COLUMN", "Whose loan each row is. Default: found.")
    bad_rate: float | None = _outcome(
        "Portfolio's bad rate", "SHARE", "The bad rate to which PD and every figure are calibrated.", values.share)

    rejects: Any = _rejects(  # noqa: RUF009
        "Refused applicants", "TABLE", "A sheet or file of refused applicants, for reject inference.", values.source)
    reject_odds: float = _rejects(
        "How much worse", "FACTOR", "The refused have this many times the odds of default of like customers.",
        values.number("a number from 1 to 100", lambda n: 1 <= n <= 100), 2.0)

    cost: str | None = _costs("Cost of an error", "COLUMN", "Each row's cost of a wrong decision.")
    gain: str | None = _costs("Gain", "EXPR", "Gain on a good loan: a number, column or arithmetic. Default: 1.")
    loss: str | None = _costs("Loss", "EXPR", "Loss on a bad loan, likewise. Default: 5, or 1 on plain inputs.")
    correct_cost: str | None = _costs("Cost when right", "EXPR", "Cost of a correct decision, negative for a gain.")
    cost_matrix: tuple[tuple[str, str, float], ...] | None = _costs(
        "Costs by class", "ENTRIES", "Costs by class, such as bad>good=5; good>bad=1.", values.cost_matrix)

    method: str | None = _learner(
        "Method", "NAME", "The learner; auto fits the cheapest card. Default: bayes, or on 0/1 attributes perceptron.",
        choices=METHODS)
    inputs: str | None = _learner(
        "Learner's inputs", "KIND", "plain 0/1 columns, or guided by a Bayes pilot. Default: plain on 0/1 attributes.",
        choices=("plain", "guided"), methods=("pocket", "perceptron", "svm"))
    svm_c: float | None = _learner(
        "SVM's penalty", "C", "The SVM's C; inf for a hard margin. Default: cross-validated.",
        values.number("a number above 0, or inf", lambda n: n > 0), methods=("svm",))
    clusters: tuple[int, ...] | None = _learner(
        "DIPOL's clusters", "N", "DIPOL's clusters per class, or bad; good. Default: cross-validated.",
        values.clusters, methods=("dipol",))
    resample: float | None = _learner(
        "Resampling", "N", "Learn without costs from N times the rows, drawn in proportion to cost.",
        values.number("a number above 0 and up to 100", lambda n: 0 < n <= 100))
    seed: int = _learner("Random seed", "N", "Seed of everything random.", values.whole(0, 2**32 - 1), 0)

    base: Any = _card(  # noqa: RUF009
        "Card to start from", "MODEL",
        "For one fit: keep this card's characteristics, bins and scale. none starts afresh.",
        values.source, is_promise=True, is_local=True)
    shape: str | None = _card(
        "Shape", "KIND", "strict keeps to trends and solid bins; free does not. Default: strict.",
        choices=("strict", "free"))
    max_bins: int = _card("Most bins", "N", "Most ranges for a numeric characteristic.", values.whole(2, 50), 10)
    max_characteristics: int | None = _card(
        "Most characteristics", "N", "Most characteristics on the card.", values.whole(1, 10_000), is_promise=True)
    segment: str | None = _card(
        "Segment column", "COLUMN", "Characteristics and points of their own for each of its values, on one scale.",
        is_promise=True)
    base_score: float | None = _card(
        "Base score", "POINTS", "Score at the base odds. Default: 600, or small points on plain inputs.",
        values.number("a number from -100,000 to 100,000", lambda n: abs(n) <= 1e5))
    base_odds: float | None = _card(
        "Base odds", "ODDS", "Good customers per bad one at the base score. Default: 50.", _positive)
    pdo: float | None = _card(
        "Points to double", "POINTS", "Points to double the odds. Default: 20, or 40 on a weak card.",
        values.number("a number from 1 to 10,000", lambda n: 1 <= n <= 1e4))

    cutoff: float | None = _decision(
        "Pinned cut-off", "POINTS", "Accept above this. Default: the cheapest, unless it was set by hand.",
        values.number("a number of points", math.isfinite), is_promise=True)
    min_approval: float | None = _decision(
        "Lowest approval rate", "SHARE", "Accept at least this share of applicants.", values.share, is_promise=True)
    max_bad_rate: float | None = _decision(
        "Highest bad rate", "SHARE", "Highest bad rate among the accepted.", values.share, is_promise=True)
    refer_band: int = _decision(
        "Referral band", "POINTS", "Refer scores within this many points of the cut-off.", values.whole(0, 10**6), 0)
    grades: int | tuple[tuple[str, float], ...] | None = _decision(
        "Rating grades", "N", "How many grades, or each one's highest PD, such as A:0.01; B:0.03; C:1.", values.grades)
    rule: tuple[str, ...] = _decision(
        "Policy rule", "RULE", "A reject, refer or refer always rule, such as reject if Age < 18: Too young.",
        form="lines", is_promise=True)

    folds: int = _validation("Folds", "N", "Folds of the cross-validation.", values.whole(2, 20), 5)
    test: str | None = _validation(
        "Test table", "TABLE", "A second sheet or file to test on, in place of folds.", values.file, is_local=True)
    test_sheet: str | None = _validation(
        "Its sheet", "NAME", "The sheet of that file, if it has several tables.", is_local=True)
    date: str | None = _validation("Date column", "COLUMN", "Dates, for an out-of-time test on the latest quarter.")
    group: str | None = _validation("Fairness groups", "COLUMN", "Column to report approval and bad rates by.")
    incumbent: str | None = _validation(
        "Present score", "COLUMN", "The present score or decision, to compare with.", methods=CARD_METHODS)
    replaces: Any = _validation(  # noqa: RUF009
        "Card in use", "MODEL", "The .json file or workbook that Diff compares with. Default: the sheet Previous card.",
        values.source, is_local=True)
    bootstrap: int = _validation(
        "Bootstrap refits", "N", "Refits on resampled rows, for intervals on the points.", values.whole(0, 2000), 0,
        methods=CARD_METHODS)
    confidence: float = _validation("Confidence", "SHARE", "Level of the bounds and intervals.", values.share, 0.9)

    exclude: tuple[str, ...] = _columns("Exclude", "COLUMN", "Leave this column out.")
    include: tuple[str, ...] = _columns("Include", "COLUMN", "Use it although it would be left out, for any reason.")
    protected: tuple[str, ...] = _columns("Protected", "COLUMN", "One more protected attribute: it gets no points.")
    categorical: tuple[str, ...] = _columns("Categorical", "COLUMN", "Read this column's numbers as categories.")
    keep: tuple[str, ...] = _columns("Keep", "COLUMN", "Keep it on the card, however weak.", methods=CARD_METHODS)
    monotone: Mapping[str, str] = _by_column(
        "Trend", "COLUMN:up|down|peak|valley|none", "How the points go as the value rises. Default: found.",
        choices=("up", "down", "peak", "valley", "none"), methods=CARD_METHODS, is_promise=True, heading="Monotone")
    edges: Mapping[str, tuple[float, ...]] = _by_column(
        "Edges", "COLUMN:12;24", "Bin edges; an edge belongs to the bin above it.", values.edges, methods=CARD_METHODS)
    groups: Mapping[str, tuple[tuple[str, ...], ...]] = _by_column(
        "Groups", "COLUMN:a,b;c,d", "Categories that share a bin.", values.groups, is_free_text=True)
    special: Mapping[str, tuple[tuple[str, ...], ...]] = _by_column(
        "Special codes", "COLUMN:-7,-8;-9", "Special codes, with a bin for each group of them.", values.codes)
    reason: Mapping[str, str] = _by_column(
        "Reason", "COLUMN:TEXT", "Words for this characteristic as a reason for rejection.", methods=CARD_METHODS,
        is_free_text=True)
    order: Mapping[str, tuple[str, ...]] = _by_column(
        "Order", "COLUMN:a;b;c", "Ordered categories: only neighbours merge, and a trend applies.", values.order,
        methods=CARD_METHODS, is_free_text=True)
    blank: Mapping[str, str] = _by_column(
        "Blanks", "COLUMN:own|neutral|worst", "A blank's points. Default: its own, with no prize if it is rare.",
        choices=("own", "neutral", "worst"), methods=CARD_METHODS, heading="Blank")
    points: Mapping[str, tuple[tuple[str, int], ...]] = _by_column(
        "Points", "COLUMN:BIN=12;BIN=30", "Pinned points, by the bins' labels; none releases them.", values.pins,
        methods=CARD_METHODS, is_promise=True, is_free_text=True)

    origins: Mapping[str, Origin] = field(default_factory=dict, compare=False, repr=False)

    def origin(self, name: str) -> Origin:
        """Where an option's value came from. Of one that adds up, such as exclude, the highest source that added."""
        return self.origins.get(name, "default")

    def is_argument(self, name: str) -> bool:
        """Whether an option was given for this very run, as a flag or a keyword."""
        return self.origin(name) == "argument"

    @property
    def bad_values(self) -> tuple[str, ...]:
        return values.parted(self.bad or "")

    @property
    def ignored_values(self) -> tuple[str, ...]:
        return values.parted(self.ignore or "")

    @property
    def is_scaled(self) -> bool:
        """Whether the analyst has set any part of the scale."""
        return any(value is not None for value in (self.base_score, self.base_odds, self.pdo))
# fmt: on


OPTIONS = tuple(Option(**{**item.metadata, "name": item.name}) for item in fields(Options) if item.metadata)
