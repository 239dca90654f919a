"""The rule matcher."""
