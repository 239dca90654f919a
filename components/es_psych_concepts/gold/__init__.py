"""Labelled notes: their model, and the forms that they are stored in."""

from .docs import gold_of, prediction_of, to_doc
from .files import read_gold, write_gold
from .markup import parse_markup, read_markup, to_markup
from .model import GoldNote

__all__ = [
    "GoldNote",
    "gold_of",
    "parse_markup",
    "prediction_of",
    "read_gold",
    "read_markup",
    "to_doc",
    "to_markup",
    "write_gold",
]
