"""The Python API. Each function takes the options of the command line as keywords."""

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Protocol, Unpack, overload

from xlscore.batch.destination import FilePath
from xlscore.batch.jobs import run
from xlscore.errors import Note, XlscoreWarning
from xlscore.model.base import Model
from xlscore.model.piecewise import PiecewiseModel
from xlscore.model.scorecard import Scorecard
from xlscore.options.keywords import Keywords, MethodKeywords, TableKeywords
from xlscore.workflow.compare import Compared
from xlscore.workflow.diff import Diff
from xlscore.workflow.document import Document
from xlscore.workflow.export import export
from xlscore.workflow.fit import Fit, fit_model
from xlscore.workflow.inputs.loading import load as load
from xlscore.workflow.inputs.loading import open_data
from xlscore.workflow.monitor import Monitored
from xlscore.workflow.recalibrate import Recalibrated
from xlscore.workflow.results.scored_rows import ScoreCounts
from xlscore.workflow.screen import Screened
from xlscore.workflow.setup import Check
from xlscore.workflow.validate import Validated
from xlscore.workflow.vintage import Vintage


class Frame(Protocol):
    @property
    def columns(self) -> object: ...


Data = str | os.PathLike[str] | Frame | Mapping[str, Iterable[object]] | Iterable[Iterable[object]]
CardMethod = Literal["pocket", "perceptron", "svm", "bayes", "auto"]


@overload
def fit(data: Data, *, method: CardMethod | None = None, **options: Unpack[Keywords]) -> Scorecard: ...
@overload
def fit(data: Data, *, method: Literal["dipol"], **options: Unpack[Keywords]) -> PiecewiseModel: ...
@overload
def fit(data: Data, *, method: str, **options: Unpack[Keywords]) -> Scorecard | PiecewiseModel: ...
def fit(data: Data, *, method: str | None = None, **options: Unpack[Keywords]) -> Model:
    """Learn a `Scorecard`, or with DIPOL a `PiecewiseModel`. It only fits: `fit_workbook` also validates.

    :param data: Past loans: a path, a pandas or polars frame, a mapping of columns, or rows with a header.
    :param method: The learner, or "auto" for the one whose card costs least in cross-validation.
    :param options: Those of ``xlscore fit``, with ``svm_c`` for ``--svm-c``.
    :raises InputError: If the table or an option is at fault.
    :raises FileError: If the file cannot be read.

    >>> loans = {"arrears": ["no", "yes"] * 100, "outcome": ["good", "bad"] * 80 + ["good"] * 40}
    >>> card = fit(loans, gain=1, loss=5)
    >>> card.predict({"arrears": ["no", "yes"]}).tolist()
    [True, False]
    """
    model, notes = fit_model(open_data(data, options), {**options, "method": method})
    _warn(notes)
    return model


def fit_workbook(
    data: Data, output: FilePath | None = None, *, in_place: bool = False, **options: Unpack[MethodKeywords]
) -> Fit:
    """Fit, validate and write the result sheets, as ``xlscore fit`` does. ``data`` and ``options`` are `fit`'s.

    :param output: The workbook to write. By default, NAME.scored.xlsx beside ``data``.
    :param in_place: Put the sheets in ``data`` itself.

    >>> fit_workbook("german_credit.xlsx", "result.xlsx").to_json()["rows"]
    1000
    """
    return _run("fit", data, options, output, in_place=in_place, write=True)


def compare(data: Data, output: FilePath | None = None, **options: Unpack[MethodKeywords]) -> Compared:
    """Every method on the same folds. With ``output``, a workbook gets the Compare sheet."""
    return _run("compare", data, options, output)


def check(data: Data, output: FilePath | None = None, **options: Unpack[MethodKeywords]) -> Check:
    """How each column is understood, and what looks wrong. With ``output``, a workbook gets the Check sheet."""
    return _run("check", data, options, output)


def screen(data: Data, output: FilePath | None = None, **options: Unpack[MethodKeywords]) -> Screened:
    """Every candidate's bins and strength. With ``output``, a workbook gets the Screen and Characteristics sheets."""
    return _run("screen", data, options, output)


def vintage(data: Data, output: FilePath | None = None, **options: Unpack[Keywords]) -> Vintage:
    """Vintage curves and roll rates, and the horizon and the definition of bad that they suggest.

    :param data: Loans with the option ``history``, a monthly history by itself, or loans with a date and an outcome.
    :param output: A workbook, which gets the Vintage sheet.
    """
    return _run("vintage", data, options, output)


def monitor(
    model: Model | FilePath, data: Data, output: FilePath | None = None, **options: Unpack[MethodKeywords]
) -> Monitored:
    """Drift of ``data`` against the training population, and the card's results where outcomes are known."""
    return _run("monitor", data, options, output, model)


def validate(
    model: Model | FilePath, data: Data, output: FilePath | None = None, **options: Unpack[MethodKeywords]
) -> Validated:
    """Held-out figures for a card with its edits, on its training table or on a later one."""
    return _run("validate", data, options, output, model)


def recalibrate(
    model: Model | FilePath,
    data: Data,
    output: FilePath | None = None,
    **options: Unpack[MethodKeywords],
) -> Recalibrated:
    """The same points with new PDs, a new cut-off and a new baseline. The result's ``model`` is the new card.

    :param data: Later loans, with their outcomes.
    :param output: A workbook for the new card and the Recalibration sheet.
    :param options: Among them ``cutoff``, which is by default the cheapest, unless the card's was set by hand.
    """
    return _run("recalibrate", data, options, output, model)


def diff(
    old: Model | FilePath,
    new: Model | FilePath,
    data: Data | None = None,
    output: FilePath | None = None,
    **options: Unpack[MethodKeywords],
) -> Diff:
    """What changed from one card to another. With ``output``, a workbook gets the Diff sheet.

    :param data: Applicants, for swap sets and grade migration. With outcomes they give the money and the Gini too.
    """
    return _run("diff", data, {**options, "replaces": old}, output, new)


def write_report(
    model: Model | FilePath, data: Data, output: FilePath | None = None, **options: Unpack[MethodKeywords]
) -> Document:
    """Write the model document, as ``xlscore report`` does.

    :param data: The loans that the card was learned from. The option ``test`` names later ones.
    :param output: The Word file. By default, NAME.docx beside ``data``.
    """
    return _run("report", data, options, output, model)


def import_card(card_table: Data, *, data: Data | None = None, **options: Unpack[Keywords]) -> Scorecard:
    """Read a card made elsewhere, from a table of characteristic, bin and points.

    :param data: Past loans, which give the card its PD and a baseline to monitor by.
    :param options: Among them ``cutoff``, which is by default the table's row Cut-off, or the best one on ``data``.

    >>> rows = [["Characteristic", "Bin", "Points"], ["Age", "<25", 10], ["Age", "25+", 30]]
    >>> import_card(rows, cutoff=20).predict({"Age": [19, 52]}).tolist()
    [False, True]
    """
    result = run("import", card_table, {**options, "data": data}).result
    _warn(result.notes)
    return result.model


def score_file(
    model: Model | FilePath,
    data: Data,
    output: FilePath | None = None,
    *,
    into: str | None = None,
    replace: bool = False,
    **options: Unpack[TableKeywords],
) -> ScoreCounts:
    """Write scores and decisions, as ``xlscore score`` does.

    :param model: A card, or the JSON file or workbook that holds one.
    :param output: A workbook, or a .csv or .parquet file. By default, NAME.scored.xlsx beside ``data``.
    :param into: In place of ``output``, a new table in the database of ``data``.
    :param replace: Whether that table is replaced if it exists.

    >>> score_file(fit("german_credit.xlsx"), "german_credit.xlsx", "scores.csv", sheet="Loans").decisions.total()
    1000
    """
    result = _run("score", data, {**options, "into": into, "replace": replace}, output, model, write=True)
    return getattr(result, "tally", result)


def export_card(
    model: Model | FilePath, to: str = "sql", *, dialect: str = "sqlite", table: str = "applicants"
) -> str:
    """A card as text: with ``to="sql"`` one ``SELECT`` from ``table``, with ``to="pmml"`` a PMML Scorecard."""
    return export(model if isinstance(model, Model) else load(model), to, dialect, table)


def _run(*arguments: Any, **keywords: Any) -> Any:
    written = run(*arguments, **keywords)
    _warn(written.notes, depth=4)
    return written.result


def _warn(notes: Iterable[Note], depth: int = 3) -> None:
    for note in notes:
        if note.level == "warning":
            warnings.warn(str(note), XlscoreWarning, stacklevel=depth)
