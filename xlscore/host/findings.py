"""What ``addin doctor`` reports of each host."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    subject: str
    state: Literal["ok", "problem", "note"]
    """A note is something that cannot be checked from outside Excel, or that may do no harm."""
    text: str

    def __str__(self) -> str:
        return f"{self.state:8}{self.subject}: {self.text}"

    @classmethod
    def of(cls, subject: str, is_fine: bool, fine: str, problem: str) -> "Finding":
        return cls(subject, "ok", fine) if is_fine else cls(subject, "problem", problem)
