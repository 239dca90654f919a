"""A patient's scores and other values over time."""
