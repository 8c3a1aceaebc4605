"""The Regions sheet: DIPOL's clusters and hyperplanes, with the model itself in a hidden column."""

from collections.abc import Sequence

from xlscore.errors import Place
from xlscore.model.base import Model
from xlscore.model.load import model_from_text
from xlscore.model.piecewise import PiecewiseModel
from xlscore.report.card.grid import text_parts
from xlscore.report.card.reader import joined_parts
from xlscore.report.layout.page import COUNT, Page, fitting_width
from xlscore.report.layout.sheet import Sheet
from xlscore.table.cells import Cell

_STORE = "xlscore model"


def regions_sheet(name: str, model: PiecewiseModel) -> Sheet:
    clusters, planes, inputs = model.clusters, model.boundaries, model.input_names
    about = (
        "DIPOL divides each class into clusters, and learns a hyperplane between each two clusters of different "
        "classes. An applicant belongs to the region of the cluster whose worst signed distance is largest, and so "
        "to its class. There are no points and no cut-off, and editing this sheet changes no decision."
    )
    span = 1 + max(len(clusters), len(planes), 4)
    page = Page.titled(name, [fitting_width(inputs, 26, 56), *[18] * (span - 1)], "Regions", about)
    page.heading("Regions")
    page.table(
        [("Region", None), ("Class", None), ("Training rows", COUNT)],
        [(cluster.name, model.outcome.classes[cluster.label], cluster.size) for cluster in clusters],
    )
    page.heading(
        "Hyperplanes",
        "The signed distance is the offset plus each weight times its input. "
        "It is positive on the side of the first cluster.",
    )
    page.table(
        [
            ("Input", None),
            *((f"{clusters[p.above].name} against {clusters[p.below].name}", "General") for p in planes),
        ],
        [
            ("Offset", *(plane.offset for plane in planes)),
            *zip(inputs, *(plane.weights for plane in planes), strict=True),
        ],
        [0],
    )
    page.heading("Centres of the clusters", "The mean of each input; for a category, its share.")
    page.table(
        [("Input", None), *((cluster.name, "#,##0.00") for cluster in clusters)],
        zip(inputs, *(cluster.centre for cluster in clusters), strict=True),
    )
    page.heading(
        "Inputs",
        "A number counts as no less than its lowest and no more than its highest. "
        "A blank number or an unseen value counts as neutral.",
    )
    page.table(
        [("Input", None), ("Neutral", "#,##0.000"), ("Lowest", "#,##0.000"), ("Highest", "#,##0.000")],
        [
            (name, neutral, *(encoding.limits if encoding.limits and k == 0 else (None, None)))
            for encoding in model.encodings
            for k, (name, neutral) in enumerate(zip(encoding.input_names, encoding.neutral, strict=True))
        ],
    )
    page.widths[span + 2] = 0
    for row, part in enumerate([_STORE, *text_parts(model.to_text(indent=None), 8_000)], 1):
        page.put(row, span + 2, part)
    return page.sheet(landscape=span > 6)


def read_regions(grid: Sequence[Sequence[Cell]], sheet: str) -> Model | None:
    if not grid or _STORE not in grid[0]:
        return None
    column = grid[0].index(_STORE)
    parts = (str(row[column]) for row in grid[1:] if column < len(row) and row[column])
    return model_from_text(joined_parts(parts), Place(sheet))
