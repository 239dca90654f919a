"""What `cohort open` does with a cohort: explore it, decide on its findings and templates, and validate it."""
