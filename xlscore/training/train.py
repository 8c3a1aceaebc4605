"""One way in to training, whichever the method."""

from dataclasses import replace

from xlscore.options import Options, unused_options
from xlscore.sample.sample import Sample
from xlscore.training.card import train_card
from xlscore.training.defaults import settled as settled
from xlscore.training.dipol import train_dipol
from xlscore.training.trained import Trained


def train(sample: Sample, options: Options) -> Trained:
    options = settled(sample, options)
    unused = unused_options(options, str(options.method))
    trained = train_dipol(sample, options) if options.method == "dipol" else train_card(sample, options)
    return replace(trained, notes=(*unused, *trained.notes))
