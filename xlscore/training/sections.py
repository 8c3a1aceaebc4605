"""Laying out one characteristic on the card: its points and counts, in the order that reads best."""

from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.model.section import Section, plain
from xlscore.sample.rows import Rows
from xlscore.sample.sample import Sample
from xlscore.training.bins.classing import Classing, Groups, membership


def make_section(classing: Classing, points: Ints, rows: Rows, groups: Groups) -> Section:
    """``points`` has a row each for risk and deal."""
    members = membership([*groups, [classing.item.unseen]])
    size = len(members)
    good, bad = (counts @ members for counts in rows.counts(classing.codes, size))
    seen = np.bincount(classing.codes, minlength=size)
    risk, deal = points[:, members.argmax(axis=0)]
    return Section(
        classing.grouped(groups),
        tuple((risk + deal).tolist()),
        _plain(good),
        _plain(bad),
        classing.predictor.reason,
        deal_points=tuple(deal.tolist()) if deal.any() else None,
        rows=_plain(seen @ members) if rows.is_weighted else None,
    )


def recounted(section: Section, sample: Sample) -> Section:
    """With the counts of these loans."""
    codes, size = section.characteristic.codes(sample.table), len(section.points)
    good, bad = map(_plain, sample.counts(codes, size))
    rows = _plain(np.add(*sample.seen(codes, size))) if sample.is_weighted else None
    return replace(section, good=good, bad=bad, rows=rows)


def _plain(counts: Floats) -> tuple[float, ...]:
    return tuple(plain(float(f"{count:.12g}")) for count in counts.tolist())


def tidy_groups(classing: Classing, points: Ints, is_strict: bool) -> Groups:
    """Neighbours with equal points as one, and categories from best to worst. What the analyst gave stays."""
    item, predictor, line = classing.item, classing.predictor, classing.line
    is_analysts = predictor.edges is not None or predictor.groups is not None or item.kind == "group"
    is_numbered = item.kind == "category" and bool(item.special_numbers)
    stays_apart = classing.is_given if is_strict else (is_analysts or is_numbered)
    if stays_apart:
        return classing.apart
    if not classing.is_ordered:
        line = sorted(line, key=lambda code: tuple(-points[:, code]))
    may_merge = is_strict or item.kind == "number"
    groups: Groups = []
    for code in line:
        if groups and may_merge and np.array_equal(points[:, groups[-1][0]], points[:, code]):
            groups[-1].append(code)
        else:
            groups.append([code])
    return [*groups, *(group for group in classing.apart if group[0] not in line)]
