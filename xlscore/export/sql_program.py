"""SQL as a host: a program's expressions as SQL, and its steps as the select lists of a chain of subqueries."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping

from xlscore.export.dialects import Dialect, figure
from xlscore.export.sql_cells import SqlCells
from xlscore.model.scorecard import Scorecard
from xlscore.program.cells import Reading
from xlscore.program.expressions import LIST_SEPARATOR, Apply, Choice, Constant, Largest, Lookup, Named
from xlscore.program.translator import Translator, fixed_number, varying_terms
from xlscore.table.text import fold

_LONGEST_ALIAS = 50


class Sql(Translator[str]):
    """Expressions over the columns of the row called ``row``, each whole in itself. A blank is NULL.

    A comparison with NULL is unknown and not false, which comes to the same everywhere but under NOT.
    """

    def __init__(
        self, dialect: Dialect, row: str, headers: Mapping[str, str], card: Scorecard | None = None
    ) -> None:
        super().__init__()
        self.dialect = dialect
        self.cells = SqlCells(dialect, row, headers, self.keep, card)

    def keep(self, name: str, sql: str) -> str:
        """What stands for this SQL from now on. Here it is written out wherever it is used."""
        return sql

    def derive(self, step: Named) -> None:
        """Makes a step one more column of the row."""
        sql = self.translate(step.expression)
        sql = self.keep(step.name, self.dialect.as_double(sql) if step.kind == "number" else sql)
        self.cells.derived[fold(step.name)] = sql, step.kind

    def step(self, node: Named) -> str:
        sql = self.translate(node.expression)
        if node.kind == "truth":
            return f"{self.keep(node.name, f'CASE WHEN {sql} THEN 1 ELSE 0 END')} = 1"
        return self.keep(node.name, sql)

    def reading(self, node: Reading) -> str:
        return self.cells.read(node)

    def constant(self, node: Constant) -> str:
        if isinstance(node.value, bool):
            return f"1 = {node.value:d}"
        return self._written(node.value)

    def apply(self, node: Apply) -> str:
        number = fixed_number(node)
        if number is not None:
            return figure(number)
        function, dialect = node.function, self.dialect
        parts = [*map(self.translate, varying_terms(node))]
        if function in ("abs", "floor"):
            return f"{function.upper()}({parts[0]})"
        if function in ("exp", "power"):
            return f"{function.upper()}({', '.join([dialect.as_double(parts[0]), *parts[1:]])})"
        if function == "not":
            return f"CASE WHEN {parts[0]} THEN 1 ELSE 0 END = 0"
        if function == "blank":
            return f"{parts[0]} IS NULL"
        if function == "list":
            each = (f"COALESCE({dialect.concat([dialect.literal(LIST_SEPARATOR), x])}, '')" for x in parts)
            return f"NULLIF(SUBSTRING({dialect.concat(list(each))}, {len(LIST_SEPARATOR) + 1}, 4000), '')"
        if function == "join":
            return dialect.concat(parts)
        # Whole numbers would be divided as such, and their product could overflow.
        if function == "/" or (function == "*" and not any(isinstance(x, Reading) for x in node.arguments)):
            parts[0] = dialect.as_double(parts[0])
        return f"({f' {function.upper()} '.join(parts)})"

    def choice(self, node: Choice) -> str:
        cases = [(self.translate(test), self.translate(value)) for test, value in node.cases]
        return self.dialect.case(cases, self.translate(node.otherwise) if node.otherwise else None)

    def lookup(self, node: Lookup) -> str:
        values = ["NULL" if value == "" else self._written(value) for value in node.values]
        # Of values that are equally common the last is left to ELSE, since most rows have no reason, which is first.
        [(commonest, _)] = Counter(reversed(values)).most_common(1)
        cases = [f"WHEN {place} THEN {value}" for place, value in enumerate(values) if value != commonest]
        if not cases:
            return commonest
        gap = "\n    " if node.kind == "text" else " "
        return gap.join([f"CASE {self.translate(node.index)}", *cases, f"ELSE {commonest} END"])

    def largest(self, node: Largest) -> str:
        numbers = [self.keep("rank", self.translate(number)) for number in node.among]
        return self.dialect.largest(["0", *numbers], node.place)  # SQLite names a list after its first item.

    def _written(self, value: float | str) -> str:
        return self.dialect.literal(value) if isinstance(value, str) else figure(value)


class SqlSteps(Sql):
    """Each step is a column of the first subquery that has all that it reads. The row is called ``applicant``."""

    def __init__(
        self,
        dialect: Dialect,
        headers: Mapping[str, str],
        derived: Iterable[Named],
        card: Scorecard | None = None,
    ) -> None:
        super().__init__(dialect, "applicant", headers, card)
        self._subqueries: list[dict[str, str]] = []
        self._levels: dict[str, int] = {}
        self._aliases: dict[str, str] = {}
        self._stems: Counter[str] = Counter()
        for step in derived:
            self.derive(step)

    def keep(self, name: str, sql: str) -> str:
        if sql in self._levels:
            return sql
        if sql not in self._aliases:
            alias = self._aliases[sql] = self._alias(name)
            level = 1 + max((self._levels.get(word, -1) for word in _words(sql)), default=-1)
            self._levels[alias] = level
            if level == len(self._subqueries):
                self._subqueries.append({})
            self._subqueries[level][alias] = self.dialect.once(sql)
        return self._aliases[sql]

    def select(self, source: str, outputs: Mapping[str, str], own: Iterable[str] = ("applicant.*",)) -> str:
        """The ``outputs`` for each row of ``source``, which is SQL for what follows FROM, and then its ``own``."""
        row = self.dialect.row
        lists = _select_lists([*self._subqueries, dict(outputs)])
        for k, columns in enumerate(lists if row else ()):
            columns.insert(0, "applicant" if k else f"{row} AS applicant")
        selects = ["SELECT\n  " + ",\n  ".join(columns) for columns in lists]
        if row:
            selects[0] += f"\nFROM {source} AS applicant"
        return self.dialect.joined(source, list(outputs), self.dialect.chained(selects), list(own))

    def _alias(self, name: str) -> str:
        """A plain, unused word that recalls a name. No dialect reserves a word that ends in a number."""
        ascii_name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        words = re.findall("[a-z0-9]+", ascii_name)
        stem = "_".join(words if words and words[0][0].isalpha() else ["column", *words])[:_LONGEST_ALIAS]
        self._stems[stem] += 1
        return f"{stem}_{self._stems[stem]}"


def _select_lists(subqueries: list[dict[str, str]]) -> list[list[str]]:
    """Each subquery's own columns, after those of earlier ones that a later one reads."""
    last_read = {word: k for k, own in enumerate(subqueries) for word in _words(" ".join(own.values()))}
    lists: list[list[str]] = []
    carried: list[str] = []
    for k, own in enumerate(subqueries):
        carried = [alias for alias in carried if last_read.get(alias, 0) > k]
        lists.append([*carried, *(f"{sql} AS {alias}" for alias, sql in own.items())])
        carried += own
    return lists


def _words(sql: str) -> list[str]:
    return re.findall(r"\w+", sql)
