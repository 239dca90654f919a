"""How a note is laid out: its sentences and sections."""
