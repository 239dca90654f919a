"""Self-contained HTML pages. Everything put into a template is escaped."""

from .environment import render
from .highlight import Mark, Segment, segments

__all__ = ["Mark", "Segment", "render", "segments"]
