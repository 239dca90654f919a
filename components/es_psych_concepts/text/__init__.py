"""Bytes to text, and text to tokens, sentences and sections."""
