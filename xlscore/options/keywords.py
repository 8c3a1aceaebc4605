"""The options as keywords, with what Python callers may pass, for editors and type checkers."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal, TypedDict

Outcomes = str | float | Iterable[str | float] | None
Columns = str | Iterable[str] | None
ByColumn = Mapping[str, Any] | Columns
"""``{"age": "up"}``, or as on the command line, ``"age:up"``."""


class TableKeywords(TypedDict, total=False):
    sheet: str | None
    decimal: Literal[".", ","] | None
    encoding: str | None
    separator: str | None
    table: str | None
    query: str | None
    join: object
    key: str | None


class Keywords(TableKeywords, total=False):
    history: object
    month: str | None
    horizon: int | None
    label: str | None
    bad: Outcomes
    ignore: Outcomes
    bad_if: str | None
    where: str | None
    derive: str | Iterable[str] | None
    weight: str | float | None
    weight_kind: Literal["counts", "sampling"] | None
    customer: str | None
    bad_rate: float | None
    rejects: object
    reject_odds: float | None
    cost: str | None
    gain: str | float | None
    loss: str | float | None
    correct_cost: str | float | None
    cost_matrix: str | Mapping[Any, float] | None
    inputs: Literal["plain", "guided"] | None
    svm_c: float | None
    clusters: int | Iterable[int] | None
    resample: float | None
    seed: int | None
    base: object
    shape: Literal["strict", "free"] | None
    max_bins: int | None
    max_characteristics: int | None
    segment: str | None
    base_score: float | None
    base_odds: float | None
    pdo: float | None
    cutoff: float | Literal["none"] | None
    min_approval: float | None
    max_bad_rate: float | None
    refer_band: int | None
    grades: int | str | Mapping[str, float] | None
    rule: str | Iterable[str] | None
    folds: int | None
    test: str | PathLike[str] | None
    test_sheet: str | None
    date: str | None
    group: str | None
    incumbent: str | None
    replaces: object
    bootstrap: int | None
    confidence: float | None
    exclude: Columns
    include: Columns
    protected: Columns
    categorical: Columns
    keep: Columns
    monotone: ByColumn
    edges: ByColumn
    groups: ByColumn
    order: ByColumn
    special: ByColumn
    blank: ByColumn
    reason: ByColumn
    points: ByColumn


class MethodKeywords(Keywords, total=False):
    method: str | None
