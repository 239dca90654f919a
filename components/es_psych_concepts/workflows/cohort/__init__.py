"""A cohort that lasts: notes and their findings in one SQLite file. docs/guide/cohort-file.md lists its tables."""
