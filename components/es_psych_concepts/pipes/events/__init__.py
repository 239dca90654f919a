"""When each mention happened, and the method of an attempt or of self-harm."""
