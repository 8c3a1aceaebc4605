"""A card as a table, for a terminal and for a notebook."""

from html import escape
from textwrap import shorten

_HEADER = ("Characteristic", "Bin", "Points")


def as_text(caption: str, rows: list[tuple[str, str, str]]) -> str:
    rows = [
        _HEADER,
        *((name, label if len(label) < 50 else shorten(label, 50), p) for name, label, p in rows),
    ]
    first, second = (max(len(row[k]) for row in rows) for k in (0, 1))
    lines = [f"{name:<{first}}  {label:<{second}}  {points:>6}" for name, label, points in rows]
    return "\n".join([caption, "", *lines])


def as_html(caption: str, rows: list[tuple[str, str, str]]) -> str:
    def line(tag: str, cells: tuple[str, str, str]) -> str:
        aligned = zip(cells, ("left", "left", "right"), strict=True)
        return "".join(f'<{tag} style="text-align:{to}">{escape(cell)}</{tag}>' for cell, to in aligned)

    body = "".join(f"<tr>{line('td', row)}</tr>" for row in rows)
    return f"<table><caption>{escape(caption)}</caption><tr>{line('th', _HEADER)}</tr>{body}</table>"
