"""A card as a table, for a terminal and for a notebook."""

from html import escape
from textwrap import shorten

from xlscore.model.scorecard import Scorecard

_HEADER = ("Characteristic", "Bin", "Points")


def as_text(card: Scorecard) -> str:
    rows = [
        _HEADER,
        *((name, label if len(label) < 50 else shorten(label, 50), p) for name, label, p in _rows(card)),
    ]
    first, second = (max(len(row[k]) for row in rows) for k in (0, 1))
    lines = [f"{name:<{first}}  {label:<{second}}  {points:>6}" for name, label, points in rows]
    return "\n".join([_caption(card), "", *lines])


def as_html(card: Scorecard) -> str:
    def line(tag: str, cells: tuple[str, str, str]) -> str:
        aligned = zip(cells, ("left", "left", "right"), strict=True)
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align:{to}">{escape(c)}</{tag}>' for c, to in aligned)
            + "</tr>"
        )

    body = "".join(line("td", row) for row in _rows(card))
    return f"<table><caption>{escape(_caption(card))}</caption>{line('th', _HEADER)}{body}</table>"


def _caption(card: Scorecard) -> str:
    return f"Scorecard ({card.method}): accept above the cut-off of {card.cutoff:.10g} points"


def _rows(card: Scorecard) -> list[tuple[str, str, str]]:
    return [
        (section.name if k == 0 else "", label, str(points))
        for section in card.sections
        for k, (label, points) in enumerate(zip(section.labels, section.points, strict=True))
    ]
