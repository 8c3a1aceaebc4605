"""Opening the example workbook in Excel."""

import shutil
import tempfile
from itertools import count
from pathlib import Path
from typing import Any

from xlscore.workflow.example import example_path


def open_example(app: Any, source: Path | None = None) -> Any:
    """A copy, opened read-only so that Save asks where to keep it. Excel opens no two files of one name."""
    source = source or example_path()
    taken = {book.name.casefold() for book in app.books}
    names = (source.name if n == 1 else f"{source.stem} {n}{source.suffix}" for n in count(1))
    copy = Path(tempfile.mkdtemp(prefix="xlscore-")) / next(n for n in names if n.casefold() not in taken)
    shutil.copyfile(source, copy)
    return app.books.open(copy, read_only=True)
