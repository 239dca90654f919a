"""The correction loop: sample notes, send them to a reviewer with the pipeline's labels, and read them back."""
