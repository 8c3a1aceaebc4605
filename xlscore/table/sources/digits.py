"""Numbers in bytes, read with array operations. The bytes end in something that is no digit."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlscore.arrays import Flags, Floats, Ints

Bytes = NDArray[np.uint8]

EXACT_DIGITS = 15
"""So many digits always fit a float."""
_LONGEST_FRACTION = 24
_POWERS = 10.0 ** np.arange(_LONGEST_FRACTION + 1)


def padded(data: bytes) -> Bytes:
    """With room to look past the end."""
    return np.frombuffer(data + bytes(8), dtype=np.uint8)


def slices(data: bytes, starts: Ints, ends: Ints) -> list[bytes]:
    return [data[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def read_digits(
    data: Bytes, offsets: Ints, where: Flags, most: int = EXACT_DIGITS, *, letters: bool = False
) -> tuple[Ints, Ints]:
    """The values of the digits, or a column's letters, that start at these offsets, and how many each has."""
    zero, base = (ord("A"), 26) if letters else (ord("0"), 10)
    values, lengths = np.zeros((2, len(offsets)), dtype=np.int64)
    active = np.flatnonzero(where)
    at, value = offsets.take(active), np.zeros(len(active), dtype=np.int64)
    for length in range(most):
        digits = data[length:].take(at) - np.uint8(zero)
        if not (is_digit := digits < base).all():
            done, going = np.flatnonzero(~is_digit), np.flatnonzero(is_digit)
            values[ended := active.take(done)] = value.take(done)
            lengths[ended] = length
            active, at, value, digits = (
                active.take(going),
                at.take(going),
                value.take(going),
                digits.take(going),
            )
        if not len(active):
            break
        value = value * base + (digits + np.uint8(letters))
    values[active], lengths[active] = value, most
    return values, lengths


@dataclass(frozen=True)
class PlainNumbers:
    values: Floats
    """NaN for any other text."""
    marks: Bytes
    """The decimal mark, or 0."""
    is_doubtful: Flags
    """Whether that mark could separate thousands, as in 1.234."""


def plain_numbers(data: bytes, starts: Ints, ends: Ints, comma: bool = False) -> PlainNumbers:
    """Numbers as programs write them: ``-12``, ``0.5``, ``1.5e-07``. Codes such as ``007`` or ``1E3`` are none."""
    array = padded(data)
    is_negative = array.take(starts) == ord("-")
    first = starts + is_negative
    whole, digits = read_digits(array, first, first < ends)
    is_zero = array.take(first) == ord("0")
    is_plain = (digits > 0) & ~(is_zero & (digits > 1))
    at = first + digits

    marks = array.take(at)
    has_mark = is_plain & (at < ends) & ((marks == ord(".")) | (comma & (marks == ord(","))))
    fraction, places = read_digits(array, at + 1, has_mark, _LONGEST_FRACTION)
    has_mark &= places > 0
    at += has_mark + places
    is_doubtful = (places == 3) & (digits <= 3) & ~is_zero & (at == ends)

    is_inexact = digits + places > EXACT_DIGITS
    if len(rest := np.flatnonzero(is_plain & (at < ends) & (array.take(at) | 32 == ord("e")))):
        has_sign = np.isin(array.take(at[rest] + 1), list(b"+-"))
        length = read_digits(array, at[rest] + 1 + has_sign, has_sign | has_mark[rest], 2)[1]
        at[rest] += (length > 0) * (1 + has_sign + length)
        is_inexact[rest] = True
    is_plain &= at == ends

    # A whole number and a power of ten that are both exact have a correctly rounded quotient.
    scale = _POWERS.take(places)
    values = (whole * scale + fraction) / scale
    values[is_negative] *= -1
    values[~is_plain] = np.nan
    if len(rest := np.flatnonzero(is_plain & is_inexact)):
        pointed = data.replace(b",", b".") if comma else data
        values[rest] = list(map(float, slices(pointed, starts[rest], ends[rest])))
    return PlainNumbers(values, marks * (has_mark & is_plain), is_doubtful)
