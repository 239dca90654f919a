"""Trained engines, the hybrid that joins them to the rules, and the experiments on them."""
