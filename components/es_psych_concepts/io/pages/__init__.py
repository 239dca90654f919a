"""The look and the code that all HTML pages share. Everything put into a template is escaped."""

from .environment import STATIC, environment, render
from .highlight import Mark, Segment, marks_of, marks_within, segments
from .passages import Passage, passages

__all__ = [
    "STATIC",
    "Mark",
    "Passage",
    "Segment",
    "environment",
    "marks_of",
    "marks_within",
    "passages",
    "render",
    "segments",
]
