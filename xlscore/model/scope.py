"""The applicants that a card is for: the categories to which the option where held its training loans."""

from collections.abc import Collection, Sequence

from xlscore.sample import names as column_names
from xlscore.sample.language.tree import Among, Compare, Condition, Junction, Name, Number
from xlscore.table.text import fold, number_text

_NOT_AN_ANSWER = column_names.vocabulary(
    "sample split set dataset partition fold holdout subset train training test testing dev development validation "
    "oot keep include included exclude excluded exclusion valid duplicate outlier "
    "approved accepted booked funded disbursed granted declined rejected decision taken ntu cancelled withdrawn "
    "closed matured mature seasoned fraud indeterminate deceased stichprobe bewilligt échantillon muestra"
)
"""In a name or a value: how the sample was drawn, or what became of the application."""


def scope_of(conditions: Sequence[Condition], later_columns: Collection[str]) -> tuple[Among, ...]:
    """Of the parts of where, those that choose by a category that is known when someone applies.

    ``later_columns`` are known not to be such, as the outcome and the date are.
    """
    later = set(map(fold, later_columns))
    tests = filter(None, map(_as_categories, conditions))
    return tuple(test for test in tests if fold(test.name) not in later and _is_known_at_application(test))


def _as_categories(condition: Condition) -> Among | None:
    match condition:
        case Among():
            return condition
        case Compare("=" | "<>" as sign, Name(name), Number(value, False)):
            return Among(name, (number_text(value),), is_negated=sign == "<>")
        case Junction("or", parts):
            tests = [test for test in map(_as_categories, parts) if test and not test.is_negated]
            if len(tests) == len(parts) and len({fold(test.name) for test in tests}) == 1:
                return Among(tests[0].name, tuple(value for test in tests for value in test.values))
    return None


def _is_known_at_application(test: Among) -> bool:
    words = set(column_names.plain_words(test.name))
    if not column_names.is_quantity(test.name) and column_names.is_time(test.name):
        return False
    if column_names.is_outcome(test.name) or column_names.hints_at_outcome(test.name):
        return False
    return not (words | set(map(fold, test.values))) & _NOT_AN_ANSWER
