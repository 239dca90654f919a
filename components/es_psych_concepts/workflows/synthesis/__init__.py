"""Training notes that hold no patient's words: sentences from a model, checked, sampled and assembled."""
