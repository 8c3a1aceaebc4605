"""What may get points. Protected attributes, leaks, another model's output and dead fields may not."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from xlscore.options import Options
from xlscore.sample.candidates import age
from xlscore.sample.candidates.dead_fields import find_dead_fields, opening_times
from xlscore.sample.candidates.leakage import find_leaks
from xlscore.sample.candidates.model_outputs import find_model_outputs
from xlscore.sample.candidates.one_hot import Group
from xlscore.sample.candidates.protected import AGE, NAMED, kind_of_column, kind_of_group
from xlscore.sample.language.derived import parse_derivations
from xlscore.sample.sample import Predictor, Sample
from xlscore.sample.weighing.counts import as_loans
from xlscore.table.table import Column, Table
from xlscore.table.text import fold

LEAK = "a leak, which gives the outcome away"
MODEL_OUTPUT = "another model's output, which the option incumbent compares the card with"
UNCLEAR_AGE = "age, in a form that does not tell who is 62 or over"

_LOANS_TO_JUDGE_BY = 20_000


def find_protected(
    columns: Sequence[Column],
    groups: Collection[Group],
    options: Options,
    sources: Mapping[str, Collection[str]],
) -> dict[str, str]:
    """Each column or group that holds a protected attribute, and which. Age is among them.

    ``sources`` gives the columns that each derived column reads. It is protected if one of them is.
    """
    named = set(map(fold, options.protected))
    group_of = {column.name: group for group in groups for column in group.columns}
    kinds: dict[str, str] = {}
    by_column: dict[str, str] = {}
    for column in columns:
        group = group_of.get(column.name)
        name = group.name if group else column.name
        kind = kinds.get(name) or (_kind_of_group(group) if group else _kind_of_column(column))
        inherited = [by_column[fold(source)] for source in sources.get(name, ()) if fold(source) in by_column]
        if inherited and (not kind or set(inherited) != {AGE}):
            kind = next((other for other in inherited if other != AGE), UNCLEAR_AGE)
        if named & {fold(name), fold(column.name)} and kind in (None, AGE):
            kind = NAMED
        if kind:
            kinds[name] = by_column[fold(column.name)] = kind
    return kinds


def why_protected(kind: str) -> str:
    return f"a protected attribute ({kind})"


def _kind_of_column(column: Column) -> str | None:
    if kind := kind_of_column(column):
        return kind
    if not age.holds_age(column):
        return None
    if column.kind == "text":
        return UNCLEAR_AGE if age.names_years(column.categories.labels) else AGE
    if age.seniors_among_numbers(column):
        return AGE
    return UNCLEAR_AGE if age.is_rescaled(column) else None


def _kind_of_group(group: Group) -> str | None:
    is_age = age.is_named_age(group.name) or all(age.is_named_age(column.name) for column in group.columns)
    kind = UNCLEAR_AGE if age.names_years([column.name for column in group.columns]) else AGE
    return kind_of_group(group) or (kind if is_age else None)


def with_seniors(predictor: Predictor, table: Table) -> Predictor:
    """An age, with the values that Regulation B's rule is about."""
    if predictor.kind == "group":
        columns = predictor.columns
        return replace(predictor, seniors=age.seniors_among_bands(columns, columns, predictor.has_rest))
    find = age.seniors_among_numbers if predictor.kind == "number" else age.seniors_among_categories
    return replace(predictor, seniors=find(table.column(predictor.name)))


def find_barred(
    sample: Sample, predictors: Sequence[Predictor], options: Options, amounts: Collection[str], whole: Table
) -> dict[str, str]:
    """The predictors that what they hold keeps off the card, each with the reason.

    ``whole`` also has the rows that are not learned from, among which the latest loans often are.
    """
    sample = as_loans(sample, _LOANS_TO_JUDGE_BY)
    lone = [sample.table.column(predictor.name) for predictor in predictors if predictor.kind != "group"]
    barred = dict.fromkeys(find_model_outputs(lone, sample.is_good), MODEL_OUTPUT)
    derivations = parse_derivations(options.derive)
    derived = {derivation.name for derivation in derivations}
    raw = [predictor for predictor in predictors if predictor.name not in derived]
    barred = _as_leaks(find_leaks(sample, raw, list(amounts))) | barred
    for derivation in derivations:
        sources = set(map(fold, derivation.reads))
        source = next((name for name in barred if fold(name) in sources), None)
        if source:
            barred.setdefault(derivation.name, f'worked out from "{source}", which is {barred[source]}')
    if derived - barred.keys():  # If one tells too much beside a raw column, the derived one is to blame.
        rest = [predictor for predictor in predictors if predictor.name not in barred]
        leaks = find_leaks(sample, rest, [predictor.name for predictor in raw])
        barred |= _as_leaks({name: evidence for name, evidence in leaks.items() if name in derived})
    dates = opening_times(whole, options.date)
    if dates is not None:
        barred = find_dead_fields(whole, predictors, dates) | barred
    return barred


def _as_leaks(evidence: Mapping[str, str]) -> dict[str, str]:
    return {name: f"{LEAK}: {own}" for name, own in evidence.items()}
