"""What the layout of a note says: the labels of the span groups "fields" and "edges".

A field's label is the flag that its answer gives, or one of these.
"""

from typing import NamedTuple

AFFIRMED = "affirmed"
# The answer is free text, which has its own mentions.
DESCRIBED = "described"
# The same, but it opens with a denial, as in "Alucinaciones: no refiere oír voces".
DENIED_IN_WORDS = "denied_in_words"

# The rule of a field that has no answer, and of one whose answer no cue knows.
BLANK, FREE_TEXT = "layout.blank", "layout.text"

# An edge stands where a comma might, where a full stop might, or where the layout surely parts two things.
ITEM, CLAUSE, BREAK = "item", "clause", "break"
# A comma is less likely here. It counts only if a mention turns out to begin at this word.
FAINT = "faint"


class Field(NamedTuple):
    """A label and its answer, by the positions of their words."""

    start: int
    end: int
    answer_start: int
    answer_end: int
    verdict: str
    rule: str
