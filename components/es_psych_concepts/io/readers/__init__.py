"""Notes and tables, from files as hospital systems and spreadsheets save them."""

from .docs import annotate, to_doc
from .model import Note, Part, Source
from .notes import NoteReader, read_notes
from .table import TableRow, read_table

__all__ = ["Note", "NoteReader", "Part", "Source", "TableRow", "annotate", "read_notes", "read_table", "to_doc"]
