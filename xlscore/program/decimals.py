"""Arithmetic as people do it, out of the few functions that every host has: on decimals, and on the calendar.

A double holds 0.35 only nearly, so 0.35 × 42,000 ÷ 12 comes to a hair under 1,225. Spreadsheets hide such errors
in ways of their own, and databases do not. These expressions remove them in the same way everywhere.
"""

from collections.abc import Sequence

from xlscore.program.expressions import Constant, Expression, call, choice, extreme, named, shared, total

RELATIVE_ERROR = 1e-12
"""Well above what rounding does to a few operations, and below a cent in a billion."""
LEAST_ERROR = 1e-10
"""Of a sum, in which large terms may have cancelled."""
MOST_ERROR = 1e-4
"""So that long account numbers that differ are never equal."""
_DECIMALS_BELOW = {1e4: 10, 1e8: 6, 1e12: 2}


def compared(sign: str, left: Expression, right: Expression, terms: Sequence[Expression] = ()) -> Expression:
    """Numbers that differ by no more than a rounding error are equal.

    Where anything is added or subtracted, ``terms`` are the outermost terms of both sides. The error then goes with
    their size, and not with the result's.
    """
    limit = next((side.value for side in (right, left) if isinstance(side, Constant)), None)
    error: Expression
    if len(terms) <= 2 and isinstance(limit, float | int):
        error = Constant(min(RELATIVE_ERROR * abs(limit) + (LEAST_ERROR if terms else 0), MOST_ERROR))
        if not error.value:
            return call(sign, left, right)
    else:
        size = total(call("abs", term) for term in (terms if len(terms) > 2 else [right]))
        error = call("*", size, RELATIVE_ERROR)
        error = extreme("min", call("+", error, LEAST_ERROR) if terms else error, Constant(MOST_ERROR))
    if sign in ("=", "<>"):
        return call("<=" if sign == "=" else ">", call("abs", call("-", left, right)), error)
    excess = call("-", left, right) if sign in (">", "<=") else call("-", right, left)
    return call(">" if sign in ("<", ">") else "<=", excess, error)


def rounded(number: Expression) -> Expression:
    """To ten decimals, and at most 14 digits, so that a value on a bin's edge is exactly that edge."""
    number = shared(number)
    scales = [
        (call("<", call("abs", number), below), 10.0**digits) for below, digits in _DECIMALS_BELOW.items()
    ]
    scale = named("Scale", choice(scales, 1))
    return call("/", call("floor", call("+", call("*", number, scale), 0.5)), scale)


def months_between(start: Expression, end: Expression) -> Expression:
    """Whole months from one day to another, as Excel's DATEDIF counts them. They are negative if the end is earlier."""
    span = named("Months", call("-", _month_and_day(end), _month_and_day(start)))
    return choice([(call("<", span, 0), call("-", 0, call("floor", call("abs", span))))], call("floor", span))


def _month_and_day(serial: Expression) -> Expression:
    """A count of months, plus the day of the month in 32nds.

    Years start in March, so that a leap day comes last. Adding back the leap days that centuries skip makes every
    four years 1,461 days long, and from March on every five months have 153 days.
    """
    days = named("Days", call("+", call("floor", serial), 693_899))
    centuries = named("Centuries", _whole(days, 4, 3, 146_097))
    julian = named("Days", call("-", call("+", days, centuries), _whole(centuries, 1, 0, 4)))
    year = named("Year", _whole(julian, 4, 3, 1_461))
    day_of_year = named("Day", call("-", julian, _whole(year, 1_461, 0, 4)))
    month = named("Month", _whole(day_of_year, 5, 2, 153))
    day = call("-", day_of_year, _whole(month, 153, 2, 5))
    return named("Month and day", call("+", call("*", year, 12), month, call("/", day, 32)))


def _whole(number: Expression, times: int, plus: int, over: int) -> Expression:
    return call("floor", call("/", call("+", call("*", number, times), plus), over))
