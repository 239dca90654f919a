"""How right a pipeline is. `scoring.score` takes gold notes and what `predictions.predict` found in them.

spaCy imports this package on every load, for `registry`, so it imports none of its modules.
"""
