"""A card as one SELECT statement.

It works in steps, each a subquery of the next: every column as clean text, the number that the text holds,
each characteristic's points, their sum, and the decision. Reading through text makes it independent of the
columns' types, and a value that has no bin gives NULL points, from which the referral follows.
"""

import math
import re
import unicodedata
from collections.abc import Sequence

from xlscore.errors import InputError
from xlscore.export.dialects import BY_NAME, Dialect
from xlscore.export.matching import blank_words, matches
from xlscore.model.bins import Characteristic
from xlscore.model.decision import decide
from xlscore.model.hosts import Infix
from xlscore.model.scorecard import OddsCurve, Scorecard, Section
from xlscore.table.text import BOOLEANS, number_text

DIALECTS = tuple(BY_NAME)
OUTPUTS = ("score", "decision", "pd")

# Databases limit an expression's depth, and a + b + c nests once per term.
_TERMS_PER_BRACKET = 25
_PD = (
    "1 / (1 + EXP(CAST(CASE WHEN ABS(log_odds) > 50 THEN 50 * SIGN(log_odds) ELSE log_odds END AS {}))) AS pd"
)
_QUOTED = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|\[(?:[^]]|]])+]'


def to_sql(card: Scorecard, dialect: str = "sqlite", table: str = "applicants") -> str:
    """One SELECT that gives ``score``, ``decision`` and ``pd``, then the table's own columns."""
    if dialect not in BY_NAME:
        raise InputError(f'there is no SQL dialect "{dialect}". Use one of: {", ".join(DIALECTS)}.')
    speech = BY_NAME[dialect]
    source = ".".join(speech.name(part) for part in _name_parts(table))
    steps = _Steps(card, speech)
    return speech.joined(source, OUTPUTS, steps.nested(source)) + "\n"


class _Steps(Infix):
    """The select lists of a card's steps."""

    def __init__(self, card: Scorecard, dialect: Dialect) -> None:
        self.card = card
        self.dialect = dialect
        self.stems: set[str] = set()
        self.texts: list[str] = []
        self.values: list[str] = []
        self.points: list[str] = []
        self.scored = [(self._add(section), section) for section in card.sections]

    def nested(self, table: str) -> str:
        steps = [
            ("result", "The probability of default", ["score", "decision", _PD.format(self.dialect.double)]),
            ("decisions", "Refer an unseen value, and scores in the band", self._decisions()),
            ("totals", "The sum of the points, which are neutral for an unseen value", self._totals()),
            ("points", "The card. NULL stands for a value that has no bin", self.points),
            ("numbers", "The number that the text holds, if any", self.values),
            ("texts", "Each column as trimmed, lower-case text, which is empty for a blank", self.texts),
        ]
        fence = [self.dialect.fence] if self.dialect.fence else []
        lines = [f"FROM {table} AS applicant"] if self.dialect.row else []
        row = f"{self.dialect.row} AS applicant"
        for name, comment, columns in reversed(steps):
            listed = ",\n".join(f"  {column}" for column in ([row] if self.dialect.row else []) + columns)
            lines = [f"SELECT /* {comment} */", listed, *lines]
            if name != steps[0][0]:
                lines = ["FROM (", *lines, *fence, f") AS {name}"]
            row = "applicant"
        return "\n".join(lines)

    def _add(self, section: Section) -> str:
        """Adds what works out a characteristic's points, and gives the stem of its names."""
        stem = self._stem(section.name)
        item = section.characteristic
        tests = self._group_tests(item) if item.kind == "group" else self._value_tests(item, stem)
        self.points.append(f"{_lookup(tests, section.points)} AS {stem}_points")
        if self.card.has_terms and section.terms:
            self.points.append(f"{_lookup(tests, section.terms.log_odds)} AS {stem}_log_odds")
        return stem

    def _value_tests(self, item: Characteristic, stem: str) -> list[tuple[str, int]]:
        found = matches(item)
        text, number = f"{stem}_text", f"{stem}_number"
        is_category = item.kind == "category"
        self._add_text(item.name, text, [word for match in found for word in match.words], is_category)
        self.values.append(text)
        if not is_category or item.special_numbers:
            codes = [(self.dialect.is_code(text), "NULL")] if is_category else []
            self.values.append(f"{self._number(item.name, text, codes)} AS {number}")
        tests = []
        for match in found:
            if not match.range:
                conditions = self.dialect.among(number, [_figure(value) for value in match.numbers])
                conditions += self.dialect.is_any(text, match.words)
            elif math.isfinite(match.range.upper):
                conditions = [f"{number} < {_figure(match.range.upper)}"]
            elif math.isfinite(match.range.lower):
                conditions = [f"{number} >= {_figure(match.range.lower)}"]
            else:
                conditions = [f"{number} IS NOT NULL"]
            tests += [(condition, match.code) for condition in conditions]
        return tests

    def _group_tests(self, item: Characteristic) -> list[tuple[str, int]]:
        flags = []
        for column in item.columns:
            stem = self._stem(column)
            text = f"{stem}_text"
            self._add_text(column, text, [], is_category=True)
            [is_blank] = self.dialect.is_any(text, blank_words(item))
            self.values.append(f"{self._number(column, text, [(is_blank, '0')])} AS {stem}_flag")
            flags.append(f"{stem}_flag")
        sizes = _sum([f"ABS({flag})" for flag in flags], " ")
        is_broken = f"COALESCE({sizes}, 0) <> 1"
        return [(is_broken, item.unseen), *((f"{flag} = 1", code) for code, flag in enumerate(flags))]

    def _add_text(self, name: str, alias: str, words: Sequence[str], is_category: bool) -> None:
        column = self._column(name)
        text = self.dialect.text(column, words)
        if is_category and self.dialect.is_float:
            # The word NaN is a category, but a float's NaN is a blank.
            is_float = self.dialect.is_float.format(column)
            text = f"NULLIF({text}, CASE WHEN {is_float} THEN 'nan' ELSE '' END)"
        self.texts.append(f"COALESCE({text}, '') AS {alias}")

    def _number(self, name: str, text: str, exceptions: list[tuple[str, str]]) -> str:
        whens = [*exceptions, (self.dialect.is_number(text), self.dialect.number(text, self._column(name)))]
        whens += [(f"{text} = '{word}'", str(value)) for word, value in BOOLEANS.items()]
        return _case(whens)

    def _totals(self) -> list[str]:
        points = [f"COALESCE({stem}_points, {section.points[-1]})" for stem, section in self.scored]
        is_unseen = _sum([f"{stem}_points" for stem, _ in self.scored])
        totals = [f"{_sum(points)} AS score", f"CASE WHEN {is_unseen} IS NULL THEN 1 ELSE 0 END AS unseen"]
        if self.card.has_terms:
            terms = [(stem, section.terms.log_odds[-1]) for stem, section in self.scored if section.terms]
            shares = [f"COALESCE({stem}_log_odds, {_figure(neutral)})" for stem, neutral in terms]
            totals.append(f"{_sum(shares)} AS log_odds")
        return totals

    def _decisions(self) -> list[str]:
        decision = decide(self, "score", "unseen = 1", self.card.cutoff, self.card.refer_band)
        log_odds = "log_odds" if self.card.has_terms else f"{_log_odds(self.card.curve)} AS log_odds"
        return ["score", f"{decision} AS decision", log_odds]

    def first(self, cases: Sequence[tuple[str, str]], otherwise: str) -> str:
        return _case(cases, otherwise)

    def word(self, words: Sequence[str], code: int) -> str:
        return self.dialect.literal(words[code])

    def _column(self, name: str) -> str:
        return f"applicant.{self.dialect.name(name)}"

    def _stem(self, name: str) -> str:
        """A plain, unused word that recalls a name, and is safe in every dialect."""
        words = re.findall(
            "[a-z0-9]+", unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        )
        plain = "_".join(words if words and words[0][0].isalpha() else ["column", *words])[:40]
        stem, count = plain, 1
        while stem in self.stems:
            count += 1
            stem = f"{plain}_{count}"
        self.stems.add(stem)
        return stem


def _case(whens: Sequence[tuple[str, str]], otherwise: str = "") -> str:
    lines = [f"WHEN {test} THEN {value}" for test, value in whens] + [f"ELSE {otherwise}"] * bool(otherwise)
    return "CASE" + "".join(f"\n    {line}" for line in lines) + "\n  END"


def _lookup(tests: list[tuple[str, int]], values: Sequence[float]) -> str:
    """The value for the bin of the first test that holds. The last value, for no bin, is left as NULL."""
    return _case(
        [(test, _figure(values[code]) if code < len(values) - 1 else "NULL") for test, code in tests]
    )


def _sum(terms: list[str], gap: str = "\n    ") -> str:
    if len(terms) > _TERMS_PER_BRACKET:
        starts = range(0, len(terms), _TERMS_PER_BRACKET)
        return _sum([f"({_sum(terms[i : i + _TERMS_PER_BRACKET], gap)})" for i in starts], gap)
    return f"{gap}+ ".join(terms)


def _log_odds(curve: OddsCurve) -> str:
    x, y = curve.scores, curve.log_odds
    slopes = [(y[i + 1] - y[i]) / (x[i + 1] - x[i]) for i in range(len(x) - 1)]
    lines = [f"{_figure(y[i] - slope * x[i])} + {_figure(slope)} * score" for i, slope in enumerate(slopes)]
    whens = [(f"score < {_figure(knot)}", line) for knot, line in zip(x[1:-1], lines, strict=False)]
    return _case(whens, lines[-1]) if whens else lines[-1]


def _figure(number: float) -> str:
    """A number as a literal. A long one gets an exponent, or it would be a decimal, and be rounded twice."""
    text = number_text(number)
    return f"{text}e0" if len(text) > 16 and "e" not in text else text


def _name_parts(table: str) -> list[str]:
    """The parts of ``schema.table``. One that holds a dot is given in quotes, backticks or brackets."""
    part = rf"\s*({_QUOTED}|[^.\s][^.]*)\s*"
    if not re.fullmatch(rf"{part}(\.{part})*", table):
        raise InputError(
            f'"{table}" is not a table\'s name. Give one such as risk.applicants, or risk."loans 2.0".'
        )
    parts = [found.strip() for found in re.findall(rf"{part}(?:\.|$)", table)]
    return [
        name[1:-1].replace(name[-1] * 2, name[-1]) if re.fullmatch(_QUOTED, name) else name for name in parts
    ]
