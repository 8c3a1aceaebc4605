"""What a bin holds, by its text as people type it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from xlscore.errors import InputError, Note
from xlscore.model.foreign.intervals import Interval, looks_like_range, read_interval, written_number
from xlscore.model.foreign.rows import Row
from xlscore.model.section import UNSEEN_LABEL
from xlscore.table.text import BLANK_WORDS, category_key, fold

_BLANK = r"[(<_]?(?:missing|blank|empty|null|nan)(?: values?|s)?[)>_]?|n/a|<na>|not given|no answer|is null|is missing"
_REST = r"\(?(?:(?:any|all) other(?:s| values?)?|(?:anything |everything )?else|otherwise)\)?|_unknown_"
_JOIN = r"\s*(?:,? or |,? and |[,;/|&]| \+ )\s*"
_LIST = re.compile(r"(?:<\w+>\s*|array\(|Index\()?\[(.*)\](?:,? ?dtype=.*|\s*Length: .*)?", re.DOTALL)
# pandas does not escape a quote within an item, so an item ends only at a quote that the next one follows.
_QUOTED = re.compile(r"""(['"])(.*?)(?<!\\)\1(?=\s*$|,['"]|,?\s+(?:['"]|\.\.\.|nan\b))""", re.DOTALL)


@dataclass(frozen=True)
class Label:
    """What a row's bin holds."""

    row: Row
    interval: Interval | None = None
    values: tuple[str, ...] = ()
    has_blank: bool = False
    is_rest: bool = False
    """Whether it takes any value that has no row."""
    is_unseen: bool = False
    """Whether it only gives the points of such a value, which is still referred."""


def typed_labels(rows: Sequence[Row], categories: Collection[str], notes: list[Note]) -> list[Label]:
    """The labels of one characteristic. ``categories`` are the keys of those that the loans have, if any."""
    if any(row.text == UNSEEN_LABEL for row in rows) and any(row.text.startswith("or ") for row in rows):
        return [_own_category(row) for row in rows]
    labels = [typed_label(row, categories) for row in rows]
    if any(label.interval for label in labels):
        labels = [_among_numbers(label) for label in labels]
    else:
        labels = list(_among_categories(labels))
    return list(_with_other(labels, categories, notes))


def typed_label(row: Row, categories: Collection[str]) -> Label:
    """The loans' ``categories`` tell what a card cannot: that ``1-5`` or ``own, outright`` is a single one."""
    if row.limits:
        return Label(row, row.limits)
    if not row.text:
        raise InputError("the bin is empty. Enter its values, or Missing for blanks.", row.place)
    if category_key(row.text) in categories:
        return Label(row, values=(row.text,))
    if row.text == UNSEEN_LABEL:
        return Label(row, is_unseen=True)
    text, is_rest = _without(_REST, row.text)
    text, has_blank = _without(_BLANK, text)
    label = Label(row, has_blank=has_blank, is_rest=is_rest)
    if not text:
        return label
    if category_key(text) not in categories and (interval := read_interval(text, row.decimal, row.name)):
        return replace(label, interval=interval)
    text = re.sub(
        rf"(?i)^(?:{re.escape(row.name)}(?:\s*(?::|==?)|\s+in(?= ?[(\[{{])|\s+is\b)|=(?=\s*-?\d))\s*(?=\S)",
        "",
        text,
    )
    items = printed_list(text, row, categories) or _typed_list(text, row, categories)
    values = tuple(item.strip('"') for item in items if not _is_blank(item))
    return replace(label, values=values, has_blank=has_blank or len(values) < len(items))


def printed_list(
    text: str, row: Row, categories: Collection[str] = (), *, of_numbers: bool = False
) -> list[str]:
    """The items of a list as Python, numpy or pandas prints it, or none if it is no such list."""
    found = _LIST.fullmatch(text.partition("\nCategories (")[0])
    if not found:
        return []
    listed = re.sub(r"""np\.\w+\(('.*?'|".*?"|[^)]*)\)""", r"\1", found[1])
    if quoted := _QUOTED.findall(listed):
        items = [re.sub(r"""\\(['"\\])""", r"\1", item) for _, item in quoted]
        is_cut = "..." in _QUOTED.sub("", listed)
    else:
        is_numpy = "," not in listed and all(
            written_number(x) is not None or x == "..." for x in listed.split()
        )
        items = [
            re.sub(r"^(-?\d+)\.$", r"\1", x.strip())
            for x in (listed.split() if is_numpy else listed.split(","))
        ]
        is_cut = "..." in items
        if not (of_numbers or is_cut):
            _refuse_ranges(items, row, categories)
    if is_cut:
        raise InputError("this list was cut short when it was printed. Write all of its values.", row.place)
    return [item for item in items if item]


def not_understood(row: Row) -> InputError:
    return InputError(
        f'"{row.text}" of "{row.name}" looks like a range, but is not understood. Write it as <25, 25-39, 40+ or '
        "[25, 40). If it is a category, put it in double quotes.",
        row.place,
    )


def _without(word: str, text: str) -> tuple[str, bool]:
    """The text without a word that is all of it or is joined to one of its ends, and whether it had that word."""
    if len(text) > 1000:  # A long list, whose items are looked at one by one.
        return text, False
    rest = re.sub(rf"(?i)^(?:{word})(?:{_JOIN}|$)|{_JOIN}(?:{word})$", "", text)
    return rest, rest != text


def _is_blank(text: str) -> bool:
    return bool(re.fullmatch(_BLANK, fold(text)))


def _typed_list(text: str, row: Row, categories: Collection[str]) -> list[str]:
    """Items divided by semicolons or else by commas. One in double quotes keeps them, and is taken as it stands."""
    is_one_number = written_number(text, row.decimal) is not None and not re.search(r", |^\(", text)
    if row.decimal != "," and re.fullmatch(r"\d+(,\d{1,2})+", text):
        is_one_number = False
    if is_one_number or category_key(text) in categories:
        return [text]
    if enclosed := re.fullmatch(r"\{(.+)\}|\(?('.+')\)?", text):
        text = re.sub(r"'([^']*)'", r'"\1"', enclosed[1] or enclosed[2])
    if re.fullmatch(r"[-\d, ]+ or -?\d+", text):
        text = text.replace(" or ", ", ")
    separator = ";" if ";" in re.sub(r'"[^"]*"', "", text) else ","
    items = [item.strip() for item in re.findall(rf'\s*"[^"]*"|[^{separator}]+', text) if item.strip()]
    if '"' not in text and text[0] in "[(]" and text[-1] in "[)]" and looks_like_range(text):
        raise not_understood(row)
    _refuse_ranges(items, row, categories)
    return items


def _refuse_ranges(items: Sequence[str], row: Row, categories: Collection[str]) -> None:
    for item in items:
        if not item.startswith('"') and category_key(item) not in categories and looks_like_range(item):
            raise not_understood(row)


def _among_numbers(label: Label) -> Label:
    """Beside ranges, NA means a blank, and a word with a digit is a range that was not understood."""
    row = label.row
    for value in label.values:
        is_number = written_number(value, row.decimal) is not None or value.lower() == "nan"
        is_word = not re.search(r"\d", value) or f'"{value}"' in row.text
        if not (is_number or is_word or re.fullmatch(r"-?\d+ [^\W\d]+", value)):
            raise not_understood(row)
    values = tuple(value for value in label.values if fold(value) not in BLANK_WORDS)
    return replace(label, values=values, has_blank=label.has_blank or values != label.values)


def _among_categories(labels: Sequence[Label]) -> Iterator[Label]:
    """In a column of words, N/A is a category. Its row takes the blanks too, unless another row does."""
    rows_of_blanks = sum(label.has_blank for label in labels)
    for label in labels:
        if label.has_blank and fold(label.row.text) in BLANK_WORDS:
            yield replace(label, values=(label.row.text,), has_blank=rows_of_blanks == 1)
        else:
            yield label


def _own_category(row: Row) -> Label:
    """Our own sheet has a row for each category, and starts with "or" those that share the bin above."""
    text = row.text.removeprefix("or ")
    if text in (UNSEEN_LABEL, "(blank)"):
        return Label(row, has_blank=text == "(blank)", is_unseen=text == UNSEEN_LABEL)
    return Label(row, values=(text,))


def _with_other(labels: Sequence[Label], categories: Collection[str], notes: list[Note]) -> Iterator[Label]:
    """A row "Other" is the catch-all, unless another row is, or the loans have a category of that name."""
    has_rest = any(label.is_rest or label.is_unseen for label in labels)
    for label in labels:
        row = label.row
        if fold(row.text) not in ("other", "others"):
            yield label
            continue
        is_rest = not has_rest and category_key(row.text) not in categories
        has_rest |= is_rest
        reading = (
            "any value that has no row, and nobody in it is referred. For one category, put it in double quotes"
            if is_rest
            else "one category of that name. Only a row All other takes any value that has no row"
        )
        notes.append(Note(f'"{row.text}" of "{row.name}" is read as {reading}.', row.place))
        yield Label(row, is_rest=True) if is_rest else label
