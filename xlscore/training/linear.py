"""What the pocket algorithm, the cost perceptron and the SVM are fed."""

import math
from dataclasses import replace

import numpy as np

from xlscore.learn.additive import fit_log_odds
from xlscore.learn.inputs import Codes
from xlscore.learn.perceptron import perceptron
from xlscore.learn.pocket import pocket
from xlscore.learn.svm import svm
from xlscore.options import Options
from xlscore.training.design import Design
from xlscore.training.learned import Learned


def learn_linear(design: Design, options: Options) -> Learned:
    cost = design.cost / np.abs(design.cost).mean()
    plain = replace(design.codes, basis=design.ties)
    if options.method == "pocket":
        return Learned(pocket(plain, design.is_good, cost, seed=options.seed))
    if options.method == "svm" and options.svm_c == math.inf:
        return Learned(svm(plain, design.is_good, cost, c=math.inf))
    codes = _smooth_codes(design)
    c = options.svm_c if options.method == "svm" and options.svm_c else 0.5
    if options.method == "svm":
        return Learned(svm(codes, design.is_good, cost, c=c), tuned={"C": c})
    return Learned(perceptron(codes, design.is_good, cost, seed=options.seed, ridge=1 / (c * len(cost))))


def _smooth_codes(design: Design) -> Codes:
    shapes = design.tied_shapes
    pilot = fit_log_odds(design.codes, shapes, design.is_good, np.ones(len(design.cost)))
    basis = []
    for shape, strength in zip(shapes, pilot.strengths, strict=True):
        values, vectors = np.linalg.eigh(np.tensordot(strength, shape, 1))
        basis.append(vectors * np.sqrt(np.maximum(values, 0)))
    return replace(design.codes, basis=tuple(basis))
