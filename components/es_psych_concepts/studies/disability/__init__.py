"""The study of intellectual disability."""
