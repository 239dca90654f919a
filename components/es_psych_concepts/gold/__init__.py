"""Labelled notes: their model, and the forms that they are stored in."""

from .markup import parse_markup, read_markup, to_markup
from .model import GoldNote, GoldSpan

__all__ = ["GoldNote", "GoldSpan", "parse_markup", "read_markup", "to_markup"]
