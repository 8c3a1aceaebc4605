"""Which column holds the amount lent."""

import numpy as np

from xlscore.sample.language.expression import compute
from xlscore.sample.names import plain_words, vocabulary
from xlscore.table.table import Table

_AMOUNT = vocabulary(
    "amount amt amnt principal exposure ead limit betrag kreditbetrag montant importe monto bedrag"
)
_LENT = vocabulary("loan credit lent funded disbursed financed granted approved kredit darlehen")


def amount_lent(table: Table, loss: str | None) -> str | None:
    """The one column that the loss is worked out from, or else one that is named like an amount lent.

    A column that is the loss itself is only a part of the amount, unless its name says otherwise.
    """
    computed = compute(loss, table.take(np.arange(min(len(table), 1))), "loss") if loss else None
    terms = computed.columns if computed else ()
    if computed and len(terms) == 1 and not computed.is_column:
        return terms[0].name
    numbers = (column for column in (*terms, *table.columns) if column.kind == "number")
    return next((column.name for column in numbers if _is_named_so(column.name)), None)


def _is_named_so(name: str) -> bool:
    words = set(plain_words(name))
    return words == {"loan"} or (bool(words & _AMOUNT) and words <= _AMOUNT | _LENT)
