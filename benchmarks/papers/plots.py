"""The pictures of docs/benchmarks.md."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator, PercentFormatter
from PIL import Image

from benchmarks.papers import artificial, credit, pocket_svm
from xlscore.learn.inputs import Hyperplane

BLUE, ORANGE, GREEN, GREY, INK = "#1f5fa8", "#d9731a", "#2a8a57", "#777777", "#111111"
REACH = 4.5


def plane_experiments(
    path: Path, apart: artificial.Separable, overlap: artificial.Overlapping, four: artificial.FourClusters
) -> None:
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    left, middle, right = figure.subplots(1, 3)

    _points(left, apart.points, "Separable")
    _line(left, apart.line, color=INK, label="Hyperplane")
    for margin, label in (artificial.WIDE_MARGIN, "Margins, ε = 10"), (-artificial.WIDE_MARGIN, None):
        _line(left, apart.line, margin, color=INK, linestyle=":", label=label)

    _points(middle, overlap.points, "Overlapping")
    _line(middle, overlap.no_costs, color=GREY, label="No costs")
    _line(middle, overlap.class_costs, color=GREEN, label="Class costs")
    _line(middle, overlap.example_costs, color=INK, label="Example costs")
    _line(middle, Hyperplane(np.array([1.0, 2.0]), 0), color=INK, linestyle=":", label="x₁ + 2x₂ = 0")

    _points(right, four.points, "Four clusters, by DIPOL")
    grid = np.mgrid[-REACH:REACH:400j, -REACH:REACH:400j]
    for regions, colour, label in (
        (four.no_costs, GREY, "No costs"),
        (four.example_costs, INK, "Example costs"),
    ):
        lead = np.diff(regions.depths(grid.reshape(2, -1).T)).reshape(grid.shape[1:])
        right.contour(*grid, lead, [0], colors=colour)
        right.plot([], color=colour, label=label)

    for axes in left, middle, right:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=2, frameon=False)
    _save(figure, path)


def _points(axes: Axes, points: artificial.Points, title: str) -> None:
    colours = np.where(points.is_good, BLUE, ORANGE)
    axes.scatter(*points.x.T, s=1 + 5 * points.cost, c=colours, alpha=0.35, linewidths=0)
    limits = -REACH, REACH
    axes.set(title=title, xlabel="x₁", ylabel="x₂", xlim=limits, ylim=limits, aspect="equal")


def _line(axes: Axes, line: Hyperplane, margin: float = 0.0, **style: str | None) -> None:
    slope = -line.weights[0] / line.weights[1]
    axes.axline((0, artificial.height(line, margin)), slope=slope, **style)


def resampling(path: Path, found: credit.Resampled) -> None:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(credit.FACTORS, found.costs, "o-", color=BLUE, label="Resampled, told no costs")
    left.axhline(found.weighted, color=ORANGE, label="Weighted by cost")
    left.set(title="Held-out cost on German Credit", ylabel="Cost per applicant")
    left.legend(frameon=False)
    right.plot(credit.FACTORS, found.disagreement, "o-", color=BLUE)
    right.set(title="Decisions that differ from weighting", ylabel="Share of applicants", ylim=(0, None))
    _percentages(right)
    for axes in left, right:
        axes.set(xscale="log", xlabel="Draws per training row, N")
        axes.set_xticks(credit.FACTORS, [f"{factor:g}" for factor in credit.FACTORS])
        axes.minorticks_off()
    _save(figure, path)


def pocket_and_svm(path: Path, found: Mapping[str, pocket_svm.Errors]) -> None:
    figure = Figure(figsize=(9, 3.9), layout="constrained")
    cs = pocket_svm.CS[:-1]
    for axes, (title, errors) in zip(figure.subplots(1, len(found), sharey=True), found.items(), strict=True):
        test, training = errors.test[:, 1:-1], errors.training[:, 1:-1]
        axes.fill_between(cs, *np.quantile(test, [0.1, 0.9], axis=0), color=BLUE, alpha=0.15, linewidth=0)
        axes.plot(cs, test.mean(axis=0), "o-", color=BLUE, label="SVM, test")
        axes.plot(cs, training.mean(axis=0), "--", color=BLUE, label="SVM, training")
        axes.axhline(errors.pocket.mean(), color=ORANGE, label="Pocket, test")
        axes.axhline(errors.training[:, 0].mean(), linestyle="--", color=ORANGE, label="Pocket, training")
        axes.axhline(pocket_svm.ACCEPT_ALL, linestyle=":", color=INK, label="Accept all")
        axes.set(title=title, xscale="log", xlabel="The SVM's C", ylabel="Error rate")
        axes.xaxis.set_major_formatter("{x:g}")
        _percentages(axes)
        axes.label_outer()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    _save(figure, path)


def _percentages(axes: Axes) -> None:
    axes.yaxis.set_major_locator(MultipleLocator(0.05))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _save(figure: Figure, path: Path) -> None:
    """With a palette, which makes the file a third of the size."""
    figure.savefig(path, dpi=90, bbox_inches="tight")
    with Image.open(path) as picture:
        reduced = picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    reduced.save(path, optimize=True)
