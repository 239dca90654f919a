"""Users' files: notes and tables to read, and tables and pages to write."""
