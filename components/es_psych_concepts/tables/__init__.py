"""The tables of results, and writing any table so that no cell becomes a formula."""

from .writers import FORMATS, Schema, write_table

__all__ = ["FORMATS", "Schema", "write_table"]
