"""Arguments become `Options`: first the defaults, then a Setup sheet, then what was given explicitly."""

import os
import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from xlscore.errors import InputError, Note, Place
from xlscore.options import values
from xlscore.options.declaration import OPTIONS, Option, Options, Origin

_BY_NAME = {option.name: option for option in OPTIONS}

# An argument also displaces the Setup sheet's values that it contradicts or that depended on it.
_DISPLACES = {
    "cost": ("gain", "loss", "cost_matrix"),
    "gain": ("cost", "cost_matrix"),
    "loss": ("cost", "cost_matrix"),
    "cost_matrix": ("cost", "gain", "loss", "correct_cost"),
    "label": ("bad", "ignore", "bad_if"),
    "bad": ("bad_if",),
    "bad_if": ("label", "bad", "ignore"),
    "test": ("test_sheet",),
}


def find_option(name: str, place: Place | None = None) -> Option:
    """The option that ``svm_c``, ``--svm-c`` or ``SVM C`` stands for."""
    key = re.sub(r"[\s-]+", "_", name.strip().lstrip("-").lower())
    if key not in _BY_NAME:
        close = get_close_matches(key, _BY_NAME, n=1)
        remedy = f'Did you mean "{close[0]}"?' if close else f"Use one of: {', '.join(_BY_NAME)}."
        raise InputError(f'there is no option "{name}". {remedy}', place)
    return _BY_NAME[key]


def parse_arguments(arguments: Iterable[tuple[str, Any, Place | None]]) -> dict[str, Any]:
    """Checked values from (name, value, place). Blank values are left out, and repeated column options add up."""
    parsed: dict[str, Any] = {}
    for name, value, place in arguments:
        option = find_option(name, place)
        if value is None or (
            isinstance(value, str) and not (value if name == "separator" else value.strip())
        ):
            continue
        if option.form == "single":
            parsed[option.name] = _read(option, value, place)
        elif option.form != "by_column":
            items = _tables(value) if option.read is values.source else _repeated(value)
            columns = tuple(_read(option, item, place) for item in items)
            parsed[option.name] = parsed.get(option.name, ()) + columns
        else:
            pairs = value.items() if isinstance(value, Mapping) else _pairs(option, value, place)
            by_column = parsed.setdefault(option.name, {})
            for column, item in pairs:
                so_far = by_column.get(str(column)) if option.read is values.pins else None
                found = _read(option, item, place)
                by_column[str(column)] = so_far + found if so_far else found
    return parsed


def resolve(
    arguments: Mapping[str, Any],
    setup: Mapping[str, Any] | None = None,
    *,
    card: Mapping[str, Any] | None = None,
    characteristics: Mapping[str, Any] | None = None,
) -> Options:
    """Options from raw keyword ``arguments``, over the values that `parse_arguments` has read from elsewhere.

    The Characteristics sheet overrides the Setup sheet, and that overrides what a card has recorded.
    """
    layers: dict[Origin, Mapping[str, Any]] = {
        "card": card or {},
        "setup": setup or {},
        "characteristics": characteristics or {},
        "argument": parse_arguments((name, value, None) for name, value in arguments.items()),
    }
    merged: dict[str, Any] = {}
    origins: dict[str, Origin] = {}
    for origin, layer in layers.items():
        merged = _overridden(merged, layer)
        origins |= {name: origin for name, value in layer.items() if _has_value(value)}
    origins = {name: origin for name, origin in origins.items() if _has_value(merged.get(name))}
    return _consistent(Options(**merged, origins=origins))


def _has_value(value: object) -> bool:
    return bool(value) if isinstance(value, tuple | dict) else value is not None


def applies(name: str, method: str) -> bool:
    return method in _BY_NAME[name].methods


def unused_options(options: Options, method: str) -> list[Note]:
    """A warning for each option that is set and that ``method`` does not use, or an error if it is a promise."""
    notes = []
    for option in OPTIONS:
        if method not in option.methods and _is_set(options, option):
            users = ", ".join(option.methods)
            if option.is_promise:
                raise InputError(
                    f"{method.upper()} has no points and no cut-off, so it cannot keep to the option {option.name}. "
                    f"Remove the option, or choose a method that makes a card: {users}."
                )
            message = f"the option {option.name} is not used by {method}, only by {users}."
            notes.append(Note(message, level="warning"))
    if options.rejects is None and _is_set(options, _BY_NAME["reject_odds"]):
        notes.append(
            Note("the option reject_odds is not used, since the option rejects is not set.", level="warning")
        )
    return notes


def _is_set(options: Options, option: Option) -> bool:
    value = getattr(options, option.name)
    return value is not None if option.read is values.source else value not in (option.default, (), {})


def as_settings(options: Options) -> dict[str, Any]:
    """The options that carry over to another table, as plain values that `parse_arguments` reads again."""
    settings: dict[str, Any] = {}
    for option in OPTIONS:
        value = getattr(options, option.name)
        if option.form == "single":
            settings[option.name] = values.written(option.read, value)
        elif option.form == "by_column":
            settings[option.name] = {name: values.written(option.read, item) for name, item in value.items()}
        else:
            settings[option.name] = [values.written(option.read, item) for item in value]
    return {k: v for k, v in settings.items() if not _BY_NAME[k].is_local and v not in (None, [], {})}


def _overridden(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(lower)
    for name, value in upper.items():
        if name in _DISPLACES and _key(str(lower.get(name))) != _key(str(value)):
            for displaced in _DISPLACES[name]:
                merged.pop(displaced, None)
    named = {_key(column) for name in ("exclude", "include", "categorical") for column in upper.get(name, ())}
    kept_now, excluded = (set(map(_key, upper.get(name, ()))) for name in ("keep", "exclude"))
    protected = set(map(_key, upper.get("protected", ())))
    displaced_columns = {
        "exclude": named | kept_now,
        "include": named | protected,
        "keep": kept_now | excluded | protected,
        "protected": protected,
    }
    for option in OPTIONS:
        name = option.name
        if option.form == "columns":
            gone = displaced_columns.get(name, named)
            kept = tuple(column for column in merged.get(name, ()) if _key(column) not in gone)
            merged[name] = kept + upper.get(name, ())
        elif option.form == "by_column":
            given = upper.get(name, {})
            replaced = set(map(_key, given))
            merged[name] = {k: v for k, v in merged.get(name, {}).items() if _key(k) not in replaced} | given
        elif name in upper and (option.form == "single" or upper[name]):
            merged[name] = upper[name]
    return merged


def _consistent(options: Options) -> Options:
    if (options.gain is None) != (options.loss is None):
        given, missing = ("gain", "loss") if options.gain else ("loss", "gain")
        raise InputError(f"the option {given} is set, but {missing} is not. Set both, or neither.")
    ways = [name for name in ("cost", "gain", "cost_matrix") if getattr(options, name)]
    if len(ways) > 1:
        raise InputError(f"the options {ways[0]} and {ways[1]} both set the costs. Keep one of them.")
    if options.table and options.query:
        raise InputError("the options table and query both say what to read. Keep one of them.")
    return options


def _key(name: str) -> str:
    return " ".join(name.lower().split())


def _repeated(value: Any) -> Iterable[Any]:
    return value if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _tables(value: Any) -> Iterable[Any]:
    """Several names or data frames, or else one table, which may itself be a list of rows."""
    is_several = isinstance(value, list | tuple) and all(
        isinstance(item, str | os.PathLike) or hasattr(item, "columns") for item in value
    )
    return value if is_several else [value]


def _pairs(option: Option, value: Any, place: Place | None) -> Iterable[tuple[str, str]]:
    for item in map(str, _repeated(value)):
        # Free text may hold colons, so there the name ends at the first one, unless it is in brackets.
        plain = r"(.+?):(.+)" if option.is_free_text else r"(.+):(.+)"
        match = re.fullmatch(r"\[(.+?)\]:(.+)", item, re.DOTALL) or re.fullmatch(plain, item, re.DOTALL)
        if not match:
            raise InputError(f'the option {option.name} is "{item}". Write it as {option.metavar}.', place)
        yield match[1].strip(), match[2]


def _read(option: Option, value: Any, place: Place | None) -> Any:
    try:
        return option.read(value)
    except values.SecretValueError as error:
        raise InputError(f"the option {option.name} needs {error}.", place) from None
    except ValueError as error:
        raise InputError(f'the option {option.name} is "{value}". Enter {error}.', place) from None
