"""How right a pipeline is. `scoring.score` takes gold notes and what `predictions.predict` found in them.

spaCy imports this package on every load, for `scorer`, so it imports none of its modules.
"""
