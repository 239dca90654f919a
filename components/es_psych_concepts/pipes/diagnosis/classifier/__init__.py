"""Run the classifier of diagnoses that `classify train` chose.

spaCy imports `component` on every load, so that module imports no heavy library.
"""

EXTRA = "classifier"
# The simplest first, since the first wins a tie.
MODELS = ("svc", "decision-tree", "random-forest", "xgboost")
ENCODER = "encoder"
DEFAULT_ENCODER = "distilbert/distilbert-base-multilingual-cased"
MIN_LENGTH = 600
