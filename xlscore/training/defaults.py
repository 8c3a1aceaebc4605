"""The defaults that depend on the table."""

import math
from dataclasses import replace

from xlscore.options import Options, applies
from xlscore.sample.sample import Sample


def settled(sample: Sample, options: Options) -> Options:
    """With the method filled in, and the shape and the inputs where that method has them."""
    is_papers = sample.has_only_attributes
    method = options.method or ("perceptron" if is_papers else "bayes")
    inputs = "plain" if is_papers or options.svm_c == math.inf else "guided"
    return replace(
        options,
        method=method,
        shape=options.shape or ("strict" if applies("shape", method) else None),
        inputs=options.inputs or (inputs if applies("inputs", method) else None),
    )


def is_scaled(sample: Sample, options: Options) -> bool:
    """Whether the points follow a base score and points to double the odds. Only plain inputs get small points."""
    is_plain = options.inputs == "plain" if options.inputs else sample.has_only_attributes
    return options.is_scaled or not is_plain
