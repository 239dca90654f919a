"""A vocabulary as a spreadsheet that a clinician edits."""
