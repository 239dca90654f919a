"""The spaCy components. None knows of another, of a user's files or of evaluation."""
