"""The spacy-llm tasks. Each works from a vocabulary; `base.Task` is what a new one extends."""
