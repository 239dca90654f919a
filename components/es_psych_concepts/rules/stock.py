"""Placeholder."""
NO_MENTION = "NO_MENTION"
def compile_entry(entry): return None
def checked(entry): return entry
