"""The decision, written once. Python, a sheet's formulas, SQL and PMML are each a `Host` that renders it."""

from collections.abc import Sequence
from typing import Any, Protocol

DECISIONS = ("reject", "accept", "refer")
REJECT, ACCEPT, REFER = range(3)
MOST_REASONS = 4


class Host(Protocol):
    """Arguments are numbers, or expressions of the host's own."""

    def call(self, function: str, *arguments: Any) -> Any:
        """An operator or a function, by its name in a spreadsheet."""

    def first(self, cases: Sequence[tuple[Any, Any]], otherwise: Any) -> Any:
        """The value beside the first condition that holds."""

    def word(self, words: Sequence[str], code: int) -> Any: ...


def decide(host: Host, score: Any, is_unseen: Any, cutoff: Any, band: Any) -> Any:
    """Refer an unseen value, and a score less than the band from the cut-off. Else accept above the cut-off."""
    ladder = [(is_unseen, REFER)]
    if band:
        ladder.append((host.call("<", host.call("ABS", host.call("-", score, cutoff)), band), REFER))
    ladder.append((host.call(">", score, cutoff), ACCEPT))
    return host.first(
        [(test, host.word(DECISIONS, code)) for test, code in ladder], host.word(DECISIONS, REJECT)
    )


def reason(host: Host, decision: Any, words: Any, none: Any) -> Any:
    """Only a rejection has reasons: the largest shortfalls of points, and of equals the first on the card."""
    return host.first([(host.call("=", decision, host.word(DECISIONS, REJECT)), words)], none)
