"""Why a text was or was not matched."""

from .report import explain

__all__ = ["explain"]
