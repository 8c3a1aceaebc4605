"""Models read from JSON of any version. docs/deploy.md describes the fields."""

import json
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from xlscore.errors import InputError, Place, XlscoreError
from xlscore.model.base import FORMAT_VERSION, Model, Record
from xlscore.model.bins_json import characteristic_from_json, finite, text, whole
from xlscore.model.piecewise import PiecewiseModel
from xlscore.model.scorecard import OPTIONAL, BayesTerms, OddsCurve, ScoreBands, Scorecard, Section
from xlscore.table.text import fold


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


def load_model(path: Path) -> Model:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(
            f"it cannot be read ({error.strerror}). Check its name and folder.", Place(str(path))
        ) from None
    return model_from_text(content, Place(path.name))


def card_from_json(data: Any, record: Record) -> Scorecard:
    """Raises ``ValueError``, ``TypeError`` or ``LookupError`` if the data is malformed."""
    curve, bands = data["odds_curve"], data["score_bands"]
    card = Scorecard(
        sections=tuple(map(_section_from_json, data["characteristics"])),
        cutoff=finite(data["cutoff"]),
        curve=OddsCurve(tuple(map(finite, curve["scores"])), tuple(map(finite, curve["log_odds"]))),
        method=text(data["method"]),
        refer_band=whole(data["refer_band"]),
        dimension=whole(data["dimension"]),
        vc_bound=None if data["vc_bound"] is None else finite(data["vc_bound"]),
        fitted_cutoff=None if data["fitted_cutoff"] is None else finite(data["fitted_cutoff"]),
        bands=ScoreBands(tuple(map(finite, bands["edges"])), tuple(map(whole, bands["counts"]))),
        record=record,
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
    scores = card.curve.scores
    if not 2 <= len(scores) == len(card.curve.log_odds) or any(a >= b for a, b in pairwise(scores)):
        raise ValueError("its odds curve needs two or more rising scores")
    if len(card.bands.counts) != len(card.bands.edges) + 1 or any(
        a >= b for a, b in pairwise(card.bands.edges)
    ):
        raise ValueError("its score bands must rise, and the last must be open")


def _section_from_json(data: Any) -> Section:
    characteristic = characteristic_from_json(data)
    entries = [*data["bins"], data["unseen"]]

    def wholes(name: str) -> tuple[int, ...]:
        return tuple(whole(entry[name]) for entry in entries)

    terms = None
    if "log_odds" in entries[0]:
        names = ("log_odds", "log_gain", "log_loss")
        terms = BayesTerms(*(tuple(finite(entry[name]) for entry in entries) for name in names))
    optional = {name: wholes(name) for name in OPTIONAL if name in entries[0]}
    points, good, bad = map(wholes, ("points", "good", "bad"))
    return Section(characteristic, points, good, bad, text(data["reason"]), terms, **optional)
