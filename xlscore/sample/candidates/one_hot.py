"""Finding compound characteristics: adjacent 0/1 columns with one 1 in every row (Falkowski and Clausen, 2)."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from xlscore.arrays import Ints
from xlscore.table.table import Column
from xlscore.table.text import fold

# A few mistyped rows do not undo a group: they are flagged and referred.
FAULTY_SHARE = 0.02
# Unrelated columns that should meet in 9 rows fail to once in 8,000 times. With names of one stem, 3 rows will do.
CHANCE_MEETINGS = 9


@dataclass(frozen=True)
class Group:
    name: str
    columns: tuple[Column, ...]
    is_named: bool
    """Whether the headers gave it its name."""
    has_rest: bool = False
    """Whether one level was dropped, and so is the rows with no 1."""


def is_binary(column: Column) -> bool:
    """Whether it holds 0, 1 and blanks, and nothing else."""
    return column.kind == "number" and bool(
        ((column.numbers == 0) | (column.numbers == 1) | column.is_blank).all()
    )


def member_codes(columns: Sequence[Column], has_rest: bool = False) -> Ints:
    """Which of a group's columns has each row's 1. Then come the rest, if it has one, and the broken rows."""
    codes = np.zeros(len(columns[0].numbers), dtype=np.uint16)
    ones, zeros = codes.copy(), codes.copy()
    for code, column in enumerate(columns):
        is_one = column.numbers == 1
        codes[is_one] = code
        ones += is_one
        zeros += (column.numbers == 0) | column.is_blank
    codes[(ones != 1) | (zeros != len(columns) - 1)] = len(columns) + has_rest
    if has_rest:
        codes[(zeros == len(columns)) & ~np.logical_and.reduce([c.is_blank for c in columns])] = len(columns)
    return codes


def find_groups(columns: Sequence[Column]) -> list[Group]:
    found: list[tuple[list[Column], bool]] = []
    run: list[Column] = []
    for column in [*columns, None]:
        if column is not None and (column.kind == "empty" or is_binary(column)):
            run.append(column)
        else:
            whole = _groups_in(run)
            taken = {member for members in whole for member in members}
            found += [(members, False) for members in whole]
            for is_taken, others in groupby(run, taken.__contains__):
                if not is_taken:
                    found += [(members, True) for members in _with_dropped_level(list(others))]
            run = []
    stems = [_stem(members) for members, _ in found]
    uses = Counter(fold(name) for name in [*stems, *(column.name for column in columns)])
    return [
        Group(stem, tuple(members), True, has_rest)
        if stem and uses[fold(stem)] == 1
        else Group(f"{members[0].name} to {members[-1].name}", tuple(members), False, has_rest)
        for stem, (members, has_rest) in zip(stems, found, strict=True)
    ]


def _groups_in(run: list[Column]) -> list[list[Column]]:
    used = [column for column in run if (column.numbers == 1).any()]
    spans: list[list[int]] = []
    start = 0
    while start < len(used):
        size, faults = _best_group(used[start:])
        if size and not _starts_better_at_next(used[start:], faults):
            spans.append([run.index(used[start]), run.index(used[start + size - 1]) + 1])
            start += size
        else:
            start += 1
    # A column of zeros fits either neighbour, so its name decides.
    for k, span in enumerate(spans):
        before = spans[k - 1][1] if k else 0
        while span[0] > before and _is_spare_member(run[span[0] - 1], run[span[0] : span[1]], used):
            span[0] -= 1
        while span[1] < len(run) and _is_spare_member(run[span[1]], run[span[0] : span[1]], used):
            span[1] += 1
    return [run[first:end] for first, end in spans]


def _starts_better_at_next(columns: list[Column], faults: int) -> bool:
    """Whether the group that begins at the second column is broken in fewer rows than these ``faults``."""
    if faults == 0:
        return False
    size, fewer = _best_group(columns[1:])
    return size > 0 and fewer < faults


def _with_dropped_level(run: list[Column]) -> list[list[Column]]:
    """Neighbours that never have a 1 together, where chance would have given them several."""
    groups, start = [], 0
    while start < len(run):
        end, chance = start + 1, 0.0
        has_one = run[start].numbers == 1
        stem = _stem(run[start : start + 2])
        for column in run[end:]:
            is_one = column.numbers == 1
            expected = has_one.mean() * is_one.sum()
            is_kin = _stem([*run[start:end], column]) != "" if stem else expected >= CHANCE_MEETINGS
            if (has_one & is_one).any() or not is_kin:
                break
            has_one, chance, end = has_one | is_one, chance + expected, end + 1
        is_group = chance >= CHANCE_MEETINGS / (3 if stem else 1) and not has_one.all()
        if is_group:
            groups.append(run[start:end])
        start = end if is_group else start + 1
    return groups


def _best_group(columns: list[Column]) -> tuple[int, int]:
    """How many of the first columns are a group, and in how many rows it is broken; (0, -1) if none are."""
    if len(columns) < 2:
        return 0, -1
    rows = len(columns[0].numbers)
    allowed = max(1, int(FAULTY_SHARE * rows))
    ones = np.zeros(rows, dtype=np.int16)
    best, largest = (0, -1), 0
    for size, column in enumerate(columns, 1):
        is_one = column.numbers == 1
        ones += is_one
        largest = max(largest, int(is_one.sum()))
        if np.count_nonzero(ones > 1) > allowed:
            break
        faults = int(np.count_nonzero(ones != 1))
        # Beside a column of nearly all ones, any rare attribute would pass for a group with a few faults.
        is_group = size > 1 and faults <= allowed and 5 * faults < rows - largest
        if is_group and (not best[0] or faults < best[1]):
            best = (size, faults)
    return best


def _is_spare_member(column: Column, members: list[Column], used: list[Column]) -> bool:
    if column in used:
        return False
    if stem := _stem(members):
        return _stem([*members, column]) == stem
    return column.kind != "empty" and _shape(column.name) == _shape(members[0].name)


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def _stem(columns: Sequence[Column]) -> str:
    """The heading above these columns, or else the whole words that their names start with."""
    if columns[0].heading and len({column.heading for column in columns}) == 1:
        return columns[0].heading
    names = [column.name for column in columns]
    prefix = os.path.commonprefix(names)  # noqa: RUF071 - These are not paths.
    while (
        prefix
        and prefix[-1].isalnum()
        and any(name[len(prefix) : len(prefix) + 1].isalnum() for name in names)
    ):
        prefix = prefix[:-1]
    return prefix.rstrip(" _.:=-<>([/")
