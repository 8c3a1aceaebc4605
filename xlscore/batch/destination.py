"""Which file a result goes to, and keeping it from replacing what the user would miss."""

import os
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

from xlscore.errors import Note, Place, XlscoreError
from xlscore.model.scorecard import Scorecard
from xlscore.saving import atomic_write, check_writable
from xlscore.sources.opening import open_book
from xlscore.workflow.loading import find_model

FilePath = str | os.PathLike[str]


def target_of(
    source: Path | None, output: FilePath | None, in_place: bool, obstacle: str | None, model: Path | None
) -> Path:
    """``obstacle`` is why sheets cannot be added to ``source``; ``model`` is the file that the card came from."""
    if in_place and output:
        raise XlscoreError("both an output and in-place are asked for. Keep one of them.")
    if output:
        target = Path(output)
    elif source is None:
        raise XlscoreError("the data is not a file, so there is no folder for the result. Name an output.")
    elif in_place:
        target = source
    else:
        suffix = ".xlsm" if source.suffix.lower() == ".xlsm" and not obstacle else ".xlsx"
        target = source.with_name(f"{source.stem}.scored{suffix}")
        if is_same_file(target, model):
            target = source.with_name(f"{source.stem}.scored.2{suffix}")
    if obstacle and source and is_same_file(target, source):
        raise XlscoreError(
            f"the results cannot go in this file, because {obstacle}. Name a new .xlsx file as the output.",
            Place(source.name),
        )
    return target


def check_not_input(target: Path, *inputs: FilePath | None) -> None:
    """For outputs that would replace a file, and not add to it."""
    if any(is_same_file(target, path) for path in inputs):
        raise XlscoreError(
            "this is an input, and writing to it would lose it. Name another output.", Place(str(target))
        )
    check_writable(target)


def check_text_output(target: Path, *inputs: FilePath | None) -> None:
    """For JSON, SQL and PMML."""
    if target.suffix.lower().startswith((".xls", ".csv", ".ods")):
        raise XlscoreError(
            "this output is not a table, and must not replace one. End its name in .json, .sql or .pmml.",
            Place(str(target)),
        )
    check_not_input(target, *inputs)


def keep_earlier_card(target: Path, gets_a_model: bool) -> list[Note]:
    """Copies a workbook that is about to be replaced, if its card was edited by hand or has no successor."""
    model = None
    with suppress(XlscoreError):
        model = find_model(open_book(target)) if target.is_file() else None
    is_edited = isinstance(model, Scorecard) and bool(model.changes)
    if model is None or (gets_a_model and not is_edited):
        return []
    names = (target.with_stem(f"{target.stem}.earlier{number if number > 1 else ''}") for number in count(1))
    kept = next(name for name in names if not name.exists())
    with atomic_write(kept) as copy, target.open("rb") as original:
        shutil.copyfileobj(original, copy)
    message = (
        f"it held a card{' that was edited by hand' if is_edited else ''}, so it is kept as {kept.name}."
    )
    return [Note(message, Place(target.name), "warning")]


def is_same_file(first: Path, second: FilePath | None) -> bool:
    if second is None:
        return False
    try:
        return first.samefile(second)
    except (OSError, ValueError):
        return os.path.abspath(first) == os.path.abspath(second)  # noqa: PTH100 - resolve() may raise as well.
