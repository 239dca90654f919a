"""Psychotropic medications, with what was done with each and its daily dose."""
