"""A scorecard as JSON. docs/formats.md describes the fields."""

from dataclasses import asdict
from itertools import pairwise
from typing import Any

from xlscore.model.base import Record
from xlscore.model.bins_json import characteristic_from_json, characteristic_to_json, finite, text
from xlscore.model.scorecard import BayesTerms, OddsCurve, ScoreBands, Scorecard, Section
from xlscore.table.text import fold

MOST_POINTS = 10**9
_OPTIONAL = ("fitted_points", "low", "high")


def card_to_json(card: Scorecard) -> dict[str, Any]:
    return {
        "method": card.method,
        "cutoff": card.cutoff,
        "fitted_cutoff": card.fitted_cutoff,
        "refer_band": card.refer_band,
        "dimension": card.dimension,
        "vc_bound": card.vc_bound,
        "odds_curve": asdict(card.curve),
        "score_bands": asdict(card.bands),
        "characteristics": [_section_to_json(section) for section in card.sections],
    }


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


def whole(value: Any) -> int:
    if not finite(value).is_integer() or abs(value) > MOST_POINTS:
        raise ValueError(f"{value!r} is not a whole number up to {MOST_POINTS:,}")
    return int(value)


def _section_to_json(section: Section) -> dict[str, Any]:
    data = characteristic_to_json(section.characteristic)
    data["unseen"] = {}
    columns = {"points": section.points, "good": section.good, "bad": section.bad}
    columns |= {name: getattr(section, name) for name in _OPTIONAL if getattr(section, name)}
    if section.terms:
        columns |= asdict(section.terms)
    for name, values in columns.items():
        for entry, value in zip([*data["bins"], data["unseen"]], values, strict=True):
            entry[name] = value
    return data | {"reason": section.reason}


def _section_from_json(data: Any) -> Section:
    characteristic = characteristic_from_json(data)
    entries = [*data["bins"], data["unseen"]]

    def wholes(name: str) -> tuple[int, ...]:
        return tuple(whole(entry[name]) for entry in entries)

    terms = None
    if "log_odds" in entries[0]:
        names = ("log_odds", "log_gain", "log_loss")
        terms = BayesTerms(*(tuple(finite(entry[name]) for entry in entries) for name in names))
    optional = {name: wholes(name) for name in _OPTIONAL if name in entries[0]}
    return Section(
        characteristic,
        wholes("points"),
        wholes("good"),
        wholes("bad"),
        text(data["reason"]),
        terms,
        **optional,
    )
