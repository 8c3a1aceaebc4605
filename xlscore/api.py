"""The Python API. Each function takes the options of the command line as keywords.

``data`` is a path, a pandas or polars frame, a mapping of columns, or rows with a header.
"""

import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from xlscore.batch.destination import FilePath
from xlscore.batch.jobs import R, write_result, write_scores
from xlscore.errors import Note, XlscoreWarning
from xlscore.model.base import Model
from xlscore.table.book import Book
from xlscore.table.sources.opening import open_book
from xlscore.workflow import compare as comparing
from xlscore.workflow import export as exporting
from xlscore.workflow import fit as fitting
from xlscore.workflow import monitor as monitoring
from xlscore.workflow import score as scoring
from xlscore.workflow import setup
from xlscore.workflow import validate as validating
from xlscore.workflow.loading import load as load


def fit(data: Any, **options: Any) -> Any:
    """Learn a `Scorecard`, or with ``method="dipol"`` a `PiecewiseModel`. It only fits: see `fit_workbook`."""
    model, notes = fitting.fit_model(open_book(data), options)
    _warn(notes)
    return model


def fit_workbook(
    data: Any, output: FilePath | None = None, *, in_place: bool = False, **options: Any
) -> fitting.Fit:
    """Fit, validate and write the result sheets, as ``xlscore fit`` does.

    The result has ``model`` and ``to_json()``.
    """
    written = write_result(
        data, lambda book: fitting.fit(book, options), output, in_place=in_place, test=options.get("test")
    )
    _warn(written.notes)
    return written.result


def compare(data: Any, output: FilePath | None = None, **options: Any) -> comparing.Compared:
    """Every method on the same folds. With ``output``, a workbook gets the Compare sheet."""
    return _run(data, output, lambda book: comparing.compare(book, options), test=options.get("test"))


def check(data: Any, output: FilePath | None = None, **options: Any) -> setup.Check:
    """How each column is understood, and what looks wrong."""
    return _run(data, output, lambda book: setup.check(book, options))


def monitor(
    model: Model | FilePath, data: Any, output: FilePath | None = None, **options: Any
) -> monitoring.Monitored:
    """Drift against the training population, and the realised cost where outcomes are known."""
    return _run(
        data, output, lambda book: monitoring.monitor(_model(model), book, options), model_path=_path(model)
    )


def validate(
    model: Model | FilePath, data: Any, output: FilePath | None = None, **options: Any
) -> validating.Validated:
    """Held-out figures for a card with its edits, on its training table or on a later one."""
    return _run(
        data, output, lambda book: validating.validate(_model(model), book, options), model_path=_path(model)
    )


def score_file(
    model: Model | FilePath, data: Any, output: FilePath | None = None, **options: Any
) -> scoring.Tally:
    """Write scores and decisions to a CSV file or a workbook, as ``xlscore score`` does."""
    written = write_scores(_model(model), data, options, output, model_path=_path(model))
    _warn(written.notes)
    return written.result


def export_card(
    model: Model | FilePath, to: str = "sql", *, dialect: str = "sqlite", table: str = "applicants"
) -> str:
    """A card as one SQL ``SELECT``, or as a PMML Scorecard."""
    return exporting.export(_model(model), to, dialect, table)


def _run(data: Any, output: FilePath | None, use_case: Callable[[Book], R], **inputs: Any) -> R:
    if output is None:
        return use_case(open_book(data))
    written = write_result(data, use_case, output, **inputs)
    _warn(written.notes)
    return written.result


def _model(model: Model | FilePath) -> Model:
    return model if isinstance(model, Model) else load(model)


def _path(model: Model | FilePath) -> Path | None:
    return None if isinstance(model, Model) else Path(model)


def _warn(notes: Iterable[Note]) -> None:
    for note in notes:
        if note.level == "warning":
            warnings.warn(str(note), XlscoreWarning, stacklevel=3)
