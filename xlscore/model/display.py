"""A card as a table, for a terminal and for a notebook."""

from html import escape
from textwrap import shorten


def as_text(caption: str, rows: list[tuple[str, ...]]) -> str:
    """The first row is the header, and the first two columns are text."""
    rows = [
        (name, label if len(label) < 50 else shorten(label, 50), *points) for name, label, *points in rows
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(f"{cell:{'<' if k < 2 else '>'}{widths[k]}}" for k, cell in enumerate(row)) for row in rows
    ]
    return "\n".join([caption, "", *lines])


def as_html(caption: str, rows: list[tuple[str, ...]]) -> str:
    def line(tag: str, cells: tuple[str, ...]) -> str:
        aligned = (("left" if k < 2 else "right", escape(cell)) for k, cell in enumerate(cells))
        return "".join(f'<{tag} style="text-align:{side}">{cell}</{tag}>' for side, cell in aligned)

    body = "".join(f"<tr>{line('td' if k else 'th', row)}</tr>" for k, row in enumerate(rows))
    return f"<table><caption>{escape(caption)}</caption>{body}</table>"
