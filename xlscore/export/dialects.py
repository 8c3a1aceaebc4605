"""What differs between databases: quoting, cleaning text, reading numbers, and joining a row to its score."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

from xlscore.export.matching import CODE_PATTERN, CODE_WILDCARDS, DATE_PATTERN, NUMBER_PATTERN
from xlscore.table.text import number_text

# Tab, line feed, carriage return and the non-breaking space, for databases without regular expressions.
_SPACE_CODES = (9, 10, 13, 160)
_SPACES = r"[\s\u00a0]+"
# PostgreSQL fails on a number that is too large or too small.
_WITHIN_A_DOUBLE = (
    "^[+-]?([0-9]+([.][0-9]*)?|[.][0-9]+)(e[+-]?[01]?[0-9]{1,2})?$"
    "|^-?[1-9]([.][0-9]+)?e[+-]?(2[0-9][0-9]|30[0-7])$"
)
# Python's lower case of this capital is two characters. The databases give one, or leave it.
_DOTTED_I = "İ"
_ENDLESS_DAYS = "WHEN {0} = 'infinity' THEN 2958465 WHEN {0} = '-infinity' THEN -693593"
"""They are read as 9999-12-31 and 0001-01-01."""


class Dialect(ABC):
    """Standard SQL, as far as it goes. ``words`` are those that a column's text will be compared with."""

    quotes = ('"', '"')
    double = "DOUBLE"
    cast = "TRY_CAST"
    plus = "||"
    """Joins texts."""
    fence = ""
    """Ends a step, so that the planner does not repeat its work in each comparison of the next."""
    row = ""
    """A whole row as one value, where the steps hand it on instead of being joined to it."""
    regex = ""
    """Whether the text in its first ``{}`` fits the pattern in its second."""
    is_float = ""
    """Whether the column ``{}`` has a type that can hold NaN, where the database has NaN."""
    is_text = ""
    """Whether the column ``{}`` holds text, and not a number that was printed."""
    is_plain = ""
    """Whether the column ``{0}`` holds a number that can be cast as it is, where that saves much time."""

    def name(self, name: str) -> str:
        opening, closing = self.quotes
        return opening + name.replace(closing, closing * 2) + closing

    def literal(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    @abstractmethod
    def text(self, column: str, words: Sequence[str]) -> str:
        """A column of any type as lower-case text, with single spaces inside and none outside."""

    def is_number(self, text: str) -> str:
        return self.regex.format(text, NUMBER_PATTERN)

    def is_code(self, text: str) -> str:
        return self.regex.format(text, CODE_PATTERN)

    def number(self, text: str, column: str) -> str:
        return f"{self.cast}({text} AS {self.double})"

    @abstractmethod
    def day(self, text: str) -> str:
        """Excel's serial number for text that starts as 2024-01-31 does, or NULL."""

    def exact(self, number: float) -> str:
        """A constant that is this double to the last bit."""
        return figure(number)

    def as_double(self, value: str) -> str:
        return f"CAST({value} AS {self.double})"

    def concat(self, texts: Sequence[str]) -> str:
        """NULL if any of them is."""
        return f"({f' {self.plus} '.join(texts)})"

    def case(self, cases: Sequence[tuple[str, str]], otherwise: str | None) -> str:
        """The value beside the first condition that holds."""
        if not cases:
            return otherwise or "NULL"
        lines = [f"WHEN {test} THEN {value}" for test, value in cases]
        if otherwise:
            lines.append(f"ELSE {otherwise}")
        return (
            f"CASE {' '.join(lines)} END" if len(cases) == 1 else "\n    ".join(["CASE", *lines]) + "\n  END"
        )

    def chained(self, selects: Sequence[str]) -> str:
        """One query, in which each of these reads the one before."""
        query = selects[0]
        for k, select in enumerate(selects[1:], 1):
            query = "\n".join(filter(None, [select, "FROM (", query, self.fence, f") AS step_{k}"]))
        return query

    def once(self, expression: str) -> str:
        """An expression that a later step reads many times."""
        return expression

    def largest(self, values: Sequence[str], place: int) -> str:
        """The value in this place from the top, which is 1."""
        rows = ", ".join(f"({value})" for value in values)
        return f"(SELECT column1 FROM (VALUES {rows}) AS ranked ORDER BY 1 DESC LIMIT 1 OFFSET {place - 1})"

    def is_any(self, text: str, words: Sequence[str]) -> list[str]:
        """Conditions, of which one holds when the text is one of these words."""
        return self.among(text, [self.literal(word) for word in words])

    def among(self, value: str, literals: Sequence[str]) -> list[str]:
        """The condition that a value is one of these, or no condition if there are none."""
        if len(literals) > 1:
            return [f"{value} IN ({', '.join(literals)})"]
        return [f"{value} = {literal}" for literal in literals]

    def joined(self, table: str, outputs: Sequence[str], steps: str, own: Sequence[str]) -> str:
        """The statement, from the steps that work out ``outputs`` for the row called ``applicant``, and its ``own``."""
        return f"SELECT {', '.join([*outputs, *own])}\nFROM (\n{steps}\n) AS result"

    def _simple_case(self, text: str, words: Sequence[str]) -> str:
        """Prepares text for a ``lower`` that takes one letter at a time, where Python's does more."""
        if any(_DOTTED_I.lower() in word for word in words):
            return f"replace({text}, {self.literal(_DOTTED_I)}, {self.literal(_DOTTED_I.lower())})"
        return text


class SQLite(Dialect):
    double = "REAL"
    cast = "CAST"
    fence = "LIMIT -1 OFFSET 0"
    is_text = "typeof({}) = 'text'"

    def text(self, column: str, words: Sequence[str]) -> str:
        text = f"trim({self._simple_case(column, words)}, char(32, {', '.join(map(str, _SPACE_CODES))}))"
        if any(" " in word for word in words):
            text = _single_spaces(text, "char", self.plus)
        return f"lower({text})"

    def is_number(self, text: str) -> str:
        # The comparison converts the text only if all of it is a number.
        return f"CAST({text} AS REAL) = {text}"

    def is_code(self, text: str) -> str:
        return " OR ".join(f"{text} GLOB '{pattern}'" for pattern in CODE_WILDCARDS)

    def number(self, text: str, column: str) -> str:
        # As text, a REAL has only 15 digits.
        return f"CAST(iif(typeof({column}) = 'real', {column}, {text}) AS REAL)"

    def is_any(self, text: str, words: Sequence[str]) -> list[str]:
        # SQLite's lower() changes A to Z only.
        plain = [word for word in words if not _capitals(word)]
        patterns = [self.literal("".join(map(_glob, word))) for word in words if _capitals(word)]
        return super().is_any(text, plain) + [f"{text} GLOB {pattern}" for pattern in patterns]

    def chained(self, selects: Sequence[str]) -> str:
        # Before version 3.46 the parser's stack holds only 100 entries, which nested subqueries soon fill.
        first, *later = selects
        *steps, last = [first, *(f"{select}\nFROM step_{k}" for k, select in enumerate(later, 1))]
        named = ", ".join(f"step_{k} AS (\n{step}\n{self.fence}\n)" for k, step in enumerate(steps, 1))
        return f"WITH {named}\n{last}" if steps else last

    def joined(self, table: str, outputs: Sequence[str], steps: str, own: Sequence[str]) -> str:
        # A table-valued function is SQLite's only lateral join.
        unpacked = [f"json_extract(result.value, '$[{i}]') AS {name}" for i, name in enumerate(outputs)]
        listed, packed = ",\n  ".join([*unpacked, *own]), ", ".join(outputs)
        return (
            f"SELECT\n  {listed}\nFROM {table} AS applicant\n"
            f"CROSS JOIN json_each((SELECT json_array(json_array({packed})) FROM (\n{steps}\n))) AS result"
        )

    def day(self, text: str) -> str:
        return (
            f"CASE WHEN {text} GLOB '[1-9]???-??-??*' THEN julianday(substr({text}, 1, 10)) - 2415018.5 END"
        )

    def exact(self, number: float) -> str:
        # SQLite reads some long fractions one bit off, and divides whole numbers exactly.
        above, below = number.as_integer_ratio()
        if round(number, 5) == number or below > 2**124:
            return figure(number)
        first = min(below, 2**62)
        return f"(CAST({above} AS REAL) / {first} / {below // first})"


class DuckDB(Dialect):
    row = "struct_pack(*COLUMNS(*))"
    regex = "regexp_matches({}, '{}')"
    is_float = "typeof({}) IN ('FLOAT', 'DOUBLE')"
    is_text = "typeof({}) = 'VARCHAR'"
    is_plain = "typeof({0}) IN ('DOUBLE', 'BIGINT', 'INTEGER') AND isfinite(TRY_CAST({0} AS DOUBLE))"

    def day(self, text: str) -> str:
        day = f"TRY_CAST(substr({text}, 1, 10) AS DATE) - DATE '1899-12-30'"
        return f"CASE {_ENDLESS_DAYS.format(text)} ELSE {day} END"

    def largest(self, values: Sequence[str], place: int) -> str:
        return f"list_reverse_sort([{', '.join(values)}])[{place}]"

    def text(self, column: str, words: Sequence[str]) -> str:
        # A moment with a zone is printed in the session's. Its day is that of UTC, so as to be the same everywhere.
        written = f"CAST({column} AS VARCHAR)"
        in_utc = f"CAST(timezone('UTC', TRY_CAST({written} AS TIMESTAMPTZ)) AS VARCHAR)"
        written = self.case([(f"typeof({column}) = 'TIMESTAMP WITH TIME ZONE'", in_utc)], written)
        text = self._simple_case(written, words)
        return rf"lower(trim(regexp_replace({text}, '[\s\p{{Z}}]+', ' ', 'g')))"

    def among(self, value: str, literals: Sequence[str]) -> list[str]:
        # DuckDB makes a join of each longer IN or list_contains, and takes minutes over hundreds.
        if len(literals) > 3:
            return [f"COALESCE(list_position([{', '.join(literals)}], {value}), 0) > 0"]
        return super().among(value, literals)


class Postgres(Dialect):
    double = "double precision"
    cast = "CAST"
    fence = "OFFSET 0"
    regex = "{} ~ '{}'"
    is_float = "pg_typeof({}) = ANY (CAST('{{real, float8, numeric}}' AS regtype[]))"
    is_text = "pg_typeof({}) = ANY (CAST('{{text, varchar, bpchar}}' AS regtype[]))"

    def day(self, text: str) -> str:
        # A cast would stop the statement at the 30th of February.
        year, month, day = (f"CAST(substr({text}, {part}) AS integer)" for part in ("1, 4", "6, 2", "9, 2"))
        serial = f"make_date({year}, {month}, 1) + {day} - DATE '1899-12-31'"
        return f"CASE WHEN {text} ~ '{DATE_PATTERN}' THEN {serial} {_ENDLESS_DAYS.format(text)} END"

    def literal(self, text: str) -> str:
        # An escape string reads the same whatever standard_conforming_strings is.
        return "E" + super().literal(text.replace("\\", "\\\\")) if "\\" in text else super().literal(text)

    def text(self, column: str, words: Sequence[str]) -> str:
        # A cast spells a date as DateStyle says, and JSON always spells it as ISO does.
        types = ", ".join(f"CAST('{name}' AS regtype)" for name in ("date", "timestamp", "timestamptz"))
        is_date = f"pg_typeof({column}) IN ({types})"
        as_iso = f"replace(to_jsonb({column}) #>> '{{}}', 'T', ' ')"
        written = self.case([(is_date, as_iso)], f"CAST({column} AS text)")
        # What lower() does past A to Z depends on the locale, so the card's own letters are translated.
        text = self._simple_case(f'({written}) COLLATE "C"', words)
        text = f"lower(trim(regexp_replace({text}, {self.literal(_SPACES)}, ' ', 'g')))"
        if capitals := _capitals("".join(words)):
            return f"translate({text}, '{''.join(capitals)}', '{''.join(capitals.values())}')"
        return text

    def is_number(self, text: str) -> str:
        # Counting the digits in the pattern would make it many times as slow.
        return f"(length({text}) < 100 AND {self.regex.format(text, _WITHIN_A_DOUBLE)})"

    def joined(self, table: str, outputs: Sequence[str], steps: str, own: Sequence[str]) -> str:
        return _lateral(table, "CROSS JOIN LATERAL", steps, own)


class SQLServer(Dialect):
    """It writes each step's expressions into those of the next, and refuses one of over 65,535 parts.

    That stops at a subquery over several rows, so every step and the ranking are such subqueries.
    """

    quotes = ("[", "]")
    double = "float"
    plus = "+"
    # In style 2 a float has an exponent and 16 digits.
    is_text = "CONVERT(nvarchar(99), {}, 2) NOT LIKE '%._______________e%'"

    def day(self, text: str) -> str:
        day = f"DATEDIFF(day, '18991230', TRY_CAST(LEFT({text}, 10) AS date))"
        return f"CASE WHEN {text} LIKE '____-__-__%' THEN {day} END"

    def once(self, expression: str) -> str:
        return f"(SELECT MAX(term) FROM (VALUES ({expression}), (NULL)) AS terms(term))"

    def largest(self, values: Sequence[str], place: int) -> str:
        rows, order = (
            ", ".join(f"({value})" for value in values),
            f"ORDER BY strength DESC OFFSET {place - 1} ROWS",
        )
        return f"(SELECT strength FROM (VALUES {rows}) AS ranked(strength) {order} FETCH NEXT 1 ROWS ONLY)"

    def literal(self, text: str) -> str:
        return "N" + super().literal(text)

    def text(self, column: str, words: Sequence[str]) -> str:
        # A binary collation keeps accents apart, whatever the column's own does.
        # Style 121 spells every type of date as ISO does, where a cast makes "Jan 31 2024" of a datetime.
        text = self._simple_case(
            f"CONVERT(nvarchar(4000), {column}, 121) COLLATE Latin1_General_100_BIN2", words
        )
        return f"LOWER(LTRIM(RTRIM({_single_spaces(text, 'NCHAR', self.plus)})))"

    def is_number(self, text: str) -> str:
        return f"{text} LIKE '%[0-9]%' AND {text} NOT LIKE '%[^-+.0-9e]%'"

    def is_code(self, text: str) -> str:
        return " OR ".join(f"{text} LIKE '{pattern.replace('*', '%')}'" for pattern in CODE_WILDCARDS)

    def number(self, text: str, column: str) -> str:
        # As text a float has 6 digits. They stand for a 4-byte real, whose 0.7 would widen to 0.69999999.
        # The column itself is not cast, since for a date not even TRY_CAST compiles. Style 3 has all 17 digits of a
        # float, and style 2 all four decimals of money.
        digits = f"CONVERT(nvarchar(99), {column}, CASE WHEN {self.is_text.format(column)} THEN 2 ELSE 3 END)"
        wide = f"NULLIF(TRY_CAST({digits} AS float), TRY_CAST({text} AS real))"
        return f"COALESCE({wide}, TRY_CAST({text} AS float))"

    def joined(self, table: str, outputs: Sequence[str], steps: str, own: Sequence[str]) -> str:
        return _lateral(table, "CROSS APPLY", steps, own)


class Spark(Dialect):
    quotes = ("`", "`")
    row = "struct(*)"
    regex = "{} RLIKE '{}'"
    is_float = "typeof({}) IN ('float', 'double')"
    is_text = "typeof({}) = 'string'"

    def day(self, text: str) -> str:
        day = f"datediff(TRY_CAST(substr({text}, 1, 10) AS DATE), DATE '1899-12-30')"
        return f"CASE WHEN {text} LIKE '____-__-__%' THEN {day} END"

    def largest(self, values: Sequence[str], place: int) -> str:
        return f"element_at(sort_array(array({', '.join(values)}), false), {place})"

    def literal(self, text: str) -> str:
        # Spark replaces ${name} with a variable's value, even inside a literal.
        return "'" + re.sub(r"['\\]|(?<=\$)\{", r"\\\g<0>", text) + "'"

    def text(self, column: str, words: Sequence[str]) -> str:
        spaces = self.literal(r"[\s\p{Z}]+")
        return f"lower(trim(regexp_replace(CAST({column} AS STRING), {spaces}, ' ')))"


BY_NAME = {
    "sqlite": SQLite(),
    "duckdb": DuckDB(),
    "postgres": Postgres(),
    "sqlserver": SQLServer(),
    "spark": Spark(),
}


def figure(number: float) -> str:
    """A number as a literal. A long one gets an exponent, or it would be a decimal, and be rounded twice."""
    text = number_text(number)
    return f"{text}e0" if len(text) > 16 and "e" not in text else text


def _lateral(table: str, join: str, steps: str, own: Sequence[str]) -> str:
    return (
        f"SELECT {', '.join(['result.*', *own])}\nFROM {table} AS applicant\n{join} (\n{steps}\n) AS result"
    )


def _single_spaces(text: str, char: str, plus: str) -> str:
    """Each run of white space as one space: a mark follows every space, and only the last mark is left."""
    for code in _SPACE_CODES:
        text = f"replace({text}, {char}({code}), ' ')"
    mark = f"{char}(1)"
    return f"replace(replace(replace({text}, ' ', ' ' {plus} {mark}), {mark} {plus} ' ', ''), {mark}, '')"


def _capitals(text: str) -> dict[str, str]:
    """The capitals past A to Z of the letters in this text, each with its letter."""
    letters = sorted({letter for letter in text if not letter.isascii()})
    return {
        x.upper(): x for x in letters if len(x.upper()) == 1 and x.upper() != x and not x.upper().isascii()
    }


def _glob(character: str) -> str:
    choices = character + "".join(_capitals(character))
    return f"[{choices}]" if len(choices) > 1 or character in "*?[" else character
