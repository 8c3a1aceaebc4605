"""Models read from JSON of any version. docs/deploy.md describes the fields."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from xlscore.errors import InputError, Place, XlscoreError
from xlscore.model.base import FORMAT_VERSION, Labels, Model, Record
from xlscore.model.bins_json import MOST_POINTS, characteristic_from_json, finite, text, whole
from xlscore.model.piecewise import PiecewiseModel
from xlscore.model.policy_json import policy_from_json
from xlscore.model.scorecard import IMPORTED, OddsCurve, ScoreBands, Scorecard
from xlscore.model.section import BY_BIN, Section, plain
from xlscore.model.segments import check_segments
from xlscore.table.text import fold
from xlscore.table.writing import Writing


def model_from_text(content: str | bytes, place: Place) -> Model:
    try:
        data = json.loads(content)
        if not isinstance(data, dict) or data.get("format") != "xlscore":
            raise InputError("this is not an xlscore card. Name a file that xlscore fit has saved.", place)
        version = known_version(data["format_version"], place)
        record = record_from_json(data["record"])
        model: Model
        if data["kind"] == "piecewise":
            model = replace(PiecewiseModel.from_json(data), record=record, version=version)
        else:
            model = card_from_json(data, record, version)
        return model.made_from(
            text(data.get("id", ""))
        )  # If the file was edited, it came from the one saved.
    except XlscoreError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise InputError(f"the card is damaged: {cause}. Restore it, or fit it again.", place) from None


def known_version(version: Any, place: Place) -> int:
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"the card has format version {version}, and this xlscore reads up to {FORMAT_VERSION}. Upgrade xlscore.",
            place,
        )
    return int(version)


def bands_from_json(data: Any) -> ScoreBands:
    return ScoreBands(
        tuple(map(finite, data["edges"])), tuple(plain(finite(count)) for count in data["counts"])
    )


def record_from_json(data: Any) -> Record:
    return Record(
        **{name: text(data[name]) for name in ("version", "data_hash", "identifier", "shape")},
        **{name: text(data.get(name, "")) for name in ("parent", "recalibration")},
        settings=dict(data["settings"]),
        classes=tuple(map(text, data["classes"])),
        sketch=tuple(int(finite(number)) % 2**32 for number in data["sketch"]),
        headers={name: text(header) for name, header in data.get("headers", {}).items()},
        figures=dict(data.get("figures", {})),
        writing={name: _writing_from_json(found) for name, found in data.get("writing", {}).items()},
        labels={name: _labels_from_json(found) for name, found in data.get("labels", {}).items()},
    )


def _labels_from_json(data: Any) -> Labels:
    pairs = ((code if isinstance(code, str) else finite(code), text(label)) for code, label in data["pairs"])
    return Labels(tuple(pairs), data["are_categories"] is True)


def _writing_from_json(data: Any) -> Writing:
    flags = (data[name] is True for name in ("has_thousands", "has_thousandths", "takes_percent"))
    has_thousands, has_thousandths, takes_percent = flags
    least, most = finite(data["least"]), finite(data["most"])
    first = data.get("comes_first", "")
    if first not in ("", "day", "month"):
        raise ValueError(f"{first!r} cannot come first in a date")
    return Writing(text(data["decimal"]), has_thousands, has_thousandths, takes_percent, least, most, first)


def load_model(path: Path) -> Model:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(
            f"it cannot be read ({error.strerror}). Check its name and folder.", Place(str(path))
        ) from None
    return model_from_text(content, Place(path.name))


def card_from_json(data: Any, record: Record, version: int) -> Scorecard:
    """Raises ``ValueError``, ``TypeError`` or ``LookupError`` if the data is malformed."""
    curve = data["odds_curve"]
    policy, record = policy_from_json(data.get("policy", {}), record)
    card = Scorecard(
        sections=tuple(_section_from_json(own, version) for own in data["characteristics"]),
        cutoff=finite(data["cutoff"]),
        curve=None
        if curve is None
        else OddsCurve(tuple(map(finite, curve["scores"])), tuple(map(finite, curve["log_odds"]))),
        method=text(data["method"]),
        refer_band=whole(data["refer_band"]),
        dimension=whole(data["dimension"]),
        vc_bound=None if data["vc_bound"] is None else finite(data["vc_bound"]),
        fitted_cutoff=None if data["fitted_cutoff"] is None else finite(data["fitted_cutoff"]),
        bands=bands_from_json(data["score_bands"]),
        record=record,
        inputs=text(data.get("inputs", "")),
        policy=policy,
        version=version,
    )
    check_card(card)
    return card


def check_card(card: Scorecard) -> None:
    """Raises ``ValueError`` with the cause unless the card as a whole can score."""
    names = [fold(section.name) for section in card.sections]
    if not names:
        raise ValueError("it has no characteristics")
    if len(set(names)) < len(names):
        raise ValueError(f'"{next(name for name in names if names.count(name) > 1)}" is on it twice')
    check_segments(card.sections)
    _check_curve(card)
    _check_policy(card)
    if len(card.bands.counts) != len(card.bands.edges) + 1 or not _rise(card.bands.edges):
        raise ValueError("its score bands must rise, and the last must be open")
    for points in (value for section in card.sections for value in (*section.points, *section.risk_points)):
        if abs(points) > MOST_POINTS or (card.method != IMPORTED and points != int(points)):
            raise ValueError(f"{points!r} is not a whole number up to {MOST_POINTS:,}")


def _check_curve(card: Scorecard) -> None:
    curve = card.curve
    if curve is None and (card.method != IMPORTED or card.policy.grades):
        raise ValueError("it has no odds curve")
    if curve and not (2 <= len(curve.scores) == len(curve.log_odds) and _rise(curve.scores)):
        raise ValueError("its odds curve needs two or more rising scores")


def _check_policy(card: Scorecard) -> None:
    if not _rise([grade.highest_pd for grade in card.policy.grades]):
        raise ValueError("the highest PDs of its grades must rise")
    for rule in card.policy.rules:
        if rule.verb not in ("reject", "refer", "refer always"):
            raise ValueError(f'"{rule}" is no rule')
    if not card.columns:  # To know them, every rule, amount and derived column is parsed.
        raise ValueError("it reads no column")


def _rise(numbers: Sequence[float]) -> bool:
    return all(a < b for a, b in pairwise(numbers))


def _section_from_json(data: Any, version: int) -> Section:
    characteristic = characteristic_from_json(data)
    entries = [*data["bins"], data["unseen"]]

    def numbers(name: str) -> Any:
        return tuple(plain(finite(entry[name])) for entry in entries)

    return Section(
        characteristic,
        reason=text(data["reason"]),
        terms=numbers("log_odds") if version == 1 and "log_odds" in entries[0] else None,
        referred=tuple(code for code, entry in enumerate(data["bins"]) if entry.get("referred") is True),
        **{name: numbers(name) for name in BY_BIN if name in entries[0]},
    )
