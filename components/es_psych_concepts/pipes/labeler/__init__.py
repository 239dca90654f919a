"""The labeler: regular expressions, and TF-IDF similarity between text and label, for any closed vocabulary."""
