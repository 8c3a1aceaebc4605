"""One way in to training, whichever the method."""

from xlscore.options import Options
from xlscore.sample.sample import Sample
from xlscore.training.card import train_card
from xlscore.training.dipol import train_dipol
from xlscore.training.trained import Trained


def train(sample: Sample, options: Options) -> Trained:
    return train_dipol(sample, options) if options.method == "dipol" else train_card(sample, options)
