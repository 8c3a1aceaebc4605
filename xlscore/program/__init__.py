"""Programs: named expressions over a table's columns, which every host can work out. They know nothing of credit.

A card, a rule and a derived column are each compiled to expressions once. numpy (`arrays`), a sheet's formulas, SQL
and PMML then each translate the few kinds in `expressions` and `cells`.
"""
