"""SQL Server writes each step's expressions into the next, and refuses one of over 65,535 identifiers and constants."""

import pytest
import sqlglot
from sqlglot import exp

from tests.support.deployment import category, make_card, wide_case
from tests.support.policies import policy_case
from xlscore.export.sql import to_sql

MOST_PARTS = 65_535


def largest_expression(sql):
    """Once the steps are inlined, and ``CASE x WHEN`` repeats x. A subquery over several rows is one new column."""
    steps = [
        x
        for x in sqlglot.parse_one(sql, dialect="tsql").find_all(exp.Select)
        if not x.parent_select or is_step(x)
    ]
    sizes, found = {}, []

    def size(node):
        if isinstance(node, exp.Subquery):
            found.extend(size(row) for row in node.find(exp.Values).expressions)
            return 1
        if isinstance(node, exp.Column | exp.Literal | exp.National):
            return sizes.get(node.name, 1) if isinstance(node, exp.Column) and not node.table else 1
        parts = sum(map(size, node.iter_expressions()))
        if isinstance(node, exp.Case) and node.this:
            parts += size(node.this) * (len(node.args["ifs"]) - 1)
        if isinstance(node, exp.In):
            parts += size(node.this) * (len(node.expressions) - 1)
        return parts * (2 if isinstance(node, exp.Coalesce | exp.Nullif) else 1)

    for step in reversed(steps):
        sizes = {column.alias_or_name: size(column) for column in step.expressions}
        found += sizes.values()
    return max(found)


def is_step(select):
    return select.find_ancestor(exp.Alias) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [policy_case(0), policy_case(1), wide_case(40), [make_card(category("zip", *map(str, range(1000))))]],
    ids=["rules", "more rules", "wide", "many categories"],
)
def test_no_expression_grows_past_the_limit(case):
    assert 100 < largest_expression(to_sql(case[0], "sqlserver")) < MOST_PARTS
