"""A card's policy from JSON of any version."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from xlscore.errors import InputError
from xlscore.model.base import Record
from xlscore.model.bins_json import finite, text
from xlscore.model.decision import DEAL_REASON, Grade, Policy, Rule, as_refer_always
from xlscore.model.inputs import Input
from xlscore.sample.language.expression import Among
from xlscore.sample.language.parser import bracketed, parse_arithmetic


def policy_from_json(data: Any, record: Record) -> tuple[Policy, Record]:
    """Before format version 3 every refer rule referred always, so the record's settings are brought up to date too."""
    usual_deal = data.get("usual_deal")
    policy = Policy(
        tuple(Grade(text(grade["name"]), finite(grade["highest_pd"])) for grade in data.get("grades", ())),
        tuple(map(_rule, data.get("rules", ()))),
        None if usual_deal is None else finite(usual_deal),
        text(data.get("deal_reason", DEAL_REASON)),
    )
    if "scope" not in data:
        return _of_older_card(policy, record)
    scope = (
        Among(text(x["name"]), tuple(map(text, x["values"])), x["is_negated"] is True) for x in data["scope"]
    )
    inputs = None if data["inputs"] is None else tuple(map(_input, data["inputs"]))
    return replace(
        policy, scope=tuple(scope), gain=text(data["gain"]), loss=text(data["loss"]), inputs=inputs
    ), record


def _of_older_card(policy: Policy, record: Record) -> tuple[Policy, Record]:
    settings = dict(record.settings)
    if rules := settings.get("rule"):
        settings["rule"] = (
            as_refer_always(rules) if isinstance(rules, str) else [*map(as_refer_always, rules)]
        )
    gain, loss = _amounts(settings)
    return replace(policy, gain=gain, loss=loss, inputs=None), replace(record, settings=settings)


def _amounts(settings: Mapping[str, Any]) -> list[str]:
    """An option could be a column's name as it stands, which arithmetic needs in brackets."""
    if not settings.get("gain") or not settings.get("loss") or settings.get("correct_cost"):
        return ["", ""]
    amounts = [str(settings["gain"]), str(settings["loss"])]
    for k, amount in enumerate(amounts):
        try:
            parse_arithmetic(amount, "gain")
        except InputError:
            amounts[k] = bracketed(amount)
    return amounts


def _rule(data: Any) -> Rule:
    action = text(data["action"])
    is_always = data.get("is_always", action == "refer") is True
    return Rule(action, text(data["condition"]), text(data["reason"]), is_always)


def _input(data: Any) -> Input:
    flags = {
        name: data.get(name) is True
        for name in ("is_date", "blank_means_none", "holds_words", "is_category", "holds_blank_words")
    }
    return Input(
        text(data["name"]),
        units=tuple(map(text, data["units"])),
        answers=tuple(map(text, data.get("answers", ()))),
        **flags,
    )
