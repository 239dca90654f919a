"""Choose a language model and its task by name, and put them into a pipeline."""
