"""Models in versioned JSON files."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from xlscore.errors import InputError, Place, XlscoreError
from xlscore.model.base import Model, Record
from xlscore.model.bins_json import finite, text
from xlscore.model.card_json import card_from_json, card_to_json
from xlscore.model.piecewise import PiecewiseModel
from xlscore.model.scorecard import Scorecard
from xlscore.saving import atomic_write

FORMAT_VERSION = 1


def model_to_text(model: Model, indent: int | None = 1) -> str:
    if isinstance(model, Scorecard):
        kind, body = "scorecard", card_to_json(model)
    else:
        assert isinstance(model, PiecewiseModel)
        kind, body = "piecewise", model.to_json()
    head = {"format": "xlscore", "format_version": FORMAT_VERSION, "kind": kind}
    return json.dumps(
        head | body | {"record": asdict(model.record)}, indent=indent, ensure_ascii=False, allow_nan=False
    )


def model_from_text(content: str | bytes, place: Place) -> Model:
    try:
        data = json.loads(content)
        if not isinstance(data, dict) or data.get("format") != "xlscore":
            raise InputError("this is not an xlscore card. Name a file that xlscore fit has saved.", place)
        check_format_version(data["format_version"], place)
        record = record_from_json(data["record"])
        if data["kind"] == "piecewise":
            return replace(PiecewiseModel.from_json(data), record=record)
        return card_from_json(data, record)
    except XlscoreError:
        raise
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise InputError(f"the card is damaged: {cause}. Restore it, or fit it again.", place) from None


def check_format_version(version: Any, place: Place) -> None:
    if version != FORMAT_VERSION:
        raise InputError(
            f"the card has format version {version}, and this xlscore reads version {FORMAT_VERSION}. Upgrade xlscore.",
            place,
        )


def record_from_json(data: Any) -> Record:
    return Record(
        **{name: text(data[name]) for name in ("version", "data_hash", "identifier", "shape")},
        settings=dict(data["settings"]),
        classes=tuple(map(text, data["classes"])),
        sketch=tuple(int(finite(number)) % 2**32 for number in data["sketch"]),
    )


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    content = (model_to_text(model) + "\n").encode("utf-8", "backslashreplace")
    with atomic_write(Path(path)) as file:
        file.write(content)


def load_model(path: Path) -> Model:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(
            f"it cannot be read ({error.strerror}). Check its name and folder.", Place(str(path))
        ) from None
    return model_from_text(content, Place(path.name))
