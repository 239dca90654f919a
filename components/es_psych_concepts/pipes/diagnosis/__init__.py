"""Age, sex and the stated diagnosis of a note, and a classifier of diagnoses that a site can train."""
