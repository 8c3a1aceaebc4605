"""The defaults that depend on the table."""

import math
from dataclasses import replace

import numpy as np

from xlscore.options import Options, applies
from xlscore.sample.sample import Predictor, Sample
from xlscore.table.table import Table


def settled(sample: Sample, options: Options) -> Options:
    """With the method filled in, and the shape and the inputs where that method has them."""
    is_papers = has_only_attributes(sample)
    method = options.method or ("perceptron" if is_papers else "bayes")
    inputs = "plain" if is_papers or options.svm_c == math.inf else "guided"
    return replace(
        options,
        method=method,
        shape=options.shape or ("strict" if applies("shape", method) else None),
        inputs=options.inputs or (inputs if applies("inputs", method) else None),
    )


def has_only_attributes(sample: Sample) -> bool:
    """Whether it is a table of 0/1 attributes, as Falkowski and Clausen's is."""
    return all(item.kind == "group" or is_attribute(item, sample.table) for item in sample.predictors)


def is_attribute(predictor: Predictor, table: Table) -> bool:
    """Whether it is a lone 0/1 column."""
    if predictor.kind != "category":
        return False
    column = table.column(predictor.name)
    return bool((np.isin(column.numbers, (0, 1)) | column.is_blank).all())
