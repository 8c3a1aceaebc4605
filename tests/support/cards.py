"""Cards trained on columns, through the same reading as a user's table."""

import numpy as np

from tests.support.loans import reading_of
from xlscore.options import resolve
from xlscore.sample.rows import Rows
from xlscore.training.card import train_card


def trained(columns, **options):
    """The sample, and the result of training on it."""
    sample = reading_of(columns, **options).sample
    return sample, train_card(sample, resolve(options))


def rows_of(is_good, weight=None):
    ones = np.ones(len(is_good))
    return Rows(labels=is_good.astype(np.int8), cost=ones, weight=ones if weight is None else weight)


def messages(result):
    return " ".join(note.message for note in result.notes)


def card_of(columns, **options):
    return trained(columns, **options)[1].model


def section_of(card, name):
    return next(section for section in card.sections if section.name == name)
