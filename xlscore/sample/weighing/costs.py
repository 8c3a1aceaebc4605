"""Each row's cost of a wrong decision, from whichever cost options are set."""

import math
from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError, Note, NoteCode, Place
from xlscore.options import Options
from xlscore.sample.language.expression import Computed, compute
from xlscore.sample.sample import Outcome, Sample
from xlscore.table.table import Table
from xlscore.table.text import category_key

ASSUMED_GAIN, ASSUMED_LOSS = "1", "5"
"""Where no costs are given. The ratio is that of Hofmann's cost matrix for German Credit."""
ASSUMPTION = Note(
    f"no costs were given, so a bad loan is taken to lose five times what a good one gains (gain {ASSUMED_GAIN}, "
    f"loss {ASSUMED_LOSS}). Give your own with the options gain and loss.",
    code=NoteCode.COSTS_ASSUMED,
)
_LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class Costs:
    cost: Floats
    gain: Floats | None = None
    loss: Floats | None = None
    matrix: Floats | None = None


def needs_assumed_costs(sample: Sample, options: Options) -> bool:
    """Equal costs would accept a PD of 50%, which no lender means. They stay for the papers' plain inputs."""
    is_given = options.cost or options.gain or options.cost_matrix or options.correct_cost
    if is_given or not (sample.outcome.is_binary and sample.outcome.has_bad):
        return False
    if options.inputs:
        return options.inputs != "plain"
    return not (sample.has_only_attributes or options.svm_c == math.inf)


def with_assumed_costs(options: Options) -> Options:
    """A card records these as it would any costs, so later tables are charged the same."""
    return replace(options, gain=ASSUMED_GAIN, loss=ASSUMED_LOSS)


def are_assumed(options: Options) -> bool:
    return (options.gain, options.loss) == (ASSUMED_GAIN, ASSUMED_LOSS) and options.origin(
        "gain"
    ) == "default"


def cost_columns(table: Table, options: Options) -> set[str]:
    """The columns that hold costs. Those that a gain or a loss is only worked out from stay predictors."""
    head = table.take(np.arange(min(len(table), 1)))
    names: set[str] = set()
    terms: set[str] = set()
    for option in ("cost", "gain", "loss", "correct_cost"):
        if text := getattr(options, option):
            computed = compute(text, head, option)
            holds_costs = computed.is_column or option == "cost"
            (names if holds_costs else terms).update(column.name for column in computed.columns)
    return names if options.cost else names - terms


def amount_columns(table: Table, options: Options) -> set[str]:
    """The columns that a gain or a loss reads."""
    head = table.take(np.arange(min(len(table), 1)))
    texts = filter(None, (options.gain, options.loss))
    return {column.name for text in texts for column in compute(text, head, "gain").columns}


def copies_of_cost(sample: Sample) -> list[str]:
    """Columns that hold the gain of each good row and the loss of each bad one, and so give the outcome away."""
    cost = np.abs(sample.cost)
    if not np.ptp(cost) or (
        sample.gain is not None and sample.loss is not None and np.allclose(sample.gain, sample.loss, atol=0)
    ):
        return []

    def is_copy(amounts: Floats) -> bool:
        total = amounts.sum()
        return bool(total) and np.allclose(amounts * (cost.sum() / total), cost, rtol=0.01, atol=0)

    return [column.name for column in sample.table.columns if is_copy(np.abs(column.numbers))]


def read_costs(table: Table, outcome: Outcome, labels: Ints, options: Options) -> Costs:
    """Costs of correct decisions enter only as the difference c − g (Geibel and Wysotzki, equation 2)."""
    is_good, every_row = labels > 0, np.ones(len(table), dtype=bool)
    if options.cost_matrix:
        if options.correct_cost:
            raise InputError(
                "the option cost_matrix holds the costs of correct decisions. Clear correct_cost."
            )
        return _from_matrix(_matrix(options.cost_matrix, outcome), labels)
    correct = row_values(options.correct_cost or "0", table, "correct_cost", every_row)
    if not (options.gain and options.loss):
        return Costs(row_values(options.cost or "1", table, "cost", every_row) - correct)
    if not outcome.has_bad:
        raise InputError("a gain and a loss need to know the bad outcome. Set the option bad.")
    gain = row_values(options.gain, table, "gain", is_good)
    loss = row_values(options.loss, table, "loss", ~is_good)
    cost = np.where(is_good, gain, loss) - correct
    # A correct cost is known only for the class that a row has, and so is an amount that was realised.
    is_realised = options.correct_cost or any(
        2 * np.sum(other > 0) < len(other) for other in (loss[is_good], gain[~is_good])
    )
    return Costs(cost) if is_realised else Costs(cost, gain, loss)


def check_costs(table: Table, outcome: Outcome, labels: Ints, cost: Floats) -> list[Note]:
    """Refuses costs that leave nothing to learn, and notes the zero and negative ones."""
    for label, name in enumerate(outcome.classes):
        costs = cost[labels == label]
        if not (costs > 0).any():
            cause = "zero or negative" if costs.any() else "zero"
            raise InputError(
                f'the costs of all rows with the outcome "{name}" are {cause}, so getting them wrong would lose '
                "nothing. Give this class its costs, as positive amounts.",
                Place(table.name),
            )
    notes = []
    if count := np.count_nonzero(cost == 0):
        notes.append(Note(f"{count:,} of the costs are zero: those rows are counted, but teach nothing."))
    if count := np.count_nonzero(cost < 0):
        notes.append(
            Note(
                f"{count:,} of the costs are negative: there the wrong decision pays, so those rows are learned "
                "as the other class. Every reported cost keeps its sign."
            )
        )
    return notes


def row_values(text: str, table: Table, option: str, is_needed: Flags) -> Floats:
    """An option's arithmetic, which must give a number wherever it is needed."""
    computed = compute(text, table, option)
    is_number = np.abs(computed.values) < _LARGEST
    faulty = np.flatnonzero(is_needed & ~is_number)
    if len(faulty):
        raise _no_number(computed, table, option, faulty)
    return np.where(is_number, computed.values, np.nan)


def _no_number(computed: Computed, table: Table, option: str, rows: Ints) -> InputError:
    row, what = int(rows[0]), option.replace("_", " ")
    others = f" The same holds in {len(rows) - 1:,} more of the rows." if len(rows) > 1 else ""
    for column in computed.columns:
        if np.isnan(column.numbers[row]):
            value = column.value(row)
            subject = f"the {what}" if computed.is_column else f'"{column.name}", which the {what} needs,'
            state = "blank or an error value" if value is None else f'"{value}", which is not a number'
            return InputError(
                f"{subject} is {state}. Enter a number, or remove the row.{others}", table.place(column, row)
            )
    return InputError(
        f"the {what} is no usable number, as after a division by zero. Mend the row or the option {option}.{others}",
        Place(table.name, int(table.row_numbers[row])),
    )


def _matrix(entries: tuple[tuple[str, str, float], ...], outcome: Outcome) -> Floats:
    """Entries that are not given are 1 for a wrong decision and 0 for a right one."""
    index = {"bad": 0, "good": 1} if outcome.is_binary else {}
    index |= {category_key(name): label for label, name in enumerate(outcome.classes)}
    matrix = 1 - np.eye(len(outcome.classes))
    for actual, decided, cost in entries:
        for name in (actual, decided):
            if category_key(name) not in index:
                raise InputError(
                    f'the option cost_matrix names "{name}", which is no outcome. '
                    f"Use: {', '.join(outcome.classes)}."
                )
        matrix[index[category_key(actual)], index[category_key(decided)]] = cost
    return matrix - np.diag(matrix)[:, None]


def _from_matrix(matrix: Floats, labels: Ints) -> Costs:
    cost = (matrix.sum(axis=1) / (len(matrix) - 1))[labels]
    if len(matrix) > 2:
        return Costs(cost, matrix=matrix)
    return Costs(cost, np.full(len(labels), matrix[1, 0]), np.full(len(labels), matrix[0, 1]))
