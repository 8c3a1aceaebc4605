"""What differs between databases: quoting, cleaning text, reading numbers, and joining a row to its score."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

from xlscore.export.matching import CODE_PATTERN, CODE_WILDCARDS, NUMBER_PATTERN

# Tab, line feed, carriage return and the non-breaking space, for databases without regular expressions.
_SPACE_CODES = (9, 10, 13, 160)
_SPACES = r"[\s\u00a0]+"
# PostgreSQL fails on a number that is too large or too small.
_WITHIN_A_DOUBLE = (
    "^[+-]?([0-9]{1,99}([.][0-9]{0,99})?|[.][0-9]{1,99})(e[+-]?[01]?[0-9]{1,2})?$"
    "|^-?[1-9]([.][0-9]+)?e[+-]?(2[0-9][0-9]|30[0-7])$"
)
# Python's lower case of this capital is two characters. The databases give one, or leave it.
_DOTTED_I = "İ"


class Dialect(ABC):
    """Standard SQL, as far as it goes. ``words`` are those that a column's text will be compared with."""

    quotes = ('"', '"')
    double = "DOUBLE"
    cast = "TRY_CAST"
    fence = ""
    """Ends a step, so that the planner does not repeat its work in each comparison of the next."""
    row = ""
    """A whole row as one value, where the steps hand it on instead of being joined to it."""
    regex = ""
    """Whether the text in its first ``{}`` fits the pattern in its second."""
    is_float = ""
    """Whether the column ``{}`` has a type that can hold NaN, where the database has NaN."""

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

    def is_any(self, text: str, words: Sequence[str]) -> list[str]:
        """Conditions, of which one holds when the text is one of these words."""
        return self.among(text, [self.literal(word) for word in words])

    def among(self, value: str, literals: Sequence[str]) -> list[str]:
        """The condition that a value is one of these, or no condition if there are none."""
        if len(literals) > 1:
            return [f"{value} IN ({', '.join(literals)})"]
        return [f"{value} = {literal}" for literal in literals]

    def joined(self, table: str, outputs: Sequence[str], steps: str) -> str:
        """The statement, from the steps that work out ``outputs`` for the row called ``applicant``."""
        return f"SELECT {', '.join(outputs)}, applicant.*\nFROM (\n{steps}\n) AS result"

    def _simple_case(self, text: str, words: Sequence[str]) -> str:
        """Prepares text for a ``lower`` that takes one letter at a time, where Python's does more."""
        if any(_DOTTED_I.lower() in word for word in words):
            return f"replace({text}, {self.literal(_DOTTED_I)}, {self.literal(_DOTTED_I.lower())})"
        return text


class SQLite(Dialect):
    double = "REAL"
    fence = "LIMIT -1 OFFSET 0"

    def text(self, column: str, words: Sequence[str]) -> str:
        text = f"trim({self._simple_case(column, words)}, char(32, {', '.join(map(str, _SPACE_CODES))}))"
        if any(" " in word for word in words):
            text = _single_spaces(text, "char", "||")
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

    def joined(self, table: str, outputs: Sequence[str], steps: str) -> str:
        # A table-valued function is SQLite's only lateral join.
        unpacked = "".join(f"  json_extract(result.value, '$[{i}]') AS {x},\n" for i, x in enumerate(outputs))
        return (
            f"SELECT\n{unpacked}  applicant.*\nFROM {table} AS applicant\n"
            f"CROSS JOIN json_each((SELECT json_array(json_array({', '.join(outputs)})) FROM (\n"
            f"{steps}\n))) AS result"
        )


class DuckDB(Dialect):
    row = "struct_pack(*COLUMNS(*))"
    regex = "regexp_matches({}, '{}')"
    is_float = "typeof({}) IN ('FLOAT', 'DOUBLE')"

    def text(self, column: str, words: Sequence[str]) -> str:
        text = self._simple_case(f"CAST({column} AS VARCHAR)", words)
        return rf"lower(trim(regexp_replace({text}, '[\s\p{{Z}}]+', ' ', 'g')))"

    def among(self, value: str, literals: Sequence[str]) -> list[str]:
        # DuckDB makes a join of each longer IN or list_contains, and takes minutes over hundreds.
        if len(literals) > 3:
            return [f"list_position([{', '.join(literals)}], {value}) > 0"]
        return super().among(value, literals)


class Postgres(Dialect):
    double = "double precision"
    cast = "CAST"
    fence = "OFFSET 0"
    regex = "{} ~ '{}'"
    is_float = "pg_typeof({}) = ANY (CAST('{{real, float8, numeric}}' AS regtype[]))"

    def literal(self, text: str) -> str:
        # An escape string reads the same whatever standard_conforming_strings is.
        return "E" + super().literal(text.replace("\\", "\\\\")) if "\\" in text else super().literal(text)

    def text(self, column: str, words: Sequence[str]) -> str:
        # What lower() does past A to Z depends on the locale, so the card's own letters are translated.
        text = self._simple_case(f'CAST({column} AS text) COLLATE "C"', words)
        text = f"lower(trim(regexp_replace({text}, {self.literal(_SPACES)}, ' ', 'g')))"
        if capitals := _capitals("".join(words)):
            return f"translate({text}, '{''.join(capitals)}', '{''.join(capitals.values())}')"
        return text

    def is_number(self, text: str) -> str:
        return self.regex.format(text, _WITHIN_A_DOUBLE)

    def joined(self, table: str, outputs: Sequence[str], steps: str) -> str:
        return _lateral(table, "CROSS JOIN LATERAL", steps)


class SQLServer(Dialect):
    quotes = ("[", "]")
    double = "float"

    def literal(self, text: str) -> str:
        return "N" + super().literal(text)

    def text(self, column: str, words: Sequence[str]) -> str:
        # A binary collation keeps accents apart, whatever the column's own does.
        text = self._simple_case(f"CAST({column} AS nvarchar(4000)) COLLATE Latin1_General_100_BIN2", words)
        return f"LOWER(LTRIM(RTRIM({_single_spaces(text, 'NCHAR', '+')})))"

    def is_number(self, text: str) -> str:
        return f"{text} LIKE '%[0-9]%' AND {text} NOT LIKE '%[^-+.0-9e]%'"

    def is_code(self, text: str) -> str:
        return " OR ".join(f"{text} LIKE '{pattern.replace('*', '%')}'" for pattern in CODE_WILDCARDS)

    def number(self, text: str, column: str) -> str:
        # As text, a float has only 6 digits.
        return f"COALESCE(TRY_CAST({column} AS float), TRY_CAST({text} AS float))"

    def joined(self, table: str, outputs: Sequence[str], steps: str) -> str:
        return _lateral(table, "CROSS APPLY", steps)


class Spark(Dialect):
    quotes = ("`", "`")
    row = "struct(*)"
    regex = "{} RLIKE '{}'"
    is_float = "typeof({}) IN ('float', 'double')"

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


def _lateral(table: str, join: str, steps: str) -> str:
    return f"SELECT result.*, applicant.*\nFROM {table} AS applicant\n{join} (\n{steps}\n) AS result"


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
