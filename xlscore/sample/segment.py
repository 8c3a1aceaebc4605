"""A segment: the applicants who have characteristics and points of their own."""

from dataclasses import dataclass

from xlscore.table.text import category_key

_LONGEST_LABEL = 30


@dataclass(frozen=True)
class Segment:
    """Those who have one of these ``values`` in the ``column``."""

    column: str
    values: tuple[str, ...]
    with_blank: bool = False
    is_thin: bool = False
    """Whether it has too few loans to learn from, so that its points were learned from all segments together."""

    @property
    def members(self) -> tuple[str, ...]:
        return (*self.values, *["(blank)"] * self.with_blank)

    @property
    def keys(self) -> frozenset[str]:
        """The `category_key` of each value, and the empty text for a blank."""
        return frozenset([*map(category_key, self.values), *[""] * self.with_blank])

    @property
    def label(self) -> str:
        first, *others = self.members
        whole = ", ".join(self.members)
        return whole if len(whole) <= _LONGEST_LABEL or not others else f"{first} and {len(others)} more"

    def title(self, name: str) -> str:
        """What a characteristic is called in this segment: on the card, and in the options that are only for it."""
        return f"{name} [{self.label}]"
