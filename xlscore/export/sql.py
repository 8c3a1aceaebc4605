"""A card as one SELECT statement."""

from collections.abc import Mapping, Sequence

from xlscore.errors import InputError
from xlscore.export.dialects import BY_NAME, Dialect
from xlscore.export.outputs import exported, exported_outputs
from xlscore.export.sql_program import Sql, SqlSteps
from xlscore.model.decision import MOST_REASONS
from xlscore.model.scorecard import Scorecard
from xlscore.program.expressions import Expression, Lookup, choice, named
from xlscore.sample.language.compiler import Compiler
from xlscore.sample.language.derived import Derivation, needed_for
from xlscore.sample.language.expression import Condition, Term, names
from xlscore.sample.timing.horizon import pd_meaning
from xlscore.table.coding import ValueLabels
from xlscore.table.sources.database import name_parts

DIALECTS = tuple(BY_NAME)


def to_sql(card: Scorecard, dialect: str = "sqlite", table: str = "applicants") -> str:
    """One SELECT that gives what a scored table has, then the table's own columns. A comment names the card."""
    speech = _dialect(dialect)
    select = scoring_select(card, dialect, ".".join(speech.name(part) for part in name_parts(table)))
    about = ". ".join(filter(None, [f"xlscore card {card.id}", pd_meaning(card.record.settings)]))
    return select.replace("SELECT", f"SELECT /* {about} */", 1)


def scoring_select(card: Scorecard, dialect: str, source: str) -> str:
    """The same, where ``source`` is SQL for what follows FROM."""
    card = exported(card)
    steps = _steps(card, dialect)
    outputs = {}
    for name, step in exported_outputs(card).items():
        outputs[name] = steps.translate(step)
        if name == "reason_1":  # A small card has fewer reasons, and the statement the same columns.
            outputs |= {f"reason_{place}": "NULL" for place in range(2, MOST_REASONS + 1)}
    return steps.select(source, outputs) + "\n"


def scoring_steps(card: Scorecard, dialect: str, source: str, keep: Sequence[str] = ()) -> str:
    """A SELECT to aggregate over, without reasons. ``source`` is SQL for what follows FROM.

    It gives the card's results; ``unseen`` and, for each rule, ``caught_0`` onward as 0 or 1; ``bin_0`` onward; and the
    columns ``keep`` as ``kept_0`` onward.
    """
    card = exported(card)
    steps, program = _steps(card, dialect), card.program
    outputs: dict[str, Expression] = {
        name: step
        for name, step in exported_outputs(card).items()
        if not name.startswith(("reason_", "expected_"))
    }
    outputs["unseen"] = choice([(program.is_unseen, 1)], 0)
    outputs |= {f"caught_{k}": choice([(caught, 1)], 0) for k, caught in enumerate(program.catches)}
    for j, (item, answer) in enumerate(zip(card.characteristics, program.answers, strict=True)):
        is_answer_a_bin = len(item.answer_bins) == item.unseen + 1
        outputs[f"bin_{j}"] = answer if is_answer_a_bin else Lookup(answer, item.answer_bins.tolist())
    kept = [f"applicant.{steps.dialect.name(name)} AS kept_{k}" for k, name in enumerate(keep)]
    return steps.select(source, {name: steps.translate(node) for name, node in outputs.items()}, kept)


def expression(
    node: Term | Condition,
    dialect: str,
    alias: str = "loans",
    headers: Mapping[str, str] | None = None,
    derivations: Sequence[Derivation] = (),
    labels: Mapping[str, ValueLabels] | None = None,
) -> str:
    """Arithmetic as a double or NULL, or a condition as a predicate, over the columns of the row ``alias``.

    ``headers`` has the table's own spelling of a column's name.
    """
    compiler, host = Compiler(labels), Sql(_dialect(dialect), alias, headers or {})
    # Written out in place, and unrounded: rounding would repeat each several times, and comparisons allow for errors.
    for derivation in needed_for(names(node), derivations):
        host.derive(named(derivation.name, compiler.term(derivation.tree)))
    compiled = compiler.condition(node) if isinstance(node, Condition) else compiler.term(node)
    return f"({host.translate(compiled)})"


def _steps(card: Scorecard, dialect: str) -> SqlSteps:
    return SqlSteps(_dialect(dialect), card.record.headers, card.program.derived, card)


def _dialect(name: str) -> Dialect:
    if name not in BY_NAME:
        raise InputError(f'there is no SQL dialect "{name}". Use one of: {", ".join(DIALECTS)}.')
    return BY_NAME[name]
