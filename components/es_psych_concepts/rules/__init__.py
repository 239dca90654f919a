"""The rule matcher, and the phrase notation that it shares with cues and section titles."""
