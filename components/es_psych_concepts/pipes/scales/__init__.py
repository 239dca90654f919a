"""The total scores of rating scales."""
