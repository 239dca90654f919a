"""The tables that a study starts from, made from the stored findings. docs/guide/study-tables.md defines them."""
