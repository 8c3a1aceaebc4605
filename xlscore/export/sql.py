"""A card as one SELECT statement, which works in `STEPS`, each a subquery of the next."""

import re
import unicodedata
from collections.abc import Sequence

from xlscore.errors import InputError
from xlscore.export.dialects import BY_NAME, Dialect, figure
from xlscore.export.sql_cells import Sql
from xlscore.model.decision import MOST_REASONS
from xlscore.model.hosts import rendered
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.sample.expression import Condition, Term
from xlscore.table.sources.database import name_parts

DIALECTS = tuple(BY_NAME)
STEPS = {
    "text": "Each column as trimmed, lower-case text, which is empty for a blank",
    "number": "The number that the text holds, if any",
    "bins": "The row of the card for each characteristic, and whom each rule catches",
    "totals": "The points of those rows",
    "decisions": "The rules, then the referrals, then the cut-off",
    "ranks": "The probability of default, and the strength of each reason that applies",
    "strongest": "The strongest reasons",
    "result": "The results",
}


def to_sql(card: Scorecard, dialect: str = "sqlite", table: str = "applicants") -> str:
    """One SELECT that gives what a scored table has, then the table's own columns."""
    speech = _dialect(dialect)
    return scoring_select(card, dialect, ".".join(speech.name(part) for part in name_parts(table)))


def scoring_select(card: Scorecard, dialect: str, source: str) -> str:
    """The same, where ``source`` is SQL for what follows FROM."""
    speech = _dialect(dialect)
    steps = _Steps(card, speech, with_reasons=True)
    return speech.joined(source, list(steps.steps["result"]), steps.nested(source)) + "\n"


def scoring_steps(card: Scorecard, dialect: str, source: str, keep: Sequence[str] = ()) -> str:
    """A SELECT to aggregate over, without reasons. ``source`` is SQL for what follows FROM.

    It gives the card's results, ``unseen`` as 0 or 1, ``bin_0`` onward, and the columns ``keep`` as ``kept_0`` onward.
    """
    speech = _dialect(dialect)
    steps = _Steps(card, speech, with_reasons=False)
    kept = [f"applicant.{speech.name(name)} AS kept_{k}" for k, name in enumerate(keep)]
    return speech.joined(source, list(steps.steps["result"]), steps.nested(source), kept)


def expression(node: Term | Condition, dialect: str, alias: str = "loans") -> str:
    """Arithmetic as a double or NULL, or a condition as a predicate, over the columns of the row ``alias``."""
    host = Sql(_dialect(dialect), alias)
    return host.value(rendered(host, node))


class _Steps(Sql):
    """The select lists of a card's steps."""

    def __init__(self, card: Scorecard, dialect: Dialect, with_reasons: bool) -> None:
        super().__init__(dialect, card=card)
        self.card, self.decider = card, card.decider(self)
        self.steps: dict[str, dict[str, str]] = {name: {} for name in STEPS}
        self.names: dict[str, str] = {}
        self.used: set[str] = set()
        self.by_answer = with_reasons
        items = [item.answers if with_reasons else item for item in card.characteristics]
        self.bins = [self._add("bins", item.name, "bin", dialect.once(self.bin(item))) for item in items]
        self.catches = [
            self._add("bins", "rule", "catch", self.first([(rendered(self, rule.tree), 1)], 0)) + " = 1"
            for rule in card.policy.rules
        ]
        self._add_results()
        if with_reasons:
            self._add_reasons()
        else:
            self.steps["result"] |= {"unseen": "unseen"} | {f"bin_{j}": x for j, x in enumerate(self.bins)}

    def named(self, column: str, reading: str, expression: str) -> str:
        if expression not in self.names:
            self.names[expression] = self._add(reading, column, reading, self.dialect.once(expression))
        return self.names[expression]

    def nested(self, table: str) -> str:
        """Each step hands on what a later one reads."""
        steps = [(name, own) for name, own in self.steps.items() if own]
        lines = [f"FROM {table} AS applicant"] if self.dialect.row else []
        row = [f"{self.dialect.row} AS applicant"] if self.dialect.row else []
        carried: list[str] = []
        for k, (name, own) in enumerate(steps):
            wanted = set(
                re.findall(r"\w+", " ".join(x for _, later in steps[k + 1 :] for x in later.values()))
            )
            carried = [alias for alias in carried if alias in wanted]
            columns = [alias if alias == sql else f"{sql} AS {alias}" for alias, sql in own.items()]
            lines = [f"SELECT /* {STEPS[name]} */", "  " + ",\n  ".join([*row, *carried, *columns]), *lines]
            if name != "result":
                lines = ["FROM (", *lines, *filter(None, [self.dialect.fence]), f") AS {name}_step"]
            row, carried = ["applicant"] * len(row), [*carried, *own]
        return "\n".join(lines)

    def _add_results(self) -> None:
        card, steps, sections = self.card, self.steps, self.card.sections
        totals = steps["totals"]
        totals["score"] = self._sum([section.points for section in sections])
        if card.has_deal:
            totals["deal_points"] = self._sum([section.deal_points for section in sections])
        unseen = [self._lookup(j, section.is_unseen.tolist(), 0) for j, section in enumerate(sections)]
        for name in card.rule_numbers:
            is_word = f"{self.number(name)} IS NULL AND NOT {self.is_blank(name)}"
            unseen.append(self._add("bins", name, "unseen", self.first([(is_word, 1)], 0)))
        totals["unseen"] = f"SIGN({self.total(unseen)})"
        risk = "(score - deal_points)" if card.has_deal else "score"
        steps["decisions"]["decision"] = self.decider.decision("score", "unseen = 1", self.catches)
        steps["decisions"]["risk_score"] = risk
        if card.has_pd_terms:
            totals["log_odds"] = self._sum([x.terms.log_odds if x.terms else None for x in sections])
        elif card.curve:
            steps["decisions"]["log_odds"] = self.decider.log_odds(
                risk, card.curve.scores, card.curve.log_odds
            )
        if card.has_pd:
            steps["ranks"]["pd"] = self.decider.pd("log_odds")
        steps["result"] = {name: name for name in ("score", "decision", *["pd"] * card.has_pd, "risk_score")}
        if card.policy.grades:
            steps["result"]["grade"] = self.decider.grade("pd")

    def _add_reasons(self) -> None:
        reasons = self.card.reasons
        own = [
            self._case(name, ranks.tolist(), 0)
            for name, ranks in zip(self.bins, reasons.by_answer, strict=True)
        ]
        applying = self.decider.reason_ranks(
            "decision", "score", "risk_score", self.catches, reasons.leading + own
        )
        hints = ["policy"] * len(reasons.leading) + [section.name for section in self.card.sections]
        ranks = [self._add("ranks", hint, "rank", rank) for hint, rank in zip(hints, applying, strict=True)]
        words = ["NULL", *map(self.dialect.literal, reasons.texts)]
        for place in range(1, MOST_REASONS + 1):
            self.steps["strongest"][f"rank_{place}"] = self.dialect.largest(
                [*["0"] * MOST_REASONS, *ranks], place
            )
            self.steps["result"][f"reason_{place}"] = self._case(f"rank_{place}", words, "NULL", "\n    ")

    def _sum(self, by_bin: Sequence[Sequence[float] | None]) -> str:
        return self.total([self._lookup(j, values) for j, values in enumerate(by_bin) if values])

    def _lookup(self, section: int, by_bin: Sequence[float], usual: float | None = None) -> str:
        own: Section = self.card.sections[section]
        codes = own.characteristic.answer_bins.tolist() if self.by_answer else range(len(by_bin))
        values = [float(by_bin[code]) for code in codes]
        return self._case(self.bins[section], values, values[-1] if usual is None else usual)

    def _case(self, code: str, values: Sequence[float | str], usual: float | str, gap: str = " ") -> str:
        """The value in the place ``code``, from 0."""

        def written(value: float | str) -> str:
            return value if isinstance(value, str) else figure(value)

        whens = [f"WHEN {k} THEN {written(value)}" for k, value in enumerate(values) if value != usual]
        return gap.join([f"CASE {code}", *whens, f"ELSE {written(usual)} END"]) if whens else written(usual)

    def _add(self, step: str, name: str, suffix: str, sql: str) -> str:
        """Under a plain, unused word that recalls a name, and is safe in every dialect."""
        ascii_name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        words = re.findall("[a-z0-9]+", ascii_name)
        stem = "_".join(words if words and words[0][0].isalpha() else ["column", *words])[:40]
        alias, count = f"{stem}_{suffix}", 1
        while alias in self.used:
            count += 1
            alias = f"{stem}_{count}_{suffix}"
        self.used.add(alias)
        self.steps[step][alias] = sql
        return alias


def _dialect(name: str) -> Dialect:
    if name not in BY_NAME:
        raise InputError(f'there is no SQL dialect "{name}". Use one of: {", ".join(DIALECTS)}.')
    return BY_NAME[name]
