"""The steps after the engines: one span group, and a verdict for each concept."""
